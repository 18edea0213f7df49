"""Counts taken from a project's source, for the checklists.

Python is parsed. JavaScript and TypeScript are matched with patterns, which is rougher.
"""

import ast
import re
import warnings
from dataclasses import dataclass, field

from reviews.audits.engine.project import Project

MAX_FILES = 500

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_EXPORT = re.compile(
    r"^(?:export (?:default )?(?:async )?(?:function|class|const)"
    r"|(?:module\.)?exports\S* =|function|class) ",
    re.M,
)
_THROW = re.compile(r"throw new \w+\(\s*(\)?)")


@dataclass
class Survey:
    """One entry for each public definition or raised error: whether it has the quality."""

    described: list[bool] = field(default_factory=list)
    annotated: list[bool] = field(default_factory=list)
    explained: list[bool] = field(default_factory=list)


def survey(project: Project) -> Survey:
    found = Survey()
    for path in project.sources[:MAX_FILES]:
        text = project.text(path)
        (_python if path.endswith(".py") else _javascript)(text, found)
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


def _javascript(text: str, found: Survey) -> None:
    for definition in _EXPORT.finditer(text):
        above = text[max(0, definition.start() - 300) : definition.start()].rstrip()
        found.described.append(above.endswith("*/") or above.rpartition("\n")[2].startswith("//"))
    found.explained += [not empty for empty in _THROW.findall(text)]
