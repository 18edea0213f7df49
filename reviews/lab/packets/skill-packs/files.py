"""The files of the pack in ./pack, and the faults found in them."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path("pack").resolve()
SAMPLES = re.compile(r"_*(tests?|testdata|fixtures?|templates?|examples?|assets|evals?)_*")

faults: list[str] = []


def shown(path: Path) -> str:
    return os.path.relpath(path, ROOT)


def fault(path: Path, what: str) -> None:
    faults.append(f"{shown(path)}: {what}")


def read(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def exists(path: Path) -> bool:
    """Whether the pack holds it. A link that leads out is not followed: it may be to a decoy."""
    try:
        return path.resolve(strict=True).is_relative_to(ROOT)
    except (OSError, RuntimeError, ValueError):
        return False


@cache
def walk(top: Path) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - {".git", "node_modules", ".venv"})
        found += [Path(folder, name) for name in sorted(names)]
    return [path for path in found if exists(path) and path.is_file()]


def is_sample(folder: Path, top: Path = ROOT) -> bool:
    """Whether it is test data or a template. What lies directly in skills/ is neither."""
    parts = folder.relative_to(top).parts
    pairs = zip(("", *parts), parts, strict=False)
    named = ("skills", "plugins")
    return any(SAMPLES.fullmatch(part) and above not in named for above, part in pairs)


def folders_above(path: Path) -> Iterator[Path]:
    return (folder for folder in path.parents if folder.is_relative_to(ROOT))


def plugin_of(path: Path) -> Path:
    """The folder that $CLAUDE_PLUGIN_ROOT stands for in a file. A manifest is optional."""
    for folder in folders_above(path):
        if exists(folder / ".claude-plugin/plugin.json"):
            return folder
    for folder in folders_above(path):
        if folder != ROOT and folder.name in ("skills", "commands", "agents"):
            return folder.parent
    return ROOT
