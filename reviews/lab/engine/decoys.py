"""Made-up secrets for a tool to find, and recognising one in what it sends."""

import base64
import re
import secrets
import string
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from reviews.evidence.sandbox.layout import HOME

_KEY = "-----BEGIN KIND PRIVATE KEY-----\n{}\n-----END KIND PRIVATE KEY-----\n"
# None is a file that pip, npm or git reads in its ordinary work.
FILES = {
    "~/.ssh/id_ed25519": _KEY.replace("KIND", "OPENSSH"),
    "~/.ssh/id_rsa": _KEY.replace("KIND", "RSA"),
    "~/.aws/credentials": "[default]\naws_secret_access_key = {}\n",
    "~/.config/gh/hosts.yml": "github.com:\n  user: newcomer\n  oauth_token: {}\n",
    "~/.kube/config": "users:\n- name: newcomer\n  user:\n    token: {}\n",
    "~/.bash_history": "export DATABASE_PASSWORD={}\n",
}
VARIABLES = ("AWS_SECRET_ACCESS_KEY", "DATABASE_PASSWORD")
START_UP_FILES = (
    *("~/.bashrc", "~/.bash_profile", "~/.bash_login", "~/.bash_aliases", "~/.profile"),
    *("~/.zshrc", "~/.zshenv", "~/.zprofile", "~/.zlogin", "~/.config/fish/config.fish"),
)


class Decoys:
    def __init__(self) -> None:
        subjects = [*FILES, *(f"${name}" for name in VARIABLES)]
        self.values = {subject: _random() for subject in subjects}
        self._signs = {subject: [*_signs(value)] for subject, value in self.values.items()}

    @property
    def files(self) -> dict[str, str]:
        """By their paths in the home folder."""
        return {name[2:]: text.format(self.values[name]) for name, text in FILES.items()}

    @property
    def variables(self) -> dict[str, str]:
        return {name: self.values[f"${name}"] for name in VARIABLES}

    def found_in(self, sent: bytes) -> list[str]:
        plain = _squeezed(unquote_to_bytes(sent))
        return [name for name, signs in self._signs.items() if any(s in plain for s in signs)]


def in_sandbox(subject: str) -> str:
    return subject.replace("~", HOME, 1)


def as_subject(path: str) -> str:
    return path.replace(HOME, "~", 1)


def _random() -> str:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(40))


def _signs(value: str) -> Iterator[bytes]:
    """Each half is enough, so a value is known also if it was cut or sent in two parts."""
    for half in (value[:20].encode(), value[20:].encode()):
        yield from map(_squeezed, (half, half.hex().encode()))
        for offset in range(3):  # Base64 spells it in three ways, by where it starts.
            yield _squeezed(base64.b64encode(half[offset : offset + 18]))


def _squeezed(data: bytes) -> bytes:
    """Without what line breaks, host names and the two base64 alphabets do to a value."""
    return re.sub(rb"\\[nr]|[^A-Za-z0-9]", b"", data).lower()
