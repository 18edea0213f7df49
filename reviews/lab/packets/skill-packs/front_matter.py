"""Skills, commands and agents, and what their front matter says."""

import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

from .files import ROOT, fault, is_sample, read, walk

sys.path.append("/opt/rocky")
import yaml

LIMITS = {"name": 64, "description": 1024, "compatibility": 500}


def block_of(path: Path) -> str | None:
    block = re.match(r"(?s)---[ \t]*\n(.*?\n)---[ \t]*(\n|$)", read(path))
    return block[1] if block else None


def parse(text: str) -> dict[str, Any]:
    """Every value is text, a list or a table. Raises `ValueError`."""
    # YAML allows a tab inside a line, and PyYAML does not.
    text = re.sub(r"(?m)(?<=\S).*", lambda rest: rest[0].replace("\t", " "), text)
    try:
        keys = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"is not valid YAML, at line {mark.line + 2 if mark else 2}") from None
    if not isinstance(keys, dict):
        raise ValueError("is not a table of keys")
    return keys


@cache
def keys_of(path: Path) -> dict[str, Any]:
    """Invalid YAML is read a key at a time, so that it costs one task and hides no hook."""
    block = block_of(path) or ""
    try:
        return parse(block)
    except ValueError:
        keys: dict[str, Any] = {}
    for entry in re.split(r"\n(?=\w)", block):
        try:
            keys |= parse(entry)
        except ValueError:
            key, _, value = entry.partition(":")
            keys[key] = value
    return keys


def text_of(path: Path, key: str) -> str:
    value = keys_of(path).get(key)
    return value.strip() if isinstance(value, str) else ""


def name_of(skill: Path) -> str:
    return text_of(skill, "name") or skill.parent.name


@cache
def find_skills() -> list[Path]:
    found = []
    for path in walk(ROOT):
        if path.name != "SKILL.md":
            continue
        folder = path.parent
        # A skill may itself be called "test" or "templates".
        if folder != ROOT and text_of(path, "name") == folder.name:
            folder = folder.parent
        if not is_sample(folder):
            found.append(path)
    return found


def find_prompts(kind: str) -> list[Path]:
    """The Markdown files of "commands" or of "agents"."""
    skill_folders = {skill.parent for skill in find_skills()} - {ROOT}
    found = []
    for path in walk(ROOT):
        parts = path.relative_to(ROOT).parts
        if path.suffix != ".md" or kind not in parts or parts[0] == "docs":
            continue
        above = ROOT.joinpath(*parts[: parts.index(kind)])
        if not is_sample(above) and skill_folders.isdisjoint(path.parents):
            found.append(path)
    return found


def count_skills() -> str:
    # A pack may hold a copy of a skill for each agent.
    names = sorted(set(map(name_of, find_skills())))
    print(", ".join(names))
    return f"Skills: {len(names)}"


def check_front_matter() -> str:
    for skill in find_skills():
        if (block := block_of(skill)) is None:
            fault(skill, "does not start with front matter")
            continue
        try:
            parse(block)
        except ValueError as error:
            fault(skill, f"its front matter {error}")
        else:
            check_keys(skill)
    return f"Skill files checked: {len(find_skills())}"


def check_keys(skill: Path) -> None:
    for key, most in LIMITS.items():
        text = text_of(skill, key)
        if not isinstance(keys_of(skill).get(key, ""), str):
            fault(skill, f"its {key} is not text, and may need quotes")
        elif len(text) > most:
            fault(skill, f"its {key} has {len(text):,} characters, over the limit of {most:,}")
        elif not text and key != "compatibility":
            fault(skill, f"has no {key}")
    if name := text_of(skill, "name"):
        if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
            fault(skill, f"the name {name!r} is not lower-case words joined by hyphens")
        elif skill.parent != ROOT and name != skill.parent.name:
            fault(skill, f"the name {name!r} is not its folder's")
