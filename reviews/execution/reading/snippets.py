"""Examples in Python or JavaScript that use the project."""

import ast
import builtins
import doctest
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reviews.execution.planning.plan import MAX_COMMAND, Language, Substitution
from reviews.execution.reading.blocks import Block
from reviews.execution.reading.project import Project
from reviews.execution.samples import CALLBACKS

MAX_BLOCKS = 100

_PYTHON = {"", "python", "python3", "py", "pycon", "python-repl", "console"}
_JAVASCRIPT = {"", "js", "javascript", "mjs", "cjs", "node", "ts", "typescript", "jsx", "tsx"}
_TO_SUPPLY = r"(?:key|token|secret|password|url|id|path)"
_PLACEHOLDER = re.compile(
    rf"""(?i)(?<=["'])(?:<[\w -]*(?:your|{_TO_SUPPLY}\b|_)[\w -]*>|[\w./]*path/to[\w./]*"""
    rf"""|your[-_][\w -]+|your [\w ]*\b{_TO_SUPPLY}\b[\w ]*(?=["']))"""
)
_PYTHON_IMPORT = re.compile(r"^(?:>>> )?(?:from \S+ )?import [^(\n]+$", re.MULTILINE)
_MAKES_AN_OBJECT = re.compile(r"\w+ = [\w.]*[A-Z]\w*\(\)")
_IMPORT = re.compile(
    r"^(?:import\b(?P<imported>[^;'\"]{0,500}?)(?:from)? *['\"][^'\"\n]+['\"]"
    r"|(?:const|let|var) +(?P<required>[^=;]{1,500})= *require\([^)\n]+\)(?:\.\w+)*);?(?= *(?://|$))",
    re.MULTILINE,
)
_COMMENT = re.compile(r"/\*.*?\*/|(?<![:'\"])//[^\n]*", re.DOTALL)
_MARKUP = re.compile(r"(?:return|=>|[(=]|^)[\s(]{0,80}<(?:[A-Za-z][\w.]*[\s/>]|>)", re.MULTILINE)
_TYPES = re.compile(
    r"^(?:export )?(?:interface|type|enum) \w|\w\??: (?:string|number|boolean)\b|[{,] type \w"
    r"|^import type |(?:const|let) \w+: | as (?:const|[A-Z]\w*[;)])|\w<[A-Z]\w*>\(",
    re.MULTILINE,
)
_COMPONENT = re.compile(
    r"^(?:export )?(?:default )?(?:function ([A-Z]\w*)\(\)|const ([A-Z]\w*) = \(\))", re.M
)
_CALLBACK = re.compile(rf"\w\((?:[^()\n]*, *)?({CALLBACKS})[,)](?! *(?:=>|\{{))")
_DECLARES = re.compile(r"(export|type |interface |function|async function|class|[})\]]|\s|$)")
_IMPORT_KEYWORDS = {"import", "from", "as", "const", "let", "var", "require"}
_IN_EVERY_SCRIPT = {"console", "process", "module", "exports", "require", "globalThis"}


@dataclass(frozen=True)
class Snippet:
    """`placeholders` holds what the reader must supply, including names that are never defined.

    One that `only_imports` may also make an empty object. One that `only_defines` calls nothing
    that it defines.
    """

    block: Block
    language: Language
    placeholders: tuple[str, ...]
    only_imports: bool
    only_defines: bool = False
    changes: tuple[Substitution, ...] = ()

    @property
    def is_part_of_more(self) -> bool:
        """Whether it needs a compiler, or imports that it leaves out."""
        return self.language == "tsx" or any(change.kind == "imports" for change in self.changes)


def snippets(project: Project) -> Iterator[Snippet]:
    if not project.modules:
        return
    read, imports = (_javascript, _IMPORT) if project.is_node else (_python, _PYTHON_IMPORT)
    modules = "|".join(map(re.escape, project.modules))
    pages = (project.readme, project.introduction)
    examples = [
        block
        for block in project.blocks
        if not block.inline and block.path in pages and len(block.text) <= MAX_COMMAND // 2
    ][:MAX_BLOCKS]
    whole = {block: read(block, block.text, modules) for block in examples}
    # An example that leaves out its imports gets those of another, or the package's plainest.
    leads = []
    for complete in filter(None, whole.values()):
        lines = [found[0].removeprefix(">>> ") for found in imports.finditer(as_run(complete))]
        leads.append("\n".join(lines))
    if (name := project.modules[0]).isidentifier():
        leads.append(f"import {name} from '{name}'" if project.is_node else f"import {name}")
    bindings = [(lead, _names(lead)) for lead in leads]
    for block, snippet in whole.items():
        used = set(re.findall(r"(?<![\w.])(\w+)[.(]", block.text))
        lead = next((text for text, names in bindings if names & used), "")
        if snippet:
            yield snippet
        elif block.language and lead:
            if block.text.lstrip().startswith(">>> "):
                lead = re.sub(r"(?m)^", ">>> ", lead)
            if snippet := read(block, f"{lead}\n{block.text}", modules):
                changes = (Substitution(kind="imports", new=lead), *snippet.changes)
                yield replace(snippet, changes=changes)


