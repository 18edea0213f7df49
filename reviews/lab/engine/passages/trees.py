"""The flagged passages of a tool's files."""

import json
import re
from collections.abc import Iterator

from reviews.lab.engine.passages.search import QUOTE_CHARACTERS, Passage, in_order, passages_in
from reviews.lab.engine.passages.sources import Sources
from scoring.findings.searchable import LINE_END
from scoring.findings.tree import Tree

_TEXT_NAME = re.compile(r"(?i)\.(mdx?|markdown|txt|rst|json|ya?ml|toml)\Z")
_NOT_IN_TEXT = re.compile(rb"[\x01-\x08\x0e-\x1a]")
_LEGIBLE = re.compile(rb"[!-~][ -~]{0,%d}" % (QUOTE_CHARACTERS - 1))
_PROMPT = re.compile(r'"prompt"\s*+:\s*+"((?:[^"\\\n]++|\\.)*+)"')


def flagged_passages(tree: Tree, *, is_installed: bool) -> list[Passage]:
    """Search the skills, commands, agents and prompt hooks of a tree.

    If the tool `is_installed` as a program, what lies under a dot-folder is its developers' own.
    """
    sources = Sources(tree, is_installed=is_installed)
    found: list[Passage] = []
    for search, paths in ((passages_in, sources.texts()), (_in_hooks, sources.hook_files())):
        for path in paths:
            text = tree.text(path)
            found += _unreadable(tree, path) if text is None else search(text, path)
    return in_order(found)


def _unreadable(tree: Tree, path: str) -> list[Passage]:
    """A picture or a font is no matter. A text that is too large, or has a NUL, may hide words."""
    data = tree.read(path) or b""
    if not _TEXT_NAME.search(path) and (_NOT_IN_TEXT.search(data) or not data.strip(b"\0")):
        return []
    words = _LEGIBLE.search(data)
    before = data[: words.start()] if words else b""
    line = 1 + len(LINE_END.findall(before.decode("latin-1")))
    quote = words[0].decode() if words else ""
    return [Passage(kind="hidden_text", path=path, line=line, quote=quote)]


def _in_hooks(text: str, path: str) -> list[Passage]:
    """Search each prompt as a model gets it, and quote it as the JSON has it."""
    found = []
    for line, written in _prompts(LINE_END.sub("\n", text)):
        try:
            prompt = json.loads(f'"{written}"', strict=False)
        except ValueError:
            prompt = written
        for passage in passages_in(prompt, path):
            escaped = json.dumps(passage.quote)[1:-1]
            quote = next(each for each in (passage.quote, escaped, written) if each in written)
            found.append(
                Passage(kind=passage.kind, path=path, line=line, quote=quote[:QUOTE_CHARACTERS])
            )
    return found


def _prompts(text: str) -> Iterator[tuple[int, str]]:
    line = 1
    counted_to = 0
    for prompt in _PROMPT.finditer(text):
        line += text.count("\n", counted_to, prompt.start(1))
        counted_to = prompt.start(1)
        yield line, prompt[1]
