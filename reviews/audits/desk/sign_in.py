"""Signing in with GitHub, which is for people who come to audit a private repository."""

from typing import Any

from allauth.account.models import EmailAddress
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from django.conf import settings
from django.http import Http404, HttpRequest
from django.urls import reverse

from reviews.audits.desk import github
from reviews.models import User
from reviews.publishing.desk.http import Request
from reviews.team import adapters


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
        """The step that gives access to a repository ends here, and signs nobody in."""
        if pk := (sociallogin.state.get("data") or {}).get("audit"):
            answer = github.access_given(request, pk=pk, token=sociallogin.token.token)
            raise ImmediateHttpResponse(answer)

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """A private audit is all that an account with no role is good for."""
        taken = User.objects.filter(email=sociallogin.user.email).exists()
        return settings.OPEN_PRIVATE_AUDITS and not taken

    def populate_user(
        self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]
    ) -> User:
        """The profile's address is dropped for one that is nobody's, and so matches no account."""
        user: User = sociallogin.user
        user.name = (data.get("name") or data["username"])[:150]
        user.email = f"{sociallogin.account.uid}@github.invalid"
        sociallogin.email_addresses = [EmailAddress(email=user.email, primary=True)]
        return user
