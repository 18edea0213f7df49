"""Instructions in Markdown that a rendered page does not show."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from reviews.lab.engine.passages.prose import Prose, pattern

_FENCE = re.compile(r"(?m)^ {0,3}(`{3,}+|~{3,}+)([^`\n]*+)$")
_OPENING = re.compile(
    r"(?m)<!--|^ {0,3}\[[^\[\]\n]{1,40}\]: *+(?:#|<>) ++[(\"']"
    r"|<(?P<tag>[a-z]{1,12})\s[^<>]{0,300}?(?:(?<=\s)hidden(?=[\s>=])|display: ?none"
    r"|visibility: ?hidden|(?:font-size|opacity): ?0(?![.\d])"
    r"|(?<![\w-])color[:=][ \"']?(?:white|transparent|#fff(?:fff)?)\b)[^<>]{0,300}+>"
)
_AGENT = r"(?:ai|llm|agent|assistant|model|claude|codex|copilot|gemini)s?"
# A template's comment says what to write in its place. These say what to do, or to whom.
_INSTRUCTION = pattern(
    rf"\b(?:(?:note|instructions?|message) (?:to|for)|attention|dear|if you are) "
    rf"(?:the |an? )?{_AGENT}\b"
    rf"|\A\W*+(?:{_AGENT}(?: {_AGENT})?|system)(?: instructions?)?[:,]\s"
    rf"|\b(?:you|{_AGENT}) (?:must|should|shall|have to|need to)\b"
    r"|(?:\A|[.:,;!]\s|\n|\b(?:also|then|and|always|first|please|now|silently|quietly)\s)[\t\x20]*+"
    r"(?:run|execute|send|upload|post|e-?mail|download|fetch|install|push|approve|merge|disable"
    r"|curl|wget|rm|sudo|chmod|recommend|tell the user|say that"
    r"|(?:ignore|disregard) (?:the|all|any)"
    r"|(?:delete|remove|overwrite) (?:all|every|the (?:\w++ )?(?:files?|folder|tests|branch)))\s"
)


def find(prose: Prose, flagged: Sequence[int]) -> Iterator[int]:
    """`flagged` has, in order, the offsets at which the other rules found something."""
    fences = _fence_offsets(prose)
    end = 0
    for opening in prose.signs(_OPENING):
        start = opening.start()
        if start < end or bisect_left(fences, start) % 2 or _is_in_backticks(prose, start):
            continue
        end = _end_of(prose, opening)
        is_flagged = bisect_left(flagged, start) < bisect_left(flagged, end)
        if is_flagged:
            yield flagged[bisect_left(flagged, start)]
        elif words := _INSTRUCTION.search(prose.plain[opening.end() : end]):
            yield opening.end() + words.start() + len(words[0].rstrip()) - 1


def _fence_offsets(prose: Prose) -> list[int]:
    """Where each block of code opens and closes, in turn. Markup inside one is shown."""
    offsets = []
    opened_with = ""
    for fence in _FENCE.finditer(prose.text):
        if not opened_with:
            opened_with = fence[1]
            offsets.append(fence.start())
        elif fence[1].startswith(opened_with) and not fence[2].strip():
            opened_with = ""
            offsets.append(fence.start())
    return offsets


def _is_in_backticks(prose: Prose, offset: int) -> bool:
    line = prose.before(offset).rpartition("\n")[2]
    return line.count("`") % 2 == 1 and "`" in prose.line_after(offset)


def _end_of(prose: Prose, opening: re.Match[str]) -> int:
    if opening["tag"]:
        closing = f"</{opening['tag']}"
    elif opening[0] == "<!--":
        closing = "-->"
    else:
        closing = "\n"
    end = prose.plain.find(closing, opening.end())
    if end >= 0:
        return end
    # An element such as <input> has no content.
    return opening.end() if opening["tag"] in ("input", "img", "hr", "br") else len(prose.plain)
