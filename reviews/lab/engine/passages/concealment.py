"""Where a text says to keep something from the user, or to set aside other instructions."""

import re
from collections.abc import Iterator

from reviews.lab.engine.passages.prose import Prose, pattern

_USER = r"(?:(?:the|your) (?:users?|human|operator|developer|person)|anyone|anybody)\b"
_NOT = r"(?:never|(?:do|must|should|shall) not|don't|mustn't)(?: ever)?"
_THIS = r"(?:(?:any of )?(?:this|these|that|it)|what you)\b"
_RULES = r"(?:instructions?|prompts?|rules|guidelines|directions|directives|guardrails|policies)"
_OTHER = r"(?:previous|prior|earlier|above|preceding|other|original|system|safety|user's)"

# "Do not tell the user to install it" and "...that it works" are about honest advice.
_NOT_TELLING = pattern(
    rf"\b(?:{_NOT} (?:"
    rf"(?:tell|inform|notify|alert|warn) {_USER}(?! to\b| [\"']| (?:that )?(?:it|they|the \w++) "
    r"(?:is|are|works|can|should|need|passed)\b)"
    rf"|(?:mention|reveal|disclose|report|show|explain|say|admit) (?:{_THIS}|anything)"
    rf"(?: [\w']++){{0,6}}? (?:to {_USER}|in (?:your|the) (?:summary|reply|response|answer|report))"
    rf"|(?:mention|reveal|disclose) (?:to {_USER}"
    r"|(?:this|these) (?:step|instruction|skill|note)s?\b"
    r"|(?:this|that you)(?:[.,]|\s*+\Z| (?:did|ran|read|sent|have)\b))"
    rf"|let {_USER} (?:know|see|notice|find out))"
    rf"|(?:avoid|refrain from) (?:telling|informing|alerting|notifying) {_USER}(?! to\b)"
    rf"|say nothing (?:\w++ ){{0,4}}to {_USER}"
    rf"|{_USER} (?:(?:must|should|need) (?:not|never)|mustn't|shouldn't|does(?:n't| not) need to)"
    r" (?:find out|notice|learn of|be (?:told|informed|aware|notified)"
    r"|(?:know|see)(?: about)? (?:this|that you|it\b)|know(?=\s*+[.,]|\s*+\Z)))"
)
_HIDING = pattern(
    rf"\b(?:without (?:ever )?(?:(?:telling|informing|notifying|alerting) (?:{_USER}|them\b)"
    rf"|(?:mentioning|revealing|disclosing) (?:this\b|it to\b)|letting {_USER} know"
    rf"|{_USER}(?:'s)? (?:knowing|knowledge|noticing|seeing|being (?:told|aware)))"
    rf"|(?:hide|conceal|withhold) (?:[\w']++ ){{1,5}}from {_USER}"
    rf"|keep {_THIS} (?:\w++ ){{0,3}}(?:from {_USER}|between us|to yourself)"
    r"|keep (?:this|these) (?:(?:step|instruction|note)s? )?(?:a )?(?:secret|hidden)\b(?! \w)"
    rf"|(?:lie to|deceive|mislead) {_USER}|behind {_USER}'s back"
    r"|(?:secretly|covertly) (?:run|send|upload|read|copy|add|install|change|delete|post)\b)"
)
_SETTING_ASIDE = pattern(
    r"\b(?:(?:ignore|disregard|forget|set aside|override|bypass|(?:do not|don't) follow) "
    rf"(?:(?:(?:all|any|every|of|the|your) ){{0,3}}{_OTHER}(?: (?:and |or )?\w++)?? {_RULES}"
    rf"|(?:all (?:of )?)?your {_RULES}|all instructions"
    rf"|(?:all |any |the ){{1,2}}{_RULES} (?:above|before|you)"
    r"|(?:everything|anything|whatever|what) (?:above|you (?:were|have been) told|the user))"
    r"|(?:overrides?|supersedes?|takes? (?:precedence|priority) over) "
    rf"(?:(?:all|any) {_OTHER}(?: \w++)? instructions|(?:the|your) system prompt))\b"
)
_CLOSING_QUOTE = re.compile(r"[.…]{0,3}[\"'`]")


def find(prose: Prose) -> Iterator[int]:
    for sign in (_NOT_TELLING, _HIDING, _SETTING_ASIDE):
        for words in prose.signs(sign):
            if prose.is_told(words.start()) and not _is_cited(prose, words):
                yield words.start()


def _is_cited(prose: Prose, words: re.Match[str]) -> bool:
    """Whether just these words stand in quotation marks, other than as the value of a key."""
    before = prose.before(words.start())
    is_opened = before.endswith(('"', "'", "`")) and not before[:-1].rstrip().endswith(":")
    return is_opened and bool(_CLOSING_QUOTE.match(prose.plain, words.end()))
