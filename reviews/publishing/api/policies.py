"""What every endpoint does: ask for a role, and keep decimals in JSON exactly as written."""

from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser
from rest_framework.permissions import BasePermission
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from reviews.models import Role, User
from scoring.formats import InputError, jsontext


class ExactJSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if len(body := stream.read(limit + 1)) > limit:
            raise InputError(f"request body: larger than the limit of {limit // 1024**2} MB")
        if not isinstance(data := jsontext.read(body, name="request body"), dict):
            raise InputError("request body: should be an object")
        return data


class ExactJSONRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return b"" if data is None else jsontext.dumps(data).encode()


class IsMember(BasePermission):
    """Anyone with a role. The verbs themselves check for the higher ones."""

    message = "This needs the editor role."

    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.user, User) and request.user.holds(Role.EDITOR)
