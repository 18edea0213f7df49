"""The code examples of a README or contributing guide, in Markdown or reStructuredText."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from scoring.formats import rst

_FOR_CONTRIBUTORS = re.compile(
    r"develop(?!er)|contribut|hacking|\btest(s|ing)?\b|\bbuild(ing)?\b|^docs?/(.*/)?dev|^\.github/workflows/"
)


@dataclass(frozen=True)
class Block:
    """A code block, or a span of code within a sentence. `line` is where its text starts."""

    path: str
    line: int
    language: str
    text: str
    headings: tuple[str, ...]
    inline: bool = False

    @property
    def section(self) -> tuple[str, ...]:
        return (self.path, *self.headings)

    @property
    def for_contributors(self) -> bool:
        return any(_FOR_CONTRIBUTORS.search(title.lower()) for title in self.section)


def blocks(path: str, text: str) -> list[Block]:
    return list(_restructured(path, text) if path.endswith(".rst") else _markdown(path, text))


def _markdown(path: str, text: str) -> Iterator[Block]:
    trail: dict[int, str] = {}
    tokens = MarkdownIt().parse(text)
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 1
        if token.type == "heading_open":
            level = int(token.tag[1])
            trail = {above: title for above, title in trail.items() if above < level}
            if line > 3 or level > 1:  # The title names the project, not a section.
                trail[level] = tokens[index + 1].content
        headings = tuple(trail.values())
        if token.type == "fence":
            language = re.split(r"[\s,{]", token.info.strip().lower())[0]
            yield Block(path, line + 1, language, token.content, headings)
        elif token.type == "code_block":
            yield Block(path, line, "", token.content, headings)
        for child in token.children or ():
            if child.type == "code_inline":
                yield Block(path, line, "", child.content, headings, inline=True)
            elif child.type in ("softbreak", "hardbreak"):
                line += 1


def _restructured(path: str, text: str) -> Iterator[Block]:
    lines = re.sub(r"\.\. (testcode|doctest)::.*", ".. code-block:: python", text).split("\n")
    headings: tuple[str, ...] = ()
    code = {each.code: each for each in rst.blocks(lines) if each.code not in (None, each.end)}
    end = 0
    for at, line in enumerate(lines):
        if block := code.get(at):
            end = block.end
            body = textwrap.dedent("\n".join(lines[at : block.end]))
            yield Block(path, at + 1, block.language.lower(), body, headings)
        elif at >= end:
            if at > 3 and rst.UNDERLINE.fullmatch(line) and lines[at - 1].strip():
                headings = (lines[at - 1].strip(),)
            for span in re.findall(r"``([^`]+)``", line):
                yield Block(path, at + 1, "", span, headings, inline=True)