def component(code: str) -> str | None:
    """The last component that needs no properties, which is the one that an app would show."""
    names = ["".join(found) for found in _COMPONENT.findall(code)]
    return names[-1] if names and _MARKUP.search(code) else None


def has_markup(code: str) -> bool:
    return bool(_MARKUP.search(code))


def as_run(snippet: Snippet) -> str:
    """A snippet's text with its changes."""
    text = snippet.block.text.strip()
    for change in snippet.changes:
        text = change.applied_to(text)
    return text


def _python(block: Block, text: str, modules: str) -> Snippet | None:
    if block.language not in _PYTHON or not re.search(rf"(import|from) ({modules})\b", text):
        return None
    is_session = bool(re.search(r"^\s*>>> ", text, re.MULTILINE))
    try:
        examples = doctest.DocTestParser().get_examples(text) if is_session else []
        source = "".join(example.source for example in examples) or text
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(source).body
            scope = symtable.symtable(source, block.path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    undefined = []
    for symbol in scope.get_symbols():
        is_bound = symbol.is_assigned() or symbol.is_imported() or "import *" in source
        if not is_bound and not hasattr(builtins, symbol.get_name()):
            undefined.append(symbol.get_name())
    work = [node for node in body if not isinstance(node, ast.Import | ast.ImportFrom)]
    work = [node for node in work if not _MAKES_AN_OBJECT.fullmatch(ast.unparse(node))]
    definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    return Snippet(
        block,
        "pycon" if is_session else "python",
        (*_PLACEHOLDER.findall(source), *undefined),
        only_imports=not work,
        only_defines=all(isinstance(node, definition) for node in work),
    )


def _javascript(block: Block, text: str, modules: str) -> Snippet | None:
    loads = rf"""(require\(|from |import\(? ?)['"]({modules})(/[^'"]*)?['"]"""
    if block.language not in _JAVASCRIPT or not re.search(loads, text):
        return None
    code = _COMMENT.sub("", text)
    work = re.sub(r"(?m)^(const|let|var) \w+ = new [\w.]+\(\);?", "", _IMPORT.sub("", code))
    used = dict.fromkeys(re.findall(r"^([a-z]\w*)\.", work, re.MULTILINE))
    undefined = []
    for name in used:
        if name not in _IN_EVERY_SCRIPT and not re.search(rf"(?<![\w.]){name}\b(?!\.)", code):
            undefined.append(name)
    undefined += [name for name in _CALLBACK.findall(work) if code.count(name) == 1]
    return Snippet(
        block,
        "tsx" if _MARKUP.search(work) or _TYPES.search(code) else "javascript",
        (*_PLACEHOLDER.findall(code), *undefined),
        only_imports=not work.strip(),
        only_defines=all(map(_DECLARES.match, work.splitlines())) and not component(work),
        changes=tuple(_other_ways_to_import(text)),
    )


def _other_ways_to_import(text: str) -> Iterator[Substitution]:
    """The imports that bind a name again, load a module in the other style, or name a URL."""
    bound: set[str] = set()
    styles: dict[str, str | None] = {}
    for found in _IMPORT.finditer(text):
        module = re.findall(r"""['"]([^'"]+)""", found[0])[:1]
        style = styles.setdefault("".join(module), found.lastgroup)
        if "://" in found[0] or style != found.lastgroup or _names(found[0]) & bound:
            yield Substitution(kind="alternative", old=found[0], new="")
        else:
            bound |= _names(found[0])


def _names(imports: str) -> set[str]:
    """The names that some import statements bind, in either language."""
    bare = re.sub(r"""from [\w.]+ |['"][^'"]*['"].*|\w+ as |\w+: """, "", imports)
    return set(re.findall(r"[\w$]+", bare)) - _IMPORT_KEYWORDS
