"""A published run beside its replay."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from reviews.lab.engine import machine
from reviews.lab.engine.report import Report
from scoring.scorecard.wording import count, figure

LIMITS = "A replay shows what this protocol gives here. It cannot show that the protocol is fair."


@dataclass
class Comparison:
    published: Report
    replayed: Report

    @cached_property
    def differences(self) -> list[tuple[str, str, str]]:
        return list(self.published.differences(self.replayed))

    def lines(self) -> Iterator[str]:
        yield f"Published on {machine.in_words(self.published.machine)}"
        yield f"Replayed on  {machine.in_words(self.replayed.machine)}"
        then, now = _figures(self.published), _figures(self.replayed)
        yield ""
        yield f"{'These fail nothing':32}{'published':>12}{'replayed':>12}"
        for name in then | now:
            old, new = (figure(side[name], 3) if name in side else "–" for side in (then, now))
            yield f"{name:32}{old:>12}{new:>12}"
        yield ""
        for label, before, after in self.differences:
            yield f"DIFFERS  {label}: {before} when published, and {after} now"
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
