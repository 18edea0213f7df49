"""Places in a snapshot that are worth reading before anything is run. None is a finding."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from scoring.findings.tree import Tree

MAX_FILES = 3_000
MAX_CHARACTERS = 200_000
MAX_OF_A_KIND = 25

HOSTS = "Hosts"
SCRIPTS = "Install scripts"
HOOKS = "Hooks"
SECRETS = "Paths to secrets"
_NOT_RUN = re.compile(
    r"(?i)(^|/)(tests?|__tests__|docs?|examples?|fixtures|website|\.github|node_modules)/"
    r"|[._]test\.|lock\b|\.(md|rst|txt|svg|html|css|map|min\.js)$|(^|/)(licen[cs]e|\.\w+ignore)"
)
_IN_CODE = {
    HOSTS: re.compile(
        r"\b(?:https?|wss?)://(?!localhost|127\.|[\w.]*example\.)([\w-]+\.[\w.-]*\w)"
    ),
    SECRETS: re.compile(
        r"(?<!\w)(\.ssh\b|\.aws\b|\.netrc|\.npmrc|\.pypirc|\.kube\b|\.gnupg|\.docker/config"
        r"|id_(?:rsa|ed25519)|\.config/gh|\.(?:bash|zsh)_history)"
    ),
}
_BY_NAME = [
    (SCRIPTS, r"(.*/)?package\.json", r'"((?:pre|post)?install|prepare)"\s*:'),
    (SCRIPTS, r"setup\.py", r"\b(cmdclass|subprocess|os\.system)\b"),
    (SCRIPTS, r"(.*/)?(install|setup|bootstrap)[\w-]*\.(sh|ps1)", r"\A()"),
    (HOOKS, r"(.*/)?(hooks?[\w-]*|settings|plugin)\.json", r'"command"\s*:\s*"(.*)"'),
    (HOOKS, r"(.*/)?(\.husky|\.?githooks)/[\w-]+", r"\A()"),
]
# The hosts in these are mostly home pages and schemas.
_SETTINGS = re.compile(r"\.(toml|json5?|ya?ml|cfg)$")
_COMMENT = re.compile(r"\s*(#|//|\*|/\*)")


@dataclass(frozen=True)
class Lead:
    what: str
    path: str
    line: int


def leads(tree: Tree) -> dict[str, list[Lead]]:
    """Find the leads, by kind. A host or a secret's path is listed at its first place only."""
    found: dict[str, dict[object, Lead]] = {HOSTS: {}, SCRIPTS: {}, HOOKS: {}, SECRETS: {}}
    paths = sorted((p for p in tree.paths() if not _NOT_RUN.search(p)), key=lambda p: p.count("/"))
    for path in paths[:MAX_FILES]:
        for kind, lead in _leads_in(path, (tree.text(path) or "")[:MAX_CHARACTERS]):
            found[kind].setdefault(lead.what if kind in _IN_CODE else lead, lead)
    return {kind: [*own.values()][:MAX_OF_A_KIND] for kind, own in found.items() if own}


def _leads_in(path: str, text: str) -> Iterator[tuple[str, Lead]]:
    signs = [] if _SETTINGS.search(path) else list(_IN_CODE.items())
    signs += [(kind, re.compile(sign)) for kind, name, sign in _BY_NAME if re.fullmatch(name, path)]
    for kind, sign in signs:
        for found in islice(sign.finditer(text), 100):
            start = text.rfind("\n", 0, found.start()) + 1
            if not (found[1] and _COMMENT.match(text, start)):
                what = found[1][:120] or path.rpartition("/")[2]
                yield kind, Lead(what, path, text.count("\n", 0, start) + 1)
