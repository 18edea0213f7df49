"""Whether a command showed what it must, or why that cannot be told."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from textwrap import shorten
from typing import Literal

from reviews.evidence.terminal import without_codes
from reviews.execution.blame import hindrance
from reviews.execution.sandbox.box import Execution
from reviews.lab.engine.numbers import Unreadable, is_a_number, last_number, number_in
from reviews.lab.engine.protocol import Expectation
from reviews.lab.engine.screen import as_seen
from scoring.scorecard.wording import figure

_MOST_LISTED = 12
_OUR_SHELL = r"(?m)^(?:/bin/bash|environment): (?:eval: )?line \d+: "
# In fixtures that an editor made, these are the tool's own failures.
_ONLY_OF_AN_INSTALL = ("missing_tool", "missing_credential", "no_git_history")


@dataclass(frozen=True)
class CommandResult:
    """One run of a command, with the hosts that it asked for. If `lost`, it cannot count."""

    run: Execution
    stdout: bytes = b""
    hosts: tuple[str, ...] = ()
    lost: str | None = None

    @cached_property
    def text(self) -> str:
        return as_seen(self.stdout.decode(errors="replace"))

    @cached_property
    def number(self) -> Decimal | None:
        return number_in(self.text)

    @property
    def why_no_number(self) -> str | None:
        try:
            last_number(self.text)
        except Unreadable as unreadable:
            return unreadable.reason
        return None

    @property
    def seconds(self) -> Decimal:
        return Decimal(self.run.seconds)

    @property
    def megabytes(self) -> Decimal:
        return Decimal(self.run.peak_bytes) / 1024**2

    def hindered(self, *, installing: bool = False) -> str | None:
        """The reason why a failure of this run is not the tool's fault, if there is one."""
        if reason := self.lost or self.misspelt:
            return reason
        reason = hindrance("", self.run)
        return None if reason in _ONLY_OF_AN_INSTALL and not installing else reason

    @property
    def misspelt(self) -> str | None:
        """A slip in the command, which a pipe or a substitution may hide from the exit code."""
        if self.run.code == 127 or re.search(f"{_OUR_SHELL}.*: command not found", self.run.output):
            return "missing_tool"
        unreadable = re.search(f"{_OUR_SHELL}(syntax error|unexpected EOF)", self.run.output)
        return "bad_command" if unreadable else None


@dataclass(frozen=True)
class Judgement:
    outcome: Literal["hit", "partly", "miss"] | None = None
    reason: str | None = None
    observed: str | None = None


def judge(
    result: CommandResult,
    expect: Expectation,
    partly: Expectation | None = None,
    timed: CommandResult | None = None,
) -> Judgement:
    """Judge a command. If time or memory is expected, `timed` is a run of it without strace."""
    timed = timed or result
    if reason := result.lost or timed.lost:
        return Judgement(reason=reason)
    if timed.run.code != result.run.code:
        result = CommandResult(timed.run, timed.stdout, (*result.hosts, *timed.hosts))
    facts = list(_facts(result, timed, expect))
    # An expectation may ask for the code of a missing program, but no slip may hide behind another.
    if all(holds for holds, _ in facts) and (not result.misspelt or result.run.code == 127):
        return Judgement("hit", observed=_sentence(said for _, said in facts))
    if result.misspelt:
        return Judgement(reason=result.misspelt)
    # A tool that must be offline and asks for a host has missed, whatever stopped it then.
    went_online = expect.offline and result.hosts
    has_failed = result.run.code not in (0, expect.exit)
    if has_failed and not went_online and (reason := result.hindered()):
        return Judgement(reason=reason)
    failed = [said for holds, said in facts if holds is False]
    lesser = {holds for holds, _ in _facts(result, timed, partly)} if partly else {False}
    if not failed or (None in lesser and False not in lesser):  # All hangs on a missing number.
        refused = any(contact.answer == "blocked" for contact in result.run.contacts)
        return Judgement(reason="blocked_host" if refused else result.why_no_number)
    return Judgement("partly" if all(lesser) else "miss", observed=_sentence(failed))


def is_timed(*expectations: Expectation | None) -> bool:
    return any(each and (each.seconds_at_most or each.megabytes_at_most) for each in expectations)


