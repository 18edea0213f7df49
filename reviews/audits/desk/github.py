"""Private audits: the separate step in which GitHub gives access to a repository."""

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.base import AuthProcess
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from reviews.audits.desk.forms import PrivateForm
from reviews.audits.verbs import access, private
from reviews.models import Audit
from reviews.publishing.desk.http import (
    Request,
    action,
    done,
    on,
    page,
    step,
    valid,
    visible_or_404,
)
from reviews.publishing.errors import Refused

_CANCELLED = "Cancelled. Rocky no longer holds your token."
cancel_download = step(private.cancel_download, Audit, said=_CANCELLED, role=None)


@action(None)
def start_private(request: Request) -> HttpResponse:
    asked = valid(PrivateForm(request.POST)).cleaned_data
    audit = private.start_private_audit(**asked, actor=request.user, now=timezone.now())
    return done(request, to=audit.get_absolute_url())


@action(None)
def ask_for_access(request: Request, pk: int) -> HttpResponse:
    """Send someone who has read the warning to GitHub, for the `repo` scope."""
    audit = visible_or_404(request, Audit, pk)
    access.require_hand(audit, request.user)
    if not audit.private or audit.archive:
        raise Refused("This audit needs no access to GitHub.")
    github = get_adapter().get_provider(request, "github")
    onward = github.redirect(request, AuthProcess.REDIRECT, data={"audit": pk}, scope=["repo"])
    return done(request, to=onward["Location"])


@page(None)
def access_given(request: Request, pk: int, token: str) -> HttpResponse:
    """Has no address of its own: allauth's callback ends here once it has checked the state."""
    private.grant_access(token=token, **on(request, Audit, pk))
    return redirect("desk:audit", pk)
