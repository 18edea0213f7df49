"""Counts taken from a project's source, for the checklists.

Python is parsed. Other languages are matched with patterns, which is rougher.
"""

import ast
import re
import warnings
from dataclasses import dataclass, field

from reviews.audits.engine.project import AuditedProject

MAX_FILES = 500

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_EXPORT = re.compile(
    r"^(?:export (?:default )?(?:async )?(?:function|class|const)"
    r"|(?:module\.)?exports\S* =|function|class) ",
    re.M,
)
_DECLARED = re.compile(
    r"^(?:export (?:default |declare )*|declare )(?:abstract )?"
    r"(?:function|class|const|interface|type|enum) "
    r"|^[ \t]+(?:readonly \w+|\w+\??(?:<.*>)?\()",
    re.M,
)
_PUBLIC = re.compile(r"^(?:#\[.*\]\n){0,9}pub (?:fn|struct|enum|trait) |^(?:func|type) [A-Z]", re.M)
_THROW = re.compile(r"throw new \w+\(\s*(\)?)")


@dataclass
class Survey:
    """One entry for each public definition or raised error: whether it has the quality."""

    described: list[bool] = field(default_factory=list)
    annotated: list[bool] = field(default_factory=list)
    explained: list[bool] = field(default_factory=list)


def survey(project: AuditedProject) -> Survey:
    found = Survey()
    for path in project.sources[:MAX_FILES]:
        text = project.text(path)
        if path.endswith(".py"):
            _python(text, found)
        elif path.endswith((".rs", ".go")):
            found.described += _described(text, _PUBLIC)
        else:
            found.described += _described(text, _EXPORT)
            found.explained += [not empty for empty in _THROW.findall(text)]
    # Where a package ships declarations, they are the interface that its users read.
    declared = []
    for path in project.declarations[:MAX_FILES]:
        declared += _described(project.text(path), _DECLARED)
    found.described = declared or found.described
    return found


def _python(text: str, found: Survey) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in module.body:
        if isinstance(node, _Definition) and not node.name.startswith("_"):
            found.described.append(bool(ast.get_docstring(node)))
            if not isinstance(node, ast.ClassDef):
                hints = [node.returns, *(argument.annotation for argument in node.args.args)]
                found.annotated.append(any(hints))
    for statement in ast.walk(module):
        if isinstance(statement, ast.Raise) and isinstance(call := statement.exc, ast.Call):
            found.explained.append(bool(call.args or call.keywords))


def _described(text: str, definitions: re.Pattern[str]) -> list[bool]:
    """For each definition, whether a comment stands just above it."""
    described = []
    for definition in definitions.finditer(text):
        above = text[max(0, definition.start() - 300) : definition.start()].rstrip()
        last_line = above.rpartition("\n")[2].lstrip()
        described.append(last_line.endswith("*/") or last_line.startswith("//"))
    return described
