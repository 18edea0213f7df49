"""The files in which a project describes itself, and which of them are written for its users."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from scoring.findings.sweep import own_paths
from scoring.findings.tree import Tree

# Parsing is the slow part, and a large site holds far more claims than anyone will test.
MAX_DOCS_LENGTH = 100_000
MAX_DOCS_FILES = 200

_FLAGS = re.VERBOSE | re.IGNORECASE
_MARKUP_SUFFIXES = {".md", ".markdown", ".mdx", ".rst"}
_DOCS_FOLDERS = {"doc", "docs", "documentation"}

_OTHER_FILE = re.compile(
    r"""(?:^|/)(?:
        \.github/(?!readme) | (?:tests?|fixtures|testdata|vendor|third[-_]party|releases)/
      | (?:licen[cs]e|copying|notice|change(?:s|log)|history|news|release.?notes|contribut|authors
         |code.of.conduct|requirements|todo)[^/]*$
    )""",
    _FLAGS,
)
_NOT_FOR_USERS = re.compile(
    r"""
      (?:^|/)(?:
          \.(?!github/) | (?:agents|claude|gemini|skill|testing|tests|dev|sponsors?)\.\w+$
        | (?:dev|internals?|plans|specs|rfcs?|adrs?|decisions|proposals|packaging|scripts|skills
            |agents|prompts|blog|_?posts|archive|examples?|i18n|locales?|translations?)/
      )
    | (?<![a-z])(?:
          contribut | develop(?:ment|ers?|ing) | hacking | porting | maintain(?:er|ing) | governance
        | releas(?:e|ing) | change.?log | whats.?new | roadmap | style.?guide | instructions?\.
      )
    """,
    _FLAGS,
)
_LANGUAGE = """(?:ar|bg|bn|cn|cs|da|de|el|es|fa|fi|fr|he|hi|hu|id|it|ja|jp|ko|kr|nl|pl|pt|ro|ru
    |sv|th|tr|tw|ua|uk|ur|vi|zh|chinese|japanese|korean|spanish)(?:[-_][a-z]{2,4})?"""
_TRANSLATION = re.compile(
    rf"(?:^|/){_LANGUAGE}/ | (?:\.|readme[-_]){_LANGUAGE}\.\w+$",
    _FLAGS,
)
_TO_CONTRIBUTORS = re.compile(
    r"""\b(?:
        (?:open|submit|send)(?:ing)?\ (?:a|the|your)\ (?:PR|pull\ request) | PR\ template
      | fork\ th(?:e|is)\ repo\w* | (?:for|new)\ contributors | run\ the\ test\ suite
    )\b""",
    _FLAGS,
)
_PROMISING = re.compile(r"privacy|telemetry|security|faq|features|benchmark|performance", _FLAGS)


def prose_paths(tree: Tree) -> list[str]:
    """The files in which a project describes itself: its README, its docs, then other prose."""
    ranks = {path: _rank(PurePosixPath(path.lower())) for path in own_paths(tree)}
    ranked = [(rank, path.count("/"), path) for path, rank in ranks.items() if rank is not None]
    return [path for *_, path in sorted(ranked) if not _OTHER_FILE.search(path)]


def is_main_readme(path: str) -> bool:
    return _rank(PurePosixPath(path.lower())) == 0


def user_texts(tree: Tree) -> Iterator[tuple[str, str]]:
    """The path and text of the README, then of as many pages for users as are quick to read."""
    paths = [
        path
        for path in prose_paths(tree)
        if not (_NOT_FOR_USERS.search(path) or _TRANSLATION.search(path))
    ]
    paths.sort(key=lambda path: (not is_main_readme(path), not _PROMISING.search(path)))
    room = MAX_DOCS_LENGTH
    for path in paths[:MAX_DOCS_FILES]:
        text = tree.text(path) or ""
        if is_main_readme(path):
            yield path, text
        elif len(_TO_CONTRIBUTORS.findall(text, 0, room)) < 2:
            # The page that fills the room is cut at a heading, to leave no half of a sentence.
            yield path, text if len(text) <= room else text[:room].rpartition("\n#")[0]
            if (room := room - len(text)) <= 0:
                return


def _rank(file: PurePosixPath) -> int | None:
    is_readme = file.name.partition(".")[0] == "readme"
    in_docs = file.parts[0] in _DOCS_FOLDERS
    is_text = (is_readme or in_docs) and file.suffix == ".txt"
    if not (file.suffix in _MARKUP_SUFFIXES or is_text or file.name == "readme"):
        return None
    if file.stem == "readme" and str(file.parent) in {".", ".github"}:
        return 0
    return 1 if in_docs else 2
