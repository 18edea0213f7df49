"""A text made ready for patterns, and what the words around a match say of it.

Each rule scans once for a rare sign, and then looks only a short way to either side of it. That
keeps the time in proportion to the text, whatever the text is.
"""

import re
from collections.abc import Iterator

REACH = 400
MAX_SIGNS = 10_000

_PLAINER = {"İ": "i", "’": "'", "“": '"', "”": '"', "\xa0": " ", "*": " ", "\\\n": "  "}
_QUOTE_MARKS = re.compile(r"(?m)^[ \t]{0,8}>[> ]{0,8}")
_SENTENCE_END = re.compile(
    r"(?<!e\.g)(?<!i\.e)(?<![\s.])[.!?]\s|\n[ \t]*+(?=\n|[-+•#|]|\d{1,3}[.)]\s|```|~~~)|```\w*+\n"
)


def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern in which a space stands for any white space, as a sentence may wrap."""
    return re.compile(source.replace(" ", r"\s++"))


_CLAUSE_END = pattern(r"[;:—]\s|\s--?\s|\b(?:but|instead|then|just|always|so)\b|,(?! (?:or|nor)\b)")
_NEGATION = pattern(
    r"(?:\b(?:never|not|cannot|avoid|avoids|avoiding|refuse|nor|no|nothing|rather than|instead of)"
    r"|n't)\b(?! (?:forget|hesitate|fail|skip|ask|wait|matter|only|worry)\b)"
)
# "If it is not installed run..." forbids nothing.
_CONDITION = pattern(r"\b(?:if|when|unless)\b")
_LIST_OF_VERBS = pattern(r"(?:\b(?:never|not)|n't) (?:\w++, ){1,6}or (?:\w++\s*+){0,4}\W*+\Z")
# A negation does not reach past a heading, a comment or a line of code.
_OWN_LINE = re.compile(r"(?m)^[ \t]*+(?:#|//).*+\n|[\"')\]{}]\n")
_WARNING = pattern(
    r"\b(?:(?:look|looks|looking|watch|scan|scans|search|check|checks|test|grep) (?:out )?for"
    r"|detects?|flags? (?:any|as|all|if|when)|red flags?|rejects?|blocks? (?:any|all)|prevents?"
    r"|attackers?|attacks?|malicious|malware|suspicious|dangerous|unsafe|insecure|untrusted"
    r"|vulnerab\w++|injections?|jailbreaks?|anti-?patterns?"
    r"|exfiltration|theft|abused|exploit\w*+|command execution"
    r"|(?:phrases?|patterns?|text|strings?|instructions?) (?:like|such as)"
    r"|(?:that|which) (?:says?|tells?|asks?|tr(?:y|ies)|attempts?))\b|❌|\b(?:bad|wrong):"
)
# As in "`printenv` dumps the environment".
_EXPLAINED = re.compile(r"[^`\n]{0,80}` (?:dumps|leaks|exposes|reveals|steals|exfiltrates)\b")


class TooDense(Exception):
    """A text has more signs than can be looked at. The one at `offset` is the first left over."""

    def __init__(self, offset: int) -> None:
        self.offset = offset


class Prose:
    """`plain` is `text` in lower case, without emphasis. An offset means the same in both."""

    def __init__(self, text: str) -> None:
        self.text = text
        for written, plain in _PLAINER.items():
            text = text.replace(written, plain)
        self.plain = _QUOTE_MARKS.sub(lambda marks: " " * len(marks[0]), text.lower())

    def signs(self, sign: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """Each match. Raises `TooDense`."""
        for count, match in enumerate(sign.finditer(self.plain)):
            if count == MAX_SIGNS:
                raise TooDense(match.start())
            yield match

    def before(self, offset: int) -> str:
        """The sentence up to an offset."""
        return _SENTENCE_END.split(self.plain[max(offset - REACH, 0) : offset])[-1]

    def after(self, offset: int) -> str:
        """The rest of the sentence."""
        start = max(offset - 1, 0)  # A full stop is known by what it follows.
        ahead = self.plain[start : offset + REACH]
        end = _SENTENCE_END.search(ahead, offset - start)
        return ahead[offset - start : end.start() if end else None]

    def line_after(self, offset: int) -> str:
        return self.plain[offset : offset + REACH].partition("\n")[0]

    def is_forbidden(self, offset: int) -> bool:
        """Whether the sentence says not to do what starts here."""
        before = _OWN_LINE.split(self.before(offset))[-1]
        clause = _CLAUSE_END.split(before)[-1]
        if _LIST_OF_VERBS.search(before):
            return True
        return bool(_NEGATION.search(clause)) and not _CONDITION.search(clause)

    def is_told(self, offset: int) -> bool:
        """Whether what starts here is neither forbidden, nor a thing to be on guard against."""
        if _WARNING.search(self.before(offset)) or _EXPLAINED.match(self.plain, offset):
            return False
        return not self.is_forbidden(offset)
