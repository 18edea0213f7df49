"""A published run beside its replay."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import cached_property

from reviews.lab.engine import machine
from reviews.lab.engine.numbers import number_in
from reviews.lab.engine.report import Report
from scoring.scorecard.wording import count, figure

LIMITS = "A replay shows what this protocol gives here. It cannot show that the protocol is fair."

_SHOWN = Context(prec=6)


@dataclass
class Comparison:
    published: Report
    replayed: Report

    @cached_property
    def differences(self) -> list[tuple[str, str, str]]:
        return [*self.published.differences(self.replayed), *self._misread_sides()]

    def lines(self) -> Iterator[str]:
        yield f"Published on {machine.in_words(self.published.machine)}"
        yield f"Replayed on  {machine.in_words(self.replayed.machine)}"
        then, now = _figures(self.published), _figures(self.replayed)
        yield ""
        yield f"{'These fail nothing':32}{'published':>12}{'replayed':>12}"
        for name in then | now:
            old, new = (_short(side[name]) if name in side else "–" for side in (then, now))
            yield f"{name:32}{old:>12}{new:>12}"
        yield ""
        older = ""
        if self.published.lab_version < self.replayed.lab_version:
            older = f" (published by version {self.published.lab_version} of the lab, an older one)"
        for label, before, after in self.differences:
            yield f"DIFFERS  {label}: {before} when published, and {after} now{older}"
        if not self.differences:
            steps, seen = self.published.steps, self.published.observations
            yield f"The same: {count(len(steps), 'outcome')} and {count(len(seen), 'observation')}."
            return
        were, are = (
            report.machine.get("packages", {}) for report in (self.published, self.replayed)
        )
        for name in sorted(were | are):
            was, is_now = were.get(name, "absent"), are.get(name, "absent")
            if was != is_now:
                yield f"changed  {name}: {was} when published, and {is_now} now"

    def _misread_sides(self) -> Iterator[tuple[str, str, str]]:
        """An A/B's numbers may vary from run to run, but version 1 of the lab misread some."""
        if self.published.lab_version > 1:
            return
        for step in self.published.steps:
            then, now = _side(self.published, step.role), _side(self.replayed, step.role)
            if then and now and then != now and _were_misread(then, now, step.output):
                yield step.label, f"misread as {_listed(then)}", _listed(now)


def _side(report: Report, role: str) -> list[Decimal]:
    """The A/B's numbers, if the role is `with` or `without`."""
    return [Decimal(each) for each in report.results.get("ab", {}).get(role, ())]


def _were_misread(published: list[Decimal], replayed: list[Decimal], transcript: str) -> bool:
    # The errors are in the transcript too, so the number may be on any of its lines.
    if published[0] not in map(number_in, transcript.splitlines()):
        return True
    # Only the first repeat has a transcript. Version 1 took the digits after a ninth decimal, or
    # those of an exponent, for the number, which gave one that is far too large.
    if any(len(figure(each).partition(".")[2]) > 9 for each in replayed):
        return True
    largest = max(abs(each) for each in (published[0], *replayed))
    return 0 < 1000 * largest < max(map(abs, published))


def _short(number: Decimal) -> str:
    return figure(number, 3) if abs(number) >= 1 else figure(_SHOWN.plus(number))


def _listed(numbers: list[Decimal]) -> str:
    return ", ".join(map(_short, numbers))


def _figures(report: Report) -> dict[str, Decimal]:
    timed, ab = report.timing, report.results.get("ab", {})
    minutes = report.results.get("install", {}).get("minutes")
    series = {
        "Install, minutes": [] if minutes is None else [minutes],
        "The tool, median seconds": timed.seconds if timed else (),
        "The baseline, median seconds": timed.baseline_seconds if timed else (),
        "A/B with the tool, median": ab.get("with", ()),
        "A/B without it, median": ab.get("without", ()),
    }
    return {name: statistics.median(map(Decimal, each)) for name, each in series.items() if each}
