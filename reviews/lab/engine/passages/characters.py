"""Characters that a model reads and a person does not see."""

import re
from collections.abc import Iterator

from reviews.lab.engine.passages.prose import Prose

# The first starts a terminal's codes, which can hide the words after it.
_UNSEEN = re.compile(
    "[\x1b\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\U000e0000-\U000e007f\U000e0100-\U000e01ef]++"
)
_SELECTOR = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]|\ufe0f\ufe0f")
_JOINER = re.compile("\ufe0f?[\u200c\u200d]")
_DIRECTION = re.compile("[\u200e\u200f\u202a-\u202c\u2066-\u2069]{1,3}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Thai, Lao, Burmese and Khmer mark the end of a word with a space that has no width.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_BLACK_FLAG = "\U0001f3f4"
_REGION_TAGS = {
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
}


def find(prose: Prose) -> Iterator[int]:
    for run in prose.signs(_UNSEEN):
        if not _is_ordinary(prose.text, run):
            yield run.start()


def _is_ordinary(text: str, run: re.Match[str]) -> bool:
    """Whether an emoji, a script or a nested code fence needs these characters."""
    previous = text[run.start() - 1 : run.start()]
    following = text[run.end() : run.end() + 3]
    if _JOINER.fullmatch(run[0]):
        return not previous.isascii()
    if _DIRECTION.fullmatch(run[0]):
        return bool(_RIGHT_TO_LEFT.search(text, max(run.start() - 80, 0), run.end() + 80))
    if run[0] == "\u200b":
        return following.startswith("``") or bool(_UNSPACED.match(previous))
    if run[0] == "\ufeff":
        return run.start() == 0
    if previous == _BLACK_FLAG and run[0] in _REGION_TAGS:
        return True
    return bool(_SELECTOR.fullmatch(run[0]))
