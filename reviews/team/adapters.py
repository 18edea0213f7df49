"""How django-allauth behaves here."""

from allauth.account.adapter import DefaultAccountAdapter
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from reviews.models import User


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Refuse sign-ups, since accounts come from invitations."""
        return False

    def clean_email(self, email: str) -> str:
        # Addresses are not verified, so a stranger must not be able to take a colleague's.
        user = getattr(self.request, "user", None)
        if isinstance(user, User) and not user.role:
            raise ValidationError("An account with no role cannot take another address.")
        return email
