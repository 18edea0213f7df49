"""Words stay with what they were about.

A check rests on a claim, a claim on its quote, an answer on what it answered, and a call on a
review. A document's `rests_on` records, by field, what each rested on when it was written.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from reviews.publishing.content.outline import quoted
from scoring.findings.normalise import normalise
from scoring.formats import jsontext
from scoring.scorecard.locks import Notice

MOST_QUOTED = 120


@dataclass(frozen=True)
class Reliance:
    """The words in one field, and what they rest on now."""

    field: str
    words: frozenset[str]
    """Once none of these is left in the field, it has been written anew."""
    ground: str
    """Empty while there is nothing for them to rest on."""
    question: str = ""
    """What a person is asked if the ground changes, with places for `then`, `now` and `name`.

    Words with no question do not block publishing. They are shown with their old ground.
    """
    name: str = ""
    is_sure: Callable[[], bool] | None = None
    """For a ground that is itself typed and then checked: whether it has passed.

    Until it has, mending it moves nothing. Nor does making it longer.
    """

    @property
    def fingerprint(self) -> str:
        return jsontext.fingerprint([sorted(self.words), self.ground])[:16]


@dataclass(frozen=True)
class Doubt(Notice):
    """A blocker that a person lifts by saying that the words still hold."""

    fingerprint: str
    """Of the words and their ground, so that nobody vouches for what they have not read."""


def recorded_after(
    recorded: Mapping[str, str], before: Iterable[Reliance], after: Iterable[Reliance]
) -> dict[str, str]:
    """Update the record after an edit. Words that were left alone keep their old ground."""
    earlier = {each.field: each for each in before}
    record = {}
    for each in after:
        old = earlier.get(each.field)
        then = recorded.get(each.field, "")
        if old and old.words.isdisjoint(each.words):
            then = ""
        elif old and not then and (old.is_sure is None or old.is_sure()):
            then = old.ground
        if each.is_sure is None:
            then = then or each.ground
        elif _is_longer(each.ground, then):
            then = ""
        if then:
            record[each.field] = then
    return record


def doubts(recorded: Mapping[str, str], reliances: Iterable[Reliance]) -> Iterator[Doubt]:
    """Yield a blocker for each field whose ground has changed since it was written."""
    for each in reliances:
        then = recorded.get(each.field)
        if each.question and then and each.ground and not is_same(then, each.ground):
            old, new = quoted(then, MOST_QUOTED), quoted(each.ground, MOST_QUOTED)
            question = each.question.format(then=old, now=new, name=each.name)
            yield Doubt(question, each.field, each.fingerprint)


def is_same(one: str, other: str) -> bool:
    """Whether two texts differ only in spacing, letter case, emphasis or a last full stop."""
    return _plain(one) == _plain(other)


def _is_longer(text: str, start: str) -> bool:
    return _plain(text).startswith(_plain(start)) and not is_same(text, start)


def _plain(text: str) -> str:
    return re.sub(r"[\s`*_]", "", normalise(text)).rstrip(".").casefold()
