"""The skills that a trial gives its agent, and how the built-in one is told of them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

import yaml

from reviews.evidence.tree import FolderTree
from reviews.lab.engine.trials.spec import PATTERN, TrialSpec

_FRONT_MATTER = re.compile(r"\A---[ \t]*\r?\n(.{0,20000}?)\n---[ \t]*\r?(?:\n|\Z)", re.DOTALL)
_NOT_SHIPPED = {"test", "tests", "template", "templates", "examples", "docs"}
_WITH_FUNCTIONS = (
    "You are working in a folder on a Linux machine. Do the task with the functions that you are "
    "given. When it is done, say so briefly, with any answer that was asked for."
)
_WITHOUT_FUNCTIONS = (
    "You do tasks in a Linux shell. Reply with one command in a ```bash block, and you will be "
    "shown its output. When the task is done, reply DONE."
)


@dataclass(frozen=True)
class Skill:
    folder: str
    """In the checkout."""
    name: str
    """Of its folder under `$SKILLS`."""
    description: str
    body: str

    @property
    def telltale(self) -> str:
        """Words that reach a model only if the skill's text does, and that JSON leaves alone."""
        return max(re.findall(r"[A-Za-z0-9 ,.-]{20,}", self.body[:20_000]), key=len, default="")


def skills_in(tree: FolderTree, patterns: Iterable[str]) -> list[Skill]:
    """The folders with a SKILL.md that match, and of those with one name the first."""
    wanted = [PurePosixPath(pattern).parts for pattern in patterns]
    found: dict[str, Skill] = {}
    for path in sorted(map(PurePosixPath, tree.paths())):
        parts = path.parent.parts
        is_wanted = any(len(p) == len(parts) and all(map(fnmatchcase, parts, p)) for p in wanted)
        if path.name == "SKILL.md" and is_wanted:
            name = path.parent.name or "skill"
            text = tree.text(str(path)) or ""
            body = _FRONT_MATTER.sub("", text).strip()
            found.setdefault(name, Skill(str(path.parent), name, _description(text), body))
    return list(found.values())


def patterns_for(tree: FolderTree) -> list[str]:
    """Patterns for a tree's skills. Those in dot-folders count only if it has no others."""
    folders = [PurePosixPath(p).parent for p in tree.paths() if PurePosixPath(p).name == "SKILL.md"]
    folders = [each for each in folders if not _NOT_SHIPPED.intersection(each.parts[:1])]
    plain = [each for each in folders if not str(each).startswith(".") or not each.parts]
    patterns = {str(each.parent / "*") if each.parts else "." for each in plain or folders}
    return sorted(each for each in patterns if re.fullmatch(PATTERN, each))[:50]


def system_prompt(spec: TrialSpec, skills: Sequence[Skill], folder: str) -> str:
    parts = [_WITH_FUNCTIONS if spec.tool_calls else _WITHOUT_FUNCTIONS]
    if spec.load == "always":
        parts += [
            f"Skill {s.name}, whose files are in {folder}/{s.name}:\n{s.body}" for s in skills
        ]
    elif skills:
        lines = [f"- {s.name}: {s.description} ({folder}/{s.name}/SKILL.md)" for s in skills]
        advice = "You have these skills. If one fits the task, read its file first, and follow it."
        parts.append("\n".join([advice, *lines]))
    return "\n\n".join(parts)


def _description(text: str) -> str:
    if block := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, AttributeError, RecursionError):
            description = yaml.load(block[1], yaml.BaseLoader).get("description")
            if isinstance(description, str):
                return " ".join(description.split())
    return ""
