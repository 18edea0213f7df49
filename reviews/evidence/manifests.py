"""What a package's manifest declares. Each file is read alone, and none is executed."""

import ast
import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

T = TypeVar("T")

Ecosystem = Literal["python", "node", "cargo", "go"]

LIBRARY = "Topic :: Software Development :: Libraries"
CONSOLE = "Environment :: Console"

_NAME = re.compile(r"[\w@][\w./-]{0,213}")


@dataclass(frozen=True)
class Manifest:
    """`only` is set when the file itself says that it holds just a library, or just a program."""

    path: str
    ecosystem: Ecosystem
    name: str = ""
    executables: tuple[str, ...] = ()
    only: Literal["library", "program"] | None = None
    entries: tuple[str, ...] = ()
    scripts: Mapping[str, str] = field(default_factory=dict)
    extras: tuple[str, ...] = ()
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    private: bool = False

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path) or "."


def read_manifest(path: str, text: str) -> Manifest | None:
    """None for a file that cannot be parsed. Its package manager will say why."""
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError, configparser.Error):
        manifest = READERS[posixpath.basename(path)](text)
        # These names go into commands, so only what a package manager would accept is kept.
        return replace(
            manifest,
            path=path,
            name=manifest.name if _NAME.fullmatch(manifest.name) else "",
            executables=tuple(filter(_NAME.fullmatch, manifest.executables)),
        )
    return None


def _pyproject(text: str) -> Manifest:
    data = tomllib.loads(text)
    project = get(data, "project", dict) or get(get(data, "tool", dict), "poetry", dict)
    dynamic = get(project, "dynamic", list)
    entry_points = get(get(project, "entry-points", dict), "console_scripts", dict)
    scripts = (*get(project, "scripts", dict), *get(project, "gui-scripts", dict), *entry_points)
    classifiers = str(get(project, "classifiers", list))
    is_computed = "scripts" in dynamic or "entry-points" in dynamic
    declares_all = bool(project) and "build-system" in data and not is_computed
    return Manifest(
        "pyproject.toml",
        "python",
        name=get(project, "name", str),
        executables=scripts,
        only=_python_kind(scripts, classifiers, library=declares_all),
        extras=tuple(get(project, "optional-dependencies", dict)),
        groups={
            name: tuple(item for item in items if isinstance(item, str))
            for name, items in get(data, "dependency-groups", dict).items()
            if isinstance(items, list)
        },
    )


def _setup_cfg(text: str) -> Manifest:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    sections = {name: dict(parser[name]) for name in parser.sections()}
    return _setuptools(
        "setup.cfg",
        sections.get("metadata", {})
        | sections.get("options", {})
        | {
            "entry_points": sections.get("options.entry_points"),
            "extras_require": sections.get("options.extras_require"),
        },
        text,
    )


def _setup_py(text: str) -> Manifest:
    options: dict[str, Any] = {}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup"):
            for keyword in node.keywords:
                options[keyword.arg or ""] = None
                with suppress(ValueError, TypeError):
                    options[keyword.arg or ""] = ast.literal_eval(keyword.value)
    return _setuptools("setup.py", options, text)


def _setuptools(path: str, options: dict[str, Any], text: str) -> Manifest:
    listed = get(options, "entry_points", dict).get("console_scripts", "")
    scripts = tuple(
        re.findall(r"([\w.-]+)\s*=", " ".join(listed) if type(listed) is list else str(listed))
    )
    library = LIBRARY in text and "scripts" not in text
    return Manifest(
        path,
        "python",
        name=get(options, "name", str),
        executables=scripts,
        only=_python_kind(scripts, text, library=library),
        extras=tuple(map(str, get(options, "extras_require", dict))),
    )


def _python_kind(
    scripts: tuple[str, ...], classifiers: str, *, library: bool
) -> Literal["library", "program"] | None:
    if CONSOLE in classifiers:
        return "program" if scripts and LIBRARY not in classifiers else None
    return "library" if library and not scripts else None


def _package_json(text: str) -> Manifest:
    data = json.loads(text)
    name = get(data, "name", str)
    script = get(data, "bin", str)
    programs = {name.rpartition("/")[2]: script} if script else get(data, "bin", dict)
    scripts = {key: str(value) for key, value in get(data, "scripts", dict).items()}
    exported = isinstance(data, dict) and ("main" in data or "exports" in data)
    only: Literal["library", "program"] | None = None
    if programs and not exported:
        only = "program"
    elif exported and not programs and not data.get("private") and "start" not in scripts:
        only = "library"
    paths = [get(data, "main", str), *map(str, programs.values())]
    if isinstance(data, dict):
        paths += re.findall(r'"(\./[^"*]+\.[cm]?js)"', json.dumps(data.get("exports")))
    return Manifest(
        "package.json",
        "node",
        name=name,
        executables=tuple(programs),
        only=only,
        entries=tuple(filter(None, paths)),
        scripts=scripts,
        groups={
            key: tuple(get(data, key, dict))
            for key in ("dependencies", "devDependencies")
            if get(data, key, dict)
        },
        private=get(data, "private", bool),
    )


def _cargo(text: str) -> Manifest:
    data = tomllib.loads(text)
    programs = tuple(get(target, "name", str) for target in get(data, "bin", list))
    name = get(get(data, "package", dict), "name", str)
    return Manifest("Cargo.toml", "cargo", name=name, executables=programs)


def _go(text: str) -> Manifest:
    module = re.search(r'^module +"?([^\s"]+)', text, re.MULTILINE)
    return Manifest("go.mod", "go", name=module[1] if module else "")


def get(data: Any, key: str, kind: type[T]) -> T:
    """A value of the expected type, or an empty one: a manifest can hold anything."""
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, kind) else kind()


READERS: Mapping[str, Callable[[str], Manifest]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "package.json": _package_json,
    "Cargo.toml": _cargo,
    "go.mod": _go,
}
