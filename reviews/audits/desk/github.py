"""Private audits: signing in with GitHub, and the separate request in which it gives access."""

from typing import Any

from allauth.account.models import EmailAddress
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from reviews.audits.desk.forms import PrivateForm
from reviews.audits.verbs import access, private
from reviews.models import Audit, User
from reviews.publishing.desk import http
from reviews.publishing.desk.http import Request, action, done, page, step
from reviews.publishing.errors import Refused
from reviews.team import adapters

start_private = step(private.start_private_audit, None, form=PrivateForm, role=None)
_CANCELLED = "Cancelled. Rocky no longer holds your token."
cancel_download = step(private.cancel_download, Audit, said=_CANCELLED, role=None)


@action(None)
def ask_for_access(request: Request, pk: int) -> HttpResponse:
    """Send someone who has read the warning to GitHub, for the `repo` scope."""
    audit = http.visible_or_404(request, Audit, pk)
    access.require_can_edit(audit, request.user)
    if not audit.private or audit.archive:
        raise Refused("This audit needs no access to GitHub.")
    github = get_adapter().get_provider(request, "github")
    onward = github.redirect(request, AuthProcess.REDIRECT, data={"audit": pk}, scope=["repo"])
    return done(request, to=onward["Location"])


@page(None)
def access_given(request: Request, pk: int, token: str) -> HttpResponse:
    """Start the download. allauth's callback calls this once it has checked the state."""
    audit = http.editable_or_404(request, Audit, pk)
    private.grant_access(token=token, audit_id=audit.pk, actor=request.user, now=timezone.now())
    return redirect("desk:audit", pk)


class AccountAdapter(adapters.AccountAdapter):
    def get_login_redirect_url(self, request: Request) -> str:
        has_only_audits = settings.OPEN_PRIVATE_AUDITS and not request.user.role
        return reverse("desk:audits" if has_only_audits else settings.LOGIN_REDIRECT_URL)

    get_signup_redirect_url = get_login_redirect_url


class GitHubAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """A GitHub identity reaches an existing account only if that account's owner connects it."""

    def get_app(self, request: HttpRequest, provider: str, client_id: str | None = None) -> Any:
        try:
            return super().get_app(request, provider, client_id)
        except SocialApp.DoesNotExist:
            raise Http404 from None

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """End a request for access to a repository here, so that it signs nobody in."""
        token = sociallogin.token.token
        try:
            if pk := (sociallogin.state.get("data") or {}).get("audit"):
                raise ImmediateHttpResponse(access_given(request, pk=pk, token=token))
        finally:
            owner_id = request.user.pk or sociallogin.user.pk
            private.revoke_spare_access(token=token, owner_id=owner_id)

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """Allow sign-up only if an account with no role could start a private audit."""
        taken = User.objects.filter(email=sociallogin.user.email).exists()
        return settings.OPEN_PRIVATE_AUDITS and not taken

    def populate_user(
        self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]
    ) -> User:
        """Fill in a new user, with a made-up e-mail address so that it matches no account."""
        user: User = sociallogin.user
        user.name = (data.get("name") or data["username"])[:150]
        user.email = f"{sociallogin.account.uid}@github.invalid"
        sociallogin.email_addresses = [EmailAddress(email=user.email, primary=True)]
        return user
