"""How large a request's body may be. Its headers decide that, before any of it is read."""

from dataclasses import dataclass

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.exception import response_for_exception
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from knox.auth import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.parsers import MultiPartParser

from reviews.models import Role, User
from reviews.publishing.desk.http import signed_out
from rocky import errors

MB = 1024**2
ANYONES_BYTES = 1 * MB
UPLOAD_BYTES = 2_000 * MB


@dataclass(frozen=True)
class Limit:
    """The most that a body may hold, and the answer to one that holds more."""

    size: int
    refusal: HttpResponse


def limit_for(request: HttpRequest) -> Limit:
    """Find a request's limit. It may query, so call it only for a body past `ANYONES_BYTES`."""
    try:
        sender = _sender(request)
    except Exception as error:
        # No middleware is around this yet, to log a fault and to answer 503 in an outage.
        return Limit(ANYONES_BYTES, response_for_exception(request, error))
    if sender is None:
        return Limit(ANYONES_BYTES, _refuse_a_stranger(request))
    size = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    # A site may let anyone sign in with GitHub, which gives no role.
    if sender.holds(Role.EDITOR) and _takes_uploads(request.path_info):
        size = UPLOAD_BYTES
    message = f"A request may hold at most {size // MB:,} MB."
    return Limit(size, errors.explained(request.path, 413, "Too large", message))


def _sender(request: HttpRequest) -> User | None:
    """Authenticate the token or session, as the API and the desk will later."""
    if request.path_info.startswith("/api/"):
        try:
            found = TokenAuthentication().authenticate(request)
        except (AuthenticationFailed, UnicodeDecodeError):
            return None
        return found[0] if found else None
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    user = auth.get_user(request)
    return user if isinstance(user, User) else None


def _takes_uploads(path: str) -> bool:
    try:
        view = resolve(path).func
    except Resolver404:
        return False
    api_options = getattr(view, "initkwargs", {})
    if MultiPartParser in api_options.get("parser_classes", ()):
        return True
    return getattr(view, "takes_uploads", False)


def _refuse_a_stranger(request: HttpRequest) -> HttpResponse:
    if request.headers.get("HX-Request"):
        # An editor's login has expired. The page keeps what was typed, and offers to try again.
        return signed_out()
    needed = "a valid token" if request.path_info.startswith("/api/") else "signing in"
    message = f"Without {needed}, a request may hold at most {ANYONES_BYTES // MB} MB."
    return errors.explained(request.path, 413, "Too large", message)
