"""What all desk views share: the check of login and role, and how a refusal is shown."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from reviews.models import Document, Role, User
from reviews.publishing.errors import Forbidden, Refused
from reviews.publishing.verbs.outdated import require_seen
from scoring.formats import InputError


class Request(HttpRequest):
    user: User
    htmx: HtmxDetails


View = Callable[..., HttpResponseBase]
D = TypeVar("D", bound=Document)
F = TypeVar("F", bound=forms.Form)


def page(role: Role | None = Role.EDITOR) -> Callable[[View], View]:
    """A page for people with this role. With `None`, anyone who is signed in."""
    return lambda view: require_safe(_guarded(view, role))


def action(role: Role | None = Role.EDITOR) -> Callable[[View], View]:
    """A POST. A refusal is shown beside the form, which keeps what was typed."""
    return lambda view: require_POST(_guarded(view, role))


def page_or_action(role: Role | None) -> Callable[[View], View]:
    return lambda view: require_http_methods(["GET", "POST"])(_guarded(view, role))


def takes_uploads(view: View) -> View:
    """Mark a view to which an editor may send files. Others take only as much as a form holds."""
    view.takes_uploads = True  # type: ignore[attr-defined]
    return view


def done(request: Request, message: str = "", *, to: str = "") -> HttpResponse:
    """Go to another page after an action, or show this one afresh."""
    if message:
        messages.success(request, message)
    if not request.htmx:
        return redirect(to or "desk:queue")
    return HttpResponseClientRedirect(to) if to else HttpResponseClientRefresh()


def fragment(
    request: HttpRequest | None, template: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Part of a page. The header tells the browser to show it, whatever its status."""
    response = render(request, template, context, status=status)
    response["Rocky-Fragment"] = "1"
    return response


def signed_out() -> HttpResponse:
    """The answer to a form that was sent after its login expired."""
    return fragment(None, "publishing/desk/parts/signed_out.html", {}, 401)


def valid(form: F) -> F:
    """Return the bound form, or raise an `InputError` that says what is wrong with it."""
    if form.is_valid():
        return form
    problems = []
    for name, errors in form.errors.items():
        label = f"{form[name].label}: " if name in form.fields else ""
        problems += [f"{label}{error}" for error in errors]
    raise InputError(" ".join(problems))


def visible_or_404(request: Request, model: type[D], pk: int) -> D:
    found: Any = model._default_manager.select_related("live")
    document: D = get_object_or_404(found, Document.seen_by(request.user), pk=pk)
    return document


def editable_or_404(request: Request, model: type[D], pk: int) -> D:
    """For an edit, which is refused if it would void a submission that its page did not show."""
    document = visible_or_404(request, model, pk)
    if document.revision_id:
        require_seen(document, request.POST.get("seen", ""))
    return document


def step(
    verb: Callable[..., object],
    model: type[Document] | None,
    *names: str,
    form: type[forms.Form] = forms.Form,
    said: str | Callable[[Any], str] = "",
    tab: str = "",
    role: Role | None = Role.EDITOR,
    edits: bool = True,
) -> View:
    """An action that passes its route, a form, and the texts with these names to one verb.

    It leads to `tab`, or to the document that the verb returns, or else shows the page afresh.
    `said` is its message, or a function that makes one from what the verb returned.
    """

    @action(role)
    def take(request: Request, pk: int = 0, **route: Any) -> HttpResponse:
        arguments = route
        if model:
            document = (editable_or_404 if edits else visible_or_404)(request, model, pk)
            arguments[f"{model._meta.model_name}_id"] = document.pk
        asked = valid(form(request.POST, request.FILES)).cleaned_data
        for name in names:
            arguments[name] = request.POST.get(name, "")
        made = verb(**arguments, **asked, actor=request.user, now=timezone.now())
        to = made.get_absolute_url() if isinstance(made, Document) else ""
        if model and tab:
            to = reverse(f"desk:{model.KIND}", args=[pk, tab])
        message = said(made) if callable(said) else said
        return done(request, "Scheduled." if asked.get("at") else message, to=to)

    if form().is_multipart():
        return takes_uploads(take)
    return take


def require_role(request: Request, role: Role | None) -> None:
    if role and not request.user.holds(role):
        raise Forbidden(f"This needs the {role.value} role. An admin can give it to you.")


def _guarded(view: View, role: Role | None) -> View:
    @never_cache
    @wraps(view)
    def guarded_view(request: Request, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            if request.htmx:
                return signed_out()
            return redirect_to_login(request.get_full_path())
        try:
            require_role(request, role)
            return view(request, **kwargs)
        except (InputError, Refused) as error:
            status = 400 if isinstance(error, InputError) else 409
            status = 403 if isinstance(error, Forbidden) else status
            shown = "parts/problem" if request.htmx else "refused"
            return fragment(request, f"publishing/desk/{shown}.html", {"error": error}, status)

    return guarded_view
