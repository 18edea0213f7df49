"""Accounts, roles, tokens and the site's one switch."""

import secrets
from datetime import datetime, timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from reviews.models import ApiToken, Invitation, Role, Site, User
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import notify
from reviews.publishing.verbs.common import log, require
from scoring.formats import InputError
from scoring.formats.jsontext import sha256

INVITATION_LIFE = timedelta(days=7)


def setup_link(*, now: datetime) -> str | None:
    """A new one-time link that makes the first account, while the site has no admin."""
    with transaction.atomic():
        Invitation.objects.filter(invited_by=None).delete()
        if User.objects.filter(role=Role.ADMIN).exists():
            return None
        return _new_invitation(email="", role=Role.ADMIN, actor=None, now=now)


def invite(*, email: str, role: Role, actor: User, now: datetime) -> str:
    """Invite someone and return the link, which is also mailed. It replaces any earlier one."""
    require(actor, Role.ADMIN)
    email = email.strip().lower()
    with transaction.atomic():
        if User.objects.filter(email__iexact=email).exists():
            raise InputError(f"{email} already has an account. Change its role instead.")
        Invitation.objects.filter(email=email).delete()
        link = _new_invitation(email=email, role=role, actor=actor, now=now)
        log(None, "invited", f"{email} as {role}", actor=actor, now=now)
        body = f"{actor} invites you to {settings.SITE_NAME} as {role}. The link works once.\n\n"
        notify.queue_mail(to=email, subject="Invitation", body=body + link, actor=actor, now=now)
    return link


def revoke_invitation(*, invitation_id: int, actor: User, now: datetime) -> None:
    require(actor, Role.ADMIN)
    with transaction.atomic():
        if invitation := Invitation.objects.filter(pk=invitation_id).first():
            invitation.delete()
            log(None, "revoked an invitation", invitation.email, actor=actor, now=now)


def open_invitation(*, token: str, now: datetime) -> Invitation | None:
    return open_invitations(now=now).filter(token_hash=sha256(token)).first()


def open_invitations(*, now: datetime) -> QuerySet[Invitation]:
    """List the usable invitations. One holds only while its sender could send it again."""
    vouched = Q(invited_by=None) | Q(invited_by__role=Role.ADMIN, invited_by__is_active=True)
    return Invitation.objects.filter(vouched, expires_at__gt=now)


def accept_invitation(
    *, invitation: Invitation, email: str, name: str, password: str, now: datetime
) -> User:
    email = (invitation.email or email).strip().lower()
    user = User(email=email, name=name, role=invitation.role, password=make_password(password))
    with transaction.atomic():
        used, _ = open_invitations(now=now).filter(pk=invitation.pk).delete()
        if not used:
            raise Refused("This link has just been used, or revoked.")
        if User.objects.filter(email__iexact=email).exists():
            raise Refused(f"{email} already has an account. Sign in with it.")
        user.save()
        log(None, "joined", f"As {user.role}", actor=user, now=now)
    return user


def change_person(
    *,
    user_id: int,
    name: str,
    role: str,
    is_active: bool,
    actor: User,
    now: datetime,
    seen: str = "",
) -> None:
    """Update an account. Demoting or deactivating it ends the links made by it and for it.

    `seen`, if given, is the person's `standing` as the admin saw it.
    """
    require(actor, Role.ADMIN)
    with transaction.atomic():
        admins = User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True)
        if [admin.pk for admin in admins] == [user_id] and not (is_active and role == Role.ADMIN):
            raise Refused("The site needs at least one active admin.")
        fields = {"name": name, "role": role, "is_active": is_active}
        if not (before := User.objects.filter(pk=user_id).exclude(**fields).first()):
            return
        if seen and seen != before.standing:
            raise Refused(
                f"Since you opened this page it became “{before.standing}”. Load it again."
            )
        User.objects.filter(pk=user_id).update(**fields)
        after = User(**fields)
        if not (before.is_staff and after.is_staff):
            Invitation.objects.filter(invited_by=before).delete()
        if not is_active or (before.role and not after.holds(Role(before.role))):
            _end_reset_links(Q(pk=user_id) | Q(reset_link_by=before))
        log(None, "changed a person", after.standing, actor=actor, now=now)


def password_reset_link(*, user_id: int, actor: User, now: datetime) -> str:
    """Make a password reset link for an admin to hand over. It replaces any earlier one."""
    require(actor, Role.ADMIN)
    with transaction.atomic():
        if not _end_reset_links(Q(pk=user_id, is_active=True), new_one_by=actor):
            raise Refused("That person has no active account.")
        user = User.objects.get(pk=user_id)
        log(None, "made a password reset link", f"For {user}", actor=actor, now=now)
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return settings.SITE_URL + reverse("account_reset_password_from_key", kwargs=key)


def set_solo_mode(*, solo: bool, actor: User, now: datetime) -> None:
    require(actor, Role.ADMIN)
    with transaction.atomic():
        Site.objects.get_or_create()
        if Site.objects.exclude(solo=solo).update(solo=solo):
            log(None, f"turned solo mode {'on' if solo else 'off'}", actor=actor, now=now)


def create_token(*, name: str, actor: User, now: datetime) -> str:
    """Create an API token and return it. Only its hash is stored."""
    require(actor, Role.EDITOR)
    with transaction.atomic():
        _, token = ApiToken.objects.create(actor, name=name)
        log(None, "made an API token", name, actor=actor, now=now)
    return str(token)


def revoke_token(*, token_key: str, actor: User, now: datetime) -> None:
    with transaction.atomic():
        if token := ApiToken.objects.filter(token_key=token_key, user=actor).first():
            token.delete()
            log(None, "revoked an API token", token.name, actor=actor, now=now)


def _new_invitation(*, email: str, role: Role, actor: User | None, now: datetime) -> str:
    token = secrets.token_urlsafe(24)
    Invitation.objects.create(
        token_hash=sha256(token),
        email=email,
        role=role,
        invited_by=actor,
        expires_at=now + INVITATION_LIFE,
    )
    return settings.SITE_URL + reverse("desk:join", args=[token])


def _end_reset_links(people: Q, new_one_by: User | None = None) -> int:
    salt = secrets.token_hex(16)
    return User.objects.filter(people).update(reset_salt=salt, reset_link_by=new_one_by)
