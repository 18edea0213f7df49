from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from knox.models import AbstractAuthToken


class Role(models.TextChoices):
    """In rising order: each may do all that the ones before it may."""

    EDITOR = "editor"
    APPROVER = "approver"
    ADMIN = "admin"


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.strip().lower(), **fields)
        user.set_password(password)
        user.save(using=self._db)
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, role=Role.ADMIN, **fields)


class User(AbstractBaseUser):  # type: ignore[django-manager-missing]
    """A person who signs in. Their role says what they may do on the desk."""

    email = models.EmailField("e-mail address", unique=True)
    name = models.CharField(max_length=150, help_text="Readers see it in bylines and approvals.")
    role = models.CharField(
        max_length=10, choices=Role, blank=True, help_text="With no role, the desk is closed."
    )
    is_active = models.BooleanField(
        "active", default=True, help_text="People are deactivated, never deleted."
    )
    reset_salt = models.CharField(
        max_length=32, blank=True, help_text="A new one ends this person's password reset links."
    )
    reset_link_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    date_joined = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"
    REQUIRED_FIELDS = ["name"]

    class Meta:
        verbose_name = "person"
        verbose_name_plural = "people"
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(Lower("email"), name="one_account_per_address")]

    def __str__(self) -> str:
        return self.name

    def holds(self, role: Role) -> bool:
        """Whether this person is active, with that role or a higher one."""
        return self.is_active and self.role in Role.values[Role.values.index(role) :]

    @property
    def standing(self) -> str:
        state = "active" if self.is_active else "deactivated"
        return f"{self.name}: {self.role or 'no role'}, {state}"

    @property
    def is_approver(self) -> bool:
        return self.holds(Role.APPROVER)

    # Django's admin asks these three, and is open to admins alone.

    @property
    def is_staff(self) -> bool:
        return self.holds(Role.ADMIN)

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_staff


class Invitation(models.Model):
    """A link that makes one account. The one that nobody sent makes the site's first."""

    token_hash = models.CharField(max_length=64, unique=True)
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=10, choices=Role)
    invited_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Invitation for {self.email or 'the first admin'}"

    @property
    def is_setup(self) -> bool:
        return self.invited_by_id is None


class ApiToken(AbstractAuthToken):  # type: ignore[misc]
    """Knox's hashed token, with the name that its owner gave it."""

    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["-created", "digest"]

    def __str__(self) -> str:
        return self.name
