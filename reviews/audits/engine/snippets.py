"""README examples in Python or JavaScript that use the project."""

import ast
import builtins
import doctest
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from reviews.audits.engine.blocks import Block
from reviews.audits.engine.plan import MAX_COMMAND, Language
from reviews.audits.engine.project import Project

_PYTHON = {"", "python", "python3", "py", "pycon", "python-repl", "console"}
_JAVASCRIPT = {"", "js", "javascript", "mjs", "cjs", "node"}
_PLACEHOLDER = re.compile(r"""(?<=["'])(?:<[\w -]+>|[\w./]*path/to[\w./]*|(?i:your[-_ ][\w -]+))""")


@dataclass(frozen=True)
class Snippet:
    """`placeholders` holds what the reader must supply, including names that are never defined."""

    block: Block
    language: Language
    placeholders: tuple[str, ...]
    only_imports: bool


def snippets(project: Project) -> Iterator[Snippet]:
    if project.package is None:
        return
    read = _javascript if project.is_node else _python
    modules = "|".join(map(re.escape, project.modules))
    for block in project.blocks:
        is_example = not block.inline and block.path == project.readme
        if is_example and len(block.text) <= MAX_COMMAND and (snippet := read(block, modules)):
            yield snippet


def _python(block: Block, modules: str) -> Snippet | None:
    if block.language not in _PYTHON or not re.search(rf"(import|from) ({modules})\b", block.text):
        return None
    is_session = bool(re.search(r"^\s*>>> ", block.text, re.MULTILINE))
    try:
        examples = doctest.DocTestParser().get_examples(block.text) if is_session else []
        source = "".join(example.source for example in examples) or block.text
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(source).body
            scope = symtable.symtable(source, block.path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    undefined = [
        symbol.get_name()
        for symbol in scope.get_symbols()
        if not (symbol.is_assigned() or symbol.is_imported() or "import *" in source)
        and not hasattr(builtins, symbol.get_name())
    ]
    return Snippet(
        block,
        "pycon" if is_session else "python",
        (*_PLACEHOLDER.findall(source), *undefined),
        only_imports=all(isinstance(node, ast.Import | ast.ImportFrom) for node in body),
    )


def _javascript(block: Block, modules: str) -> Snippet | None:
    loads = re.compile(rf"""(require\(|from |import )['"]({modules})(/[^'"]*)?['"]\)?;?""")
    if block.language not in _JAVASCRIPT or not loads.search(block.text):
        return None
    lines = [line.partition("//")[0].strip() for line in block.text.splitlines()]
    only_imports = all(
        (found := loads.search(line)) and found.end() == len(line) for line in lines if line
    )
    return Snippet(block, "javascript", tuple(_PLACEHOLDER.findall(block.text)), only_imports)
