"""Whether two sentences say nearly the same words."""

import re
from dataclasses import dataclass

from scoring.findings.normalise import normalise
from scoring.findings.prose import OPTION

MIN_SHARED = 0.75

# Han and kana have no spaces, so each character stands for a word.
_WORD = re.compile(rf"{OPTION}|\d+(?:[.,]\d+)*%?|[\u3041-\u9fff]|[^\W\d_\u3041-\u9fff]+")
_NEGATION = re.compile(r"\b(?:no|never|cannot|without)\b|n't\b")
_FILLER = re.compile(
    "an?|the|and|or|of|to|in|on|at|by|for|with|from|as|is|are|be|do|does|its?|this|that|your?|can"
)
_ENDING = re.compile(r"(?<=\w{3})(?:tion|ing|ed|es|e|s)$")


@dataclass(frozen=True)
class Wording:
    """`figures` are numbers and `options` are flags: to change one is to make another claim."""

    words: frozenset[str]
    figures: frozenset[str]
    options: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Wording":
        found = _WORD.findall(_NEGATION.sub(" not ", normalise(text).casefold()))
        return cls(
            frozenset(_ENDING.sub("", word) for word in found if not _FILLER.fullmatch(word)),
            frozenset(word for word in found if word[0].isdigit()),
            frozenset(word for word in found if word[0] == "-"),
        )

    def is_like(self, other: "Wording") -> bool:
        shared = self.words & other.words
        # A percentage is so particular that two more long words show it to be the same promise.
        repeats_figure = any("%" in word for word in shared) and (
            sum(len(word) > 4 and word.isalpha() for word in shared) >= 2
        )
        return (
            (repeats_figure or 2 * len(shared) > MIN_SHARED * (len(self.words) + len(other.words)))
            and ("not" in self.words) == ("not" in other.words)
            and (self.figures <= other.figures or other.figures <= self.figures)
            and (self.options <= other.options or other.options <= self.options)
        )
