"""How a user gets the project. It is always the checkout that is installed."""

import re
from collections.abc import Iterator

from reviews.audits.engine.instructions import Instruction
from reviews.audits.engine.plan import SCRATCH, Step, Substitution
from reviews.audits.engine.planning import steps
from reviews.audits.engine.project import Project

_COMMON_TOOLS = re.compile(r"pip3?|python[\d.]*|npm|make")
_REQUIREMENT = re.compile(r"(@?[\w./-]+?)(\[[\w,-]+\])?([=<>~@].*)?")


def find_install(project: Project, told: list[Instruction]) -> Instruction | None:
    candidates = [
        each
        for each in told
        if each.purpose == "install"
        and "|" not in each.command
        and each.words[:2] != ["npm", "link"]
        and (
            _to_checkout(project, each)
            or (installs_checkout(each) and each.block.path == project.readme)
        )
    ]
    return min(candidates, key=preference, default=None)


def install_steps(
    project: Project, told: list[Instruction], chosen: Instruction | None
) -> Iterator[Step]:
    if chosen is None:
        yield from _by_manifest(project)
    elif change := _to_checkout(project, chosen):
        yield from _build_for_packing(project)
        caveat = None if _COMMON_TOOLS.fullmatch(chosen.words[0]) else steps.FOR_ANOTHER_TOOL
        yield steps.as_told("install", chosen, folder=SCRATCH, change=change, caveat=caveat)
    else:
        for each in set_up_around(project, told, chosen, with_builds=True):
            yield steps.as_told("install", each)


def set_up_around(
    project: Project, told: list[Instruction], chosen: Instruction, *, with_builds: bool = False
) -> list[Instruction]:
    """An install of the checkout, with the commands under its heading that belong to it."""

    def belongs(other: Instruction) -> bool:
        if other.block.section != chosen.block.section or other.block.inline:
            return other is chosen
        if other.purpose == "install":  # Another tool's command is an alternative, not a part.
            return other.words[0] == chosen.words[0] and not _to_checkout(project, other)
        if other.purpose == "build":
            return with_builds and other.line >= chosen.line
        return other.purpose == "prepare" and not other.placeholders

    return list({other.command: other for other in told if belongs(other)}.values())


def preference(told: Instruction) -> tuple[bool, ...]:
    """A sort key among alternatives. Ties keep their reading order."""
    uncommon = not _COMMON_TOOLS.fullmatch(told.words[0]) or told.command.startswith("sudo")
    return bool(told.placeholders), uncommon, told.block.for_contributors, told.block.inline


def installs_checkout(told: Instruction) -> bool:
    arguments = [word.strip("\"'") for word in told.words[2:]]
    if told.words[0] == "make" or "setup.py" in told.words:
        return True
    if {"pip", "pip3", "pipx"} & set(told.words[:3]):
        return any(re.match(r"\.($|[\[/])|-r|--group", word) for word in arguments)
    return all(word.startswith(("-", ".")) for word in arguments) or "sync" in told.words


def _by_manifest(project: Project) -> Iterator[Step]:
    package = project.package
    if package is None:
        if project.exists("requirements.txt"):
            yield Step(phase="install", command="pip install -r requirements.txt")
        elif project.node:
            yield Step(phase="install", command="npm install")
        return
    if not project.is_node:
        command, folder = 'pip install "$CHECKOUT"', SCRATCH
    elif package.entries and "start" not in package.scripts:
        yield from _build_for_packing(project)
        command, folder = f"npm install {steps.PACKAGE}", SCRATCH
    else:
        command, folder = "npm install", "."
    entry = project.quote(package.path, rf"name\W{{1,9}}({re.escape(package.name)}|\w+)")
    yield steps.from_manifest(
        "install", command, entry, folder=folder, caveat=steps.FROM_A_MANIFEST
    )


def _to_checkout(project: Project, told: Instruction) -> Substitution | None:
    """If a command installs a published copy of the project, the change to the checkout."""
    if project.package is None or project.is_node != (told.words[0] in ("npm", "yarn", "pnpm")):
        return None
    for word in told.words[2:]:
        bare = word.strip("\"'")
        if "://" in bare:
            bare = bare.rstrip("/").rpartition("/")[2].partition("#")[0].replace(".git", "")
        found = _REQUIREMENT.fullmatch(bare)
        if found and _normal(found[1]) == _normal(project.package.name):
            copy = steps.PACKAGE if project.is_node else f'"${{CHECKOUT}}{found[2] or ""}"'
            return Substitution(kind="checkout", old=word, new=copy)
    return None


def _build_for_packing(project: Project) -> Iterator[Step]:
    """A registry's copy of a Node package is built already, and a checkout may not be."""
    if not (project.is_node and project.node):
        return
    is_built = all(
        any(project.exists(entry + ending) for ending in ("", ".js"))
        for entry in project.node.entries
    )
    scripts = ("build", "prepack", "prepublishOnly", "prepare")
    script = next((name for name in scripts if name in project.node.scripts), None)
    if script and not is_built:
        yield Step(phase="install", command=f"npm install && npm run {script}")


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())
