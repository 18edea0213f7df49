"""Whether a command showed what it must, or why that cannot be told."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from textwrap import shorten
from typing import IO, Literal

from reviews.evidence.terminal import without_codes
from reviews.execution.sandbox.box import Execution
from reviews.lab.engine.numbers import Unreadable, last_number, number_in
from reviews.lab.engine.protocol import Expectation
from reviews.lab.engine.screen import as_seen
from reviews.lab.engine.terminal import Terminal
from reviews.lab.engine.watch.trace import Trace
from scoring.scorecard.wording import figure

NOT_FOUND = 127
_MOST_LISTED = 12


@dataclass(frozen=True)
class CommandResult:
    """One run of a command, with the hosts that it asked for. If `lost`, it cannot count."""

    run: Execution
    stdout: bytes = b""
    hosts: tuple[str, ...] = ()
    lost: str | None = None
    slip: str | None = None
    """A fault in the command itself, whatever its exit code."""
    hindrance: str | None = None
    """Why a failure of this run is not the tool's fault."""
    missing: frozenset[str] = frozenset()
    """The programs that it needed and did not find."""
    verified: "CommandResult | None" = None
    """The run of its `verify`, whose output is then the one that is judged."""
    no_server: str | None = None
    """Why its server never got ready, if that is the tool's doing. The command was not run."""
    returned: Sequence[bytes] = ()
    """All that its server told Rocky's own client."""
    trace: Trace = field(default_factory=Trace)
    terminal: Terminal = field(default_factory=Terminal)
    folder: IO[bytes] | None = None

    @cached_property
    def text(self) -> str:
        judged = self.verified or self
        return as_seen(judged.stdout.decode(errors="replace"))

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
    verified = result.verified
    if reason := result.lost or timed.lost:
        return Judgement(reason=reason)
    if verified and (reason := verified.lost or verified.slip):
        return Judgement(reason=reason)
    if timed.run.code != result.run.code:
        result = replace(timed, hosts=(*result.hosts, *timed.hosts), verified=verified)
    # An expectation may ask for the code of a missing program, but no slip may hide behind another.
    if result.slip and not result.run.code == expect.exit == NOT_FOUND:
        return Judgement(reason=result.slip)
    if no_server := result.no_server or timed.no_server:
        if result.hindrance:
            return Judgement(reason=result.hindrance)
        return Judgement("miss", observed=no_server)
    facts = list(_facts(result, timed, expect))
    if all(holds for holds, _ in facts):
        return Judgement("hit", observed=_sentence(said for _, said in facts))
    # A tool that must be offline and asks for a host has missed, whatever stopped it then.
    went_online = expect.offline and result.hosts
    if result.hindrance and not went_online:
        return Judgement(reason=result.hindrance)
    if verified and verified.hindrance and result.run.code == expect.exit:
        return Judgement(reason=verified.hindrance)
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


def _facts(
    result: CommandResult, timed: CommandResult, expect: Expectation
) -> Iterator[tuple[bool | None, str]]:
    """Whether each part of an expectation holds, with what was seen. `None` cannot be told."""
    code = result.run.code
    if code != expect.exit or expect == Expectation(exit=expect.exit):
        yield code == expect.exit, f"exited with {code}"
    if result.verified and not result.verified.run.passed:
        yield False, f"failed its verification, which exited with {result.verified.run.code}"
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
