"""How a project tells an MCP client to start it: in `server.json`, or in a README's settings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from reviews.evidence.manifests import get, parse
from reviews.execution.reading.project import Project

MAX_BLOCKS = 50
MAX_BLOCK_LENGTH = 4000
MAX_WORDS = 40

_LISTS_SERVERS = re.compile(r'"(mcpServers|(mcp[._]|context_)?servers|mcp)"\s*:')
# A README's JSON often has comments and trailing commas. Strings are matched in order to be kept.
_NOT_JSON = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|,(?=\s*[}\]])')
_LAUNCHERS = {"npm": "npx", "pypi": "uvx"}


@dataclass(frozen=True)
class Launch:
    """A command as the project gives it. Any word or value may be a blank for the reader."""

    words: tuple[str, ...]
    variables: dict[str, str]


def launches(project: Project) -> list[Launch]:
    """Those that speak over standard input and output, in order. Some may be of other projects."""
    found = [*_in_server_json(project), *_in_the_readme(project)]
    return [launch for launch in found if 0 < len(launch.words) <= MAX_WORDS]


def _in_server_json(project: Project) -> Iterator[Launch]:
    for package in get(parse("server.json", project.text("server.json")), "packages", list):
        launcher = _LAUNCHERS.get(_field(package, "registryType", str))
        transport = get(get(package, "transport", dict), "type", str)
        if not launcher or transport not in ("", "stdio"):
            continue
        words = [launcher, get(package, "identifier", str)]
        for argument in _field(package, "packageArguments", list):
            words += _words_of(argument)
        variables = {}
        for variable in _field(package, "environmentVariables", list):
            if _is_needed(variable):
                variables[get(variable, "name", str)] = _value_of(variable)
        yield Launch(tuple(words), variables)


def _field(table: Any, key: str, kind: type[Any]) -> Any:
    """The format's first revisions wrote `registryType` as `registry_type`."""
    older = re.sub("([A-Z])", r"_\1", key).lower()
    return get(table, key, kind) or get(table, older, kind)


def _is_needed(entry: Any) -> bool:
    return bool(_field(entry, "isRequired", bool) or get(entry, "value", str))


def _value_of(entry: Any) -> str:
    hint = _field(entry, "valueHint", str) or get(entry, "name", str).lstrip("-")
    blank = "<path>" if get(entry, "format", str) == "filepath" else f"<{hint}>"
    return get(entry, "value", str) or get(entry, "default", str) or blank


def _words_of(argument: Any) -> list[str]:
    if not _is_needed(argument):
        return []
    if get(argument, "type", str) == "named":
        return [get(argument, "name", str), _value_of(argument)]
    return [_value_of(argument)]


def _in_the_readme(project: Project) -> Iterator[Launch]:
    blocks = [block for block in project.blocks if block.path == project.readme]
    settings = [block.text for block in blocks if _LISTS_SERVERS.search(block.text)]
    for text in settings[:MAX_BLOCKS]:
        for entry in _objects(text[:MAX_BLOCK_LENGTH]):
            command = get(entry, "command", list) or get(entry, "command", str).split()
            words = tuple(map(str, command + get(entry, "args", list)))
            variables = {name: str(value) for name, value in get(entry, "env", dict).items()}
            yield Launch(words, variables)


def _objects(text: str) -> Iterator[Any]:
    """Each whole object, however deep. The text may be only a part of a file."""
    text = _NOT_JSON.sub(r"\1", text)
    for opening in re.finditer(r"\{", text):
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode(text, opening.start())[0]