def in_words(expect: Expectation) -> str:
    parts = [f"exits with {expect.exit}"]
    if expect.contains:
        parts.append(f"prints {_listed(expect.contains, 'and')}")
    if expect.lacks:
        parts.append(f"does not print {_listed(expect.lacks, 'or')}")
    if expect.equals is not None:
        parts.append(f"prints exactly {_quoted(expect.equals)}")
    if expect.at_least is not None:
        parts.append(f"ends in a number of at least {figure(expect.at_least)}")
    if expect.at_most is not None:
        parts.append(f"ends in a number of at most {figure(expect.at_most)}")
    if expect.seconds_at_most is not None:
        parts.append(f"takes at most {figure(expect.seconds_at_most)} s")
    if expect.megabytes_at_most is not None:
        parts.append(f"uses at most {figure(expect.megabytes_at_most)} MB")
    if expect.offline:
        parts.append("asks for no host")
    return _sentence(parts)


def proposed(code: int | None, stdout: str, claim: str) -> dict[str, object]:
    """An expectation for an editor to start from. A number in the claim is the one to reach."""
    expect: dict[str, object] = {}
    # What a command printed as it failed is nothing to expect.
    printed = "" if code else stdout
    lines = [line.strip() for line in printed.splitlines() if line.strip()]
    number = number_in(printed)
    promised = number_in(claim)
    is_a_count = len(lines) == 1 and promised is not None
    if number is not None and (is_a_count or is_a_number(lines[-1])):
        is_ceiling = re.search(r"(?i)\b(under|below|less than|fewer than|at most|within)\b", claim)
        expect["at_most" if is_ceiling else "at_least"] = number if promised is None else promised
    elif len(lines) == 1 and len(lines[0]) <= 200:
        expect["equals"] = lines[0]
    elif worded := [line for line in lines if re.search(r"\w{3}", line) and line.isprintable()]:
        expect["contains"] = [worded[0][:80].rstrip()]
    if re.search(r"(?i)offline|locally|no (network|telemetry)|never (sends|leaves)", claim):
        expect["offline"] = True
    return expect


def _facts(
    result: CommandResult, timed: CommandResult, expect: Expectation
) -> Iterator[tuple[bool | None, str]]:
    """Whether each part of an expectation holds, with what was seen. `None` cannot be told."""
    code = result.run.code
    if code != expect.exit or expect == Expectation(exit=expect.exit):
        yield code == expect.exit, f"exited with {code}"
    for texts, wanted in ((expect.contains, True), (expect.lacks, False)):
        if printed := [text for text in texts if text in result.text]:
            yield wanted, f"printed {_listed(printed, 'and')}"
        if absent := [text for text in texts if text not in printed]:
            yield not wanted, f"did not print {_listed(absent, 'or')}"
    if expect.equals is not None:
        is_equal = result.text.strip() == expect.equals.strip()
        printed_words = "printed just" if is_equal else "printed"
        yield is_equal, f"{printed_words} {_quoted(result.text[:1000])}"
    if expect.at_least is not None or expect.at_most is not None:
        if (number := result.number) is None:
            yield None, ""
        else:
            low = expect.at_least is not None and number < expect.at_least
            high = expect.at_most is not None and number > expect.at_most
            yield not (low or high), f"gave {figure(number)}"
    if expect.seconds_at_most:
        yield timed.seconds <= expect.seconds_at_most, f"took {figure(timed.seconds, 2)} s"
    if expect.megabytes_at_most:
        yield timed.megabytes <= expect.megabytes_at_most, f"used {figure(timed.megabytes, 0)} MB"
    if expect.offline:
        yield not result.hosts, f"asked for {', '.join(result.hosts[:3]) or 'no host'}"


def _quoted(text: str) -> str:
    plain = "".join(c if c.isprintable() else " " for c in without_codes(text))
    return f"“{shorten(plain, 100, placeholder='…')}”" if plain.strip() else "nothing"


def _listed(texts: Sequence[str], word: str) -> str:
    items = [_quoted(text) for text in texts[:_MOST_LISTED]]
    if len(texts) > _MOST_LISTED:
        items.append(f"{len(texts) - _MOST_LISTED} more")
    *first, last = items
    return f"{', '.join(first)} {word} {last}" if first else last


def _sentence(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"It {', '.join(first)}, and {last}" if first else f"It {last}"
