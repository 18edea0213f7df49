"""The logins that an operator gives Rocky for package mirrors. It uses no others."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import unquote, unquote_to_bytes, urlsplit

from reviews.execution.sandbox.registries import Mirror, Registries, address_of

SETTING = "ROCKY_DX_REGISTRY_LOGINS"
NEEDS_A_LOGIN = f"our package mirror refused us, and needs a login in {SETTING}"

_TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Login:
    """An `Authorization` header, and the address under which it may be sent."""

    url: str
    authorization: str = field(repr=False)

    @classmethod
    def read(cls, text: str) -> Self:
        """From a URL with `USER:PASSWORD@`, or with `:TOKEN@`. Raises `ValueError`."""
        parts = urlsplit(text)
        if parts.scheme not in ("http", "https") or parts.query or parts.fragment:
            raise ValueError("not the address of a registry")
        url = f"{parts.scheme}://{address_of(text)}{parts.path.rstrip('/')}/"
        secret = parts.password or ""
        if parts.username:
            pair = base64.b64encode(unquote_to_bytes(f"{parts.username}:{secret}"))
            return cls(url, f"Basic {pair.decode()}")
        if not _TOKEN.fullmatch(unquote(secret)):
            raise ValueError("no login")
        return cls(url, f"Bearer {unquote(secret)}")

    def is_for(self, mirror: Mirror) -> bool:
        ours = urlsplit(self.url)
        theirs = urlsplit(mirror.url)
        is_there = (ours.scheme, ours.netloc) == (theirs.scheme, mirror.address)
        return is_there and f"{theirs.path}/".startswith(ours.path)


def with_logins(registries: Registries, logins: Sequence[Login]) -> Registries:
    """Give each mirror the login whose address is nearest to its own, if there is one."""

    def signed_in(mirror: Mirror) -> Mirror:
        fitting = [login for login in logins if login.is_for(mirror)]
        if not fitting:
            return mirror
        nearest = max(fitting, key=lambda login: len(login.url))
        path = urlsplit(nearest.url).path
        return replace(mirror, authorization=nearest.authorization, login_path=path)

    return replace(
        registries,
        python=tuple(signed_in(mirror) for mirror in registries.python),
        node=signed_in(registries.node) if registries.node else None,
    )
