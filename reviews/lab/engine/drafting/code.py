"""A README's examples in Python or JavaScript, as commands."""

import ast
import doctest
import re
import sys

from reviews.execution.reading.project import Project
from reviews.execution.reading.snippets import Snippet, as_run, has_markup
from reviews.lab.engine.drafting.sample_paths import SAMPLE_PATH, in_the_fixtures

MAX_SOURCES = 50

# These reach for the home folder, where reading a decoy would be held against the tool, or they
# wait for a person, or never end.
_CANNOT_BE_TRIED = re.compile(
    r"['\"]~|expanduser|homedir|\.home\(|\binput\(|\.(listen|serve\w*|run_forever|mainloop)\("
    r"|(app|mcp|server|uvicorn)\.(run|start)\(|StdioServerTransport|run_app\("
    r"|while True|setInterval|\b(document|window)\.\w|subprocess|child_process"
)
_USES_A_NETWORK = re.compile(
    r"\b(requests|httpx|aiohttp|urllib3|urlopen|http\.client|socket|subprocess|axios|undici|fetch)\b"
    r"""|['"](node:)?(https?|net|dns|child_process|got)['"]\)?;?$""",
    re.MULTILINE,
)
_MEANT_TO_FAIL = re.compile(r"(?i)(#|//)[^\n]*\b(throws?|raises?|fails?|\w*error)\b")
_SHOWS_AN_EXCEPTION = re.compile(r"(?m)^[\w.]*(Error|Exception)\b")
_AWAITS_AT_THE_TOP = re.compile(r"(?m)^(([^\s#].*)?\bawait |async (with|for) )")
_AN_ARGUMENT = re.compile(r"(?<!function )\b\w+\(([a-z]\w*)(?:,|\)(?! *\{))")
_IN_NODE = {"assert", "buffer", "crypto", "events", "fs", "os", "path", "stream", "url", "util"}
_COMPILE = "npx esbuild --loader=tsx --format=esm --log-level=error"


def command_for(project: Project, snippet: Snippet) -> str | None:
    """The command that runs a snippet, if it is whole and can be tried here."""
    code = source_of(snippet)
    is_whole = all(map(SAMPLE_PATH.match, snippet.placeholders))
    if not (code and is_whole and can_be_tried(project, code)):
        return None
    if not project.is_node:
        return _python(project, in_the_fixtures(code))
    if has_markup(code) or _has_an_undefined_argument(code):
        return None
    code = in_the_fixtures(code)
    if snippet.language == "tsx":
        return with_input(_COMPILE, code, then=" > example.mjs && node example.mjs")
    is_a_module = re.search(r"(?m)^\s*(import[ {]|export )", code)
    return with_input("node --input-type=module" if is_a_module else "node", code)


def _has_an_undefined_argument(code: str) -> bool:
    """Whether JavaScript passes on a variable that it names nowhere else."""
    bare = re.sub(r"""'[^'\n]*'|"[^"\n]*"|`[^`]*`|//.*""", "''", code)
    passed = set(_AN_ARGUMENT.findall(bare))
    names = passed - {"true", "false", "null", "undefined", "this"}
    return any(len(re.findall(rf"\b{name}\b", bare)) == 1 for name in names)


def _python(project: Project, code: str) -> str | None:
    if _AWAITS_AT_THE_TOP.search(code):  # Only a notebook can.
        return None
    run = with_input("python", code)
    named = re.findall(r"""['"](\w[\w-]*/[\w./-]+)['"]""", code)
    return f'(cd "$CHECKOUT" && {run}\n)' if any(map(project.exists, named)) else run


def source_of(snippet: Snippet) -> str:
    """A snippet as a program. A session prints what it shows, without its examples of errors."""
    text = as_run(snippet)
    if snippet.language != "pycon":
        return text
    lines = []
    for example in doctest.DocTestParser().get_examples(text):
        if example.exc_msg or _SHOWS_AN_EXCEPTION.search(example.want):
            continue
        match ast.parse(example.source).body:
            case [ast.Expr(value)] if example.want and not example.source.startswith("print"):
                lines.append(f"print({ast.unparse(value)})")
            case _:
                lines.append(example.source.rstrip())
    return "\n".join(lines)


def can_be_tried(project: Project, code: str) -> bool:
    without_comments = re.sub(r"(?m)(^|\s)(#|//).*", "", code)
    if _CANNOT_BE_TRIED.search(without_comments) or _MEANT_TO_FAIL.search(code):
        return False
    if "://" in without_comments and _may_fetch(project, without_comments):
        return False
    return not _other_packages(project, without_comments)


def _may_fetch(project: Project, code: str) -> bool:
    """Whether an address could be asked for. To many libraries it is only text."""
    package = project.package
    if not package or package.groups.get("dependencies") or len(project.sources) > MAX_SOURCES:
        return True
    texts = [code, project.text(package.path), *map(project.text, project.sources)]
    return any(map(_USES_A_NETWORK.search, texts))


def with_input(command: str, text: str, then: str = "") -> str:
    """A command with a text as its input."""
    end = "END"
    while end in text:
        end += "_"
    return f"{command} <<'{end}'{then}\n{text.rstrip()}\n{end}"


def _other_packages(project: Project, code: str) -> set[str]:
    """What the code imports that the install does not bring."""
    if project.is_node:
        names = re.findall(r"""(?:require\(|from |import )['"]((?:@[\w.-]+/)?[\w.:-]+)""", code)
        declared = project.package.groups.get("dependencies", ()) if project.package else ()
        at_hand = {*project.modules, *_IN_NODE, *declared}
        return {name for name in names if not name.startswith("node:")} - at_hand
    names = re.findall(r"(?m)^\s*(?:from|import) (\w+)", code)
    manifests = " ".join(project.text(each.path) for each in project.manifests)
    at_hand = {*project.modules, *sys.stdlib_module_names, *re.findall(r"\w+", manifests)}
    return set(names) - at_hand
