"""Whether a tool is an MCP server, and the command that starts it once it is installed."""

import posixpath
import re
import shlex
from dataclasses import dataclass
from typing import Any

from reviews.execution.planning.plan import MAX_COMMAND
from reviews.execution.reading.project import Project
from reviews.lab.engine.drafting.description import may_need_more, self_description, summary
from reviews.lab.engine.drafting.mcp_blanks import WORK_FOLDER, filled
from reviews.lab.engine.drafting.mcp_settings import Launch, launches

PACKET = "mcp-servers"

_MCP = re.compile(r"(?i)(?<![a-z])(mcp|model ?context ?protocol)(?![a-z])")
_A_SERVER = re.compile(r"(?i)\b(mcp|model context protocol)\W{0,3}server\b")
_WORKS_WITH_SERVERS = re.compile(r"(?i)\b(client|sdk|framework|inspector|library|servers)\b")
_LAUNCHER = re.compile(r"(cmd /c )?(npx|bunx|(pnpm|yarn) dlx|uvx|pipx run|uv( tool)?) ")
_TAKES_A_VALUE = {"--from", "--with", "--python", "-p", "--package", "--directory", "--spec"}
_INTERPRETER = re.compile(r"python[\d.]*|node")
_VARIABLE = re.compile(r"(?!PATH$|HOME$|PYTHONPATH$)[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class _Start:
    """`program` is bash. It is a guess unless it is what the project's own words would run."""

    program: str
    arguments: tuple[str, ...] = ()
    is_a_guess: bool = False


def is_an_mcp_server(project: Project) -> bool:
    """A tool that has such a server as one of its features is not."""
    name = project.package.name if project.package else ""
    is_named_so = bool(_MCP.search(f"{name} {summary(project)}"))
    if starts := [start for each in launches(project) if (start := _start_of(project, each))]:
        is_all_it_does = any(not _MCP.search(" ".join([s.program, *s.arguments])) for s in starts)
        return is_named_so or is_all_it_does or bool(_A_SERVER.search(self_description(project)))
    if not _entry_point(project):
        return False
    if _A_SERVER.search(summary(project)):
        return True
    says_so = _MCP.search(name) or _A_SERVER.search(self_description(project)[:200])
    return bool(says_so) and not _WORKS_WITH_SERVERS.search(f"{name} {summary(project)}")


def draft_mcp(project: Project, install: dict[str, Any]) -> dict[str, Any] | None:
    """The protocol's `mcp` table, if there is a command to try."""
    # Such an install puts the package where `python -m` does not find it.
    is_apart = bool(re.search(r"pipx |uv tool ", " ".join(install["steps"])))
    found = []
    for launch in launches(project):
        start = _start_of(project, launch)
        if start and not (is_apart and start.program.startswith("python -m ")):
            command, is_filled_in = _command(start, launch.variables)
            if len(command) <= MAX_COMMAND and command.isprintable():
                needs_a_service = "://" in command
                found.append((command, start.is_a_guess or is_filled_in or needs_a_service))
    if not found and (program := _entry_point(project)):
        found.append((program, True))
    if not found:
        return None
    command, is_a_guess = min(found, key=lambda each: each[1])
    if is_a_guess or may_need_more(project) or install.get("drafted"):
        return {"start": command, "drafted": True}
    return {"start": command}


def _command(start: _Start, variables: dict[str, str]) -> tuple[str, bool]:
    """The command in bash, and whether any of its values was made up."""
    words = []
    written = []
    for name, value in variables.items():
        if _VARIABLE.fullmatch(name):
            words.append(f"{name}={filled(name, value)}")
            written.append(f"{name}={shlex.quote(value)}")
    words.append(start.program)
    written.append(start.program)
    for argument in start.arguments:
        if joined := re.fullmatch(r"(--[\w-]+)=(.*)", argument):
            word = f"{joined[1]}={filled(joined[1], joined[2])}"
        else:
            word = filled(written[-1] if written[-1].startswith("-") else "", argument)
        if not word == words[-1] == WORK_FOLDER:
            words.append(word)
        written.append(shlex.quote(argument))
    return " ".join(words), words != written


def _start_of(project: Project, launch: Launch) -> _Start | None:
    """Point a launch at the installed program. `None` if it starts something else."""
    words = [posixpath.basename(launch.words[0]), *launch.words[1:]]
    needs_more = False
    if launcher := _LAUNCHER.match(" ".join(words)):
        words = words[len(launcher[0].split()) :]
        while words and (words[0].startswith("-") or words[0] == "run"):
            needs_more = needs_more or words[0].startswith("--with")
            words = words[2:] if words[0] in _TAKES_A_VALUE else words[1:]
    if not words:
        return None
    # An extra is not installed, and a fixed version may take other arguments.
    needs_more = needs_more or bool(re.search(r"\w\[|\w(@|==)\d", " ".join(launch.words)))
    target, *arguments = words
    if program := _program_for(project, target):
        return _Start(program, tuple(arguments), needs_more)
    if not _INTERPRETER.fullmatch(target):
        return _script(project, words)
    if arguments[:1] != ["-m"]:
        return _script(project, arguments)
    module = "".join(arguments[1:2])
    if module.partition(".")[0] not in project.modules:
        return None
    return _Start(f"python -m {shlex.quote(module)}", tuple(arguments[2:]), needs_more)


def _program_for(project: Project, target: str) -> str | None:
    """The program that a launcher would run for a name, if that is this project's."""
    name = re.sub(r"(?<=.)(@|==|\[).*", "", target)
    if name in project.executables:
        return shlex.quote(name)
    package = project.package
    if not package or name.lower().replace("_", "-") != package.name.lower().replace("_", "-"):
        return None
    if len(project.executables) == 1:
        return shlex.quote(project.executables[0])
    short_name = name.rpartition("/")[2]
    return shlex.quote(short_name) if short_name in project.likely_programs else None


def _script(project: Project, words: list[str]) -> _Start | None:
    """For a file in the reader's own clone, such as `/path/to/clone/build/index.js`."""
    if not (words and words[0].endswith((".py", ".js", ".mjs", ".cjs"))):
        return None
    entries = {posixpath.normpath(each) for m in project.manifests for each in m.entries}
    parts = words[0].replace("\\", "/").split("/")[-10:]
    for path in ("/".join(parts[at:]) for at in range(len(parts))):
        if path in entries and (program := _entry_point(project)):
            return _Start(program, tuple(words[1:]), is_a_guess=True)
        if path in entries or path in project.paths:
            interpreter = "python" if path.endswith(".py") else "node"
            script = f'{interpreter} "$CHECKOUT"/{shlex.quote(path)}'
            return _Start(script, tuple(words[1:]), is_a_guess=True)
    return None


def _entry_point(project: Project) -> str | None:
    programs = [name for name in project.executables if _MCP.search(name)] or project.executables
    if programs:
        return shlex.quote(min(programs, key=len))
    for module in project.modules:
        if module.isidentifier() and project.find(rf"(src/)?{module}/__main__\.py"):
            return f"python -m {module}"
    return None
