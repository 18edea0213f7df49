"""The running sentences of a Markdown, reStructuredText or plain text file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt

from scoring.findings.normalise import collapse
from scoring.findings.searchable import LINE_END, Span
from scoring.formats.rst import UNDERLINE, blocks

# A longer paragraph is data, or a table in disguise.
MAX_PARAGRAPH_LENGTH = 5_000
OPTION = r"(?<![\w-])--?[a-zA-Z0-9][\w-]*"

# Inline markup is parsed later, a sentence at a time.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").enable("strikethrough")

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n.*?\n\1$", re.DOTALL | re.MULTILINE)
_RST_LINK = re.compile(
    r"(?::[\w:-]{1,30}:`~?|`(?=[^`]+`_))([^`<]+?)\s?(?:<[^`>]*>)?`_{0,2}|(?<=[^\W_])__?(?!\w)"
)
_NOT_RUNNING_HTML = re.compile(r"<(?:!--|(?:pre|script|style|table|code|summary)\b)", re.IGNORECASE)
_HTML_PARAGRAPH = re.compile(r"<(?:p|div)\b[^<>]*>((?:(?!</?(?:p|div|h\d)\b).)+)", re.DOTALL)
_INSIDE_TAGS = re.compile(r"(?:\s|<[^<>]*>)*+(.*[^\s>])(?:\s|<[^<>]*>)*+\Z", re.DOTALL)
_OPTION_ROW = re.compile(rf"[\s|]*([`*]*{OPTION}.*[^\s|])")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_SENTENCE_END = re.compile(
    r"""
      (?P<unbroken> ``.+?`` | `[^`]+` | \[[^\[\]]*\] | \b(?:e\.g|i\.e|vs|cf|Mr|Ms|Dr|[A-Z])\. )
    | [.!?]+ [)"'”’*_]* (?= \s+ [^\sa-z] )
    | [。！？]
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Sentence:
    """`span` is the sentence as written, and `plain` as read.

    `headings` are those that it stands under, less the document's title.
    """

    span: Span
    plain: str
    headings: tuple[str, ...]
    link_share: float
    opens_item: bool


def sentences(text: str, *, rst: bool = False) -> Iterator[Sentence]:
    """The sentences of paragraphs and list items, and the table rows that describe an option."""
    source = _FRONT_MATTER.sub(_blank, LINE_END.sub("\n", text).removeprefix("\ufeff"))
    if rst:
        source = _as_markdown(source.split("\n"))
    original = _Original(text)
    env: dict[str, Any] = {}
    for block in _blocks(source, env):
        for number, (start, end) in enumerate(_split(block.content, *block.range)):
            if span := original.span(block, start, end):
                markup = block.content[start:end]
                if block.is_row:
                    markup = ": ".join(filter(None, map(str.strip, _CELL_EDGE.split(markup))))
                plain, link_share = _read(_RST_LINK.sub(r"\1", markup) if rst else markup, env)
                opens_item = block.is_item and number == 0
                yield Sentence(span, plain, block.headings, link_share, opens_item)


@dataclass(frozen=True)
class _Block:
    """A paragraph: `range` of `content`, which begins on the zero-based `line`."""

    content: str
    range: tuple[int, int]
    line: int
    headings: tuple[str, ...]
    is_item: bool = False
    is_row: bool = False


class _Original:
    """Maps offsets in a block's content, which has no list or quote markers, to the file."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = LINE_END.split(text)
        self._starts = [0, *(found.end() for found in LINE_END.finditer(text))]

    def span(self, block: _Block, start: int, end: int) -> Span | None:
        first, last = self._place(block, start), self._place(block, end - 1)
        if first is None or last is None:
            return None
        start, first_line = first
        end, last_line = last
        return Span(start, end + 1, first_line, last_line, self._text[start : end + 1])

    def _place(self, block: _Block, offset: int) -> tuple[int, int] | None:
        """The offset and line of a character, found by the rest of its line."""
        row = block.line + block.content.count("\n", 0, offset)
        column = self._lines[row].rfind(block.content[offset:].partition("\n")[0].rstrip())
        return (self._starts[row] + column, row + 1) if column >= 0 else None


def _blocks(source: str, env: dict[str, Any]) -> Iterator[_Block]:
    tokens = _BLOCKS.parse(source, env)
    lines = source.split("\n")
    headings: dict[str, str] = {}
    for index, token in enumerate(tokens):
        if token.map is None or len(token.content) > MAX_PARAGRAPH_LENGTH:
            continue
        content = token.content
        opener = tokens[index - 1]
        above = tuple(filter(None, headings.values()))
        if token.type == "html_block" and not _NOT_RUNNING_HTML.search(content):
            for paragraph in _HTML_PARAGRAPH.finditer(content):
                if inside := _INSIDE_TAGS.match(content, *paragraph.span(1)):
                    yield _Block(content, inside.span(1), token.map[0], above)
        elif token.type == "tr_open" and len(line := lines[token.map[0]]) <= MAX_PARAGRAPH_LENGTH:
            if row := _OPTION_ROW.match(line):
                yield _Block(line, row.span(1), token.map[0], above, is_row=True)
        elif token.type == "inline" and opener.type == "heading_open":
            is_title = opener.tag == "h1" and not headings
            headings = {tag: title for tag, title in headings.items() if tag < opener.tag}
            headings[opener.tag] = "" if is_title else _read(content, env)[0]
        elif token.type == "inline" and opener.type == "paragraph_open":
            is_item = tokens[index - 2].type == "list_item_open"
            yield _Block(content, (0, len(content)), token.map[0], above, is_item)


def _split(content: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    stops = [at.end() for at in _SENTENCE_END.finditer(content, start, end) if not at["unbroken"]]
    for stop in [*stops, end]:
        part = content[start:stop]
        if part.strip():
            yield stop - len(part.lstrip()), start + len(part.rstrip())
        start = stop


def _read(markup: str, env: dict[str, Any]) -> tuple[str, float]:
    """Return the text that a reader sees, and the share of it that is links."""
    parts = []
    linked = depth = 0
    for token in _INLINE.parseInline(markup, env)[0].children or ():
        depth += {"link_open": 1, "link_close": -1}.get(token.type, 0)
        if token.type == "html_inline":
            depth += bool(re.match(r"<a\b", token.content)) - (token.content == "</a>")
        if token.type in {"text", "code_inline"}:
            parts.append(token.content)
            linked += len(token.content) if depth > 0 else 0
        elif token.type in {"softbreak", "hardbreak"} or token.content.startswith("<br"):
            parts.append(" ")
    plain = collapse("".join(parts).replace("**", ""))
    return plain, linked / max(len(plain), 1)


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _as_markdown(lines: list[str]) -> str:
    """The running text of reStructuredText, each line in its place."""
    for start, end, *_ in list(blocks(lines)):
        lines[start:end] = [""] * (end - start)
    for at, line in enumerate(lines):
        # Markdown knows the other two underlines itself.
        if at and UNDERLINE.fullmatch(line) and line[0] not in "=-":
            lines[at - 1 : at + 1] = f"### {lines[at - 1]}", ""
    return "\n".join(lines)
