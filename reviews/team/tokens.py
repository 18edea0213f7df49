"""Password reset links that can be ended before they expire. Only allauth imports this."""

from allauth.account.forms import EmailAwarePasswordResetTokenGenerator

from reviews.models import User


class ResetTokens(EmailAwarePasswordResetTokenGenerator):  # type: ignore[misc]
    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # A link from an older release has no known maker, so the separator ends it.
        return f"{super()._make_hash_value(user, timestamp)}|{user.reset_salt}"
