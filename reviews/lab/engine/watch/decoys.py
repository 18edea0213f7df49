"""Made-up secrets for a tool to find, and recognising one in what it sends."""

import secrets
import string

from reviews.evidence.leaks import SecretFinder, masked
from reviews.execution.sandbox.layout import HOME

MASK = "[decoy]"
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
        # Each half is enough, so a value is known also if it was cut or sent in two parts.
        self._subject_of = {}
        for subject, value in self.values.items():
            self._subject_of.update({value[:20]: subject, value[20:]: subject})
        self._halves = SecretFinder(self._subject_of)
        self._wholes = SecretFinder(self.values.values())

    @property
    def files(self) -> dict[str, str]:
        """By their paths in the home folder."""
        return {name[2:]: text.format(self.values[name]) for name, text in FILES.items()}

    @property
    def variables(self) -> dict[str, str]:
        return {name: self.values[f"${name}"] for name in VARIABLES}

    def found_in(self, sent: bytes) -> list[str]:
        halves = self._halves.found_in(sent.decode("ascii", errors="replace"))
        found = {self._subject_of[half] for half in halves}
        return [subject for subject in self.values if subject in found]

    def masked_in(self, text: str) -> str:
        return masked(text, self._wholes.spans_in(text), MASK)


def in_sandbox(subject: str) -> str:
    return subject.replace("~", HOME, 1)


def as_subject(path: str) -> str:
    return path.replace(HOME, "~", 1)


def _random() -> str:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(40))
