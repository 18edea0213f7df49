"""JUnit XML, in the many dialects that test runners write."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from reviews.evidence.readers.numerals import read_number
from reviews.publishing.content.outline import join
from reviews.tool_reviews.content import ReviewContent, origins, paths
from reviews.tool_reviews.imports.base import (
    File,
    ImportFormat,
    Importing,
    Question,
    Reading,
    Record,
)
from scoring.exact import to_places
from scoring.formats import InputError

Outcome = Literal["passed", "failed", "errored", "skipped"]

# In order of precedence. Reruns and flaky attempts have other tags, and so change nothing.
_OUTCOMES: dict[str, Outcome] = {"error": "errored", "failure": "failed", "skipped": "skipped"}
# GoogleTest and CTest may say so in an attribute alone.
_STATUSES: dict[str, Outcome] = {
    "notrun": "skipped",
    "disabled": "skipped",
    "skipped": "skipped",
    "fail": "failed",
    "failed": "failed",
}
_CUT_OFF = (
    errors.XML_ERROR_NO_ELEMENTS,
    errors.XML_ERROR_UNCLOSED_TOKEN,
    errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
)


@dataclass(frozen=True, kw_only=True)
class Case(Record):
    name: str
    classname: str
    result: Outcome
    seconds: Decimal | None  # None too when the time could be read in two ways


@dataclass(frozen=True, kw_only=True)
class JUnitReading(Reading):
    format: Literal["junit"] = "junit"
    passed: int
    failed: int
    errored: int
    skipped: int
    cases: tuple[Case, ...]
    warnings: tuple[str, ...]

    uses = {"run": "One run", "check": "A claim’s check", "packet": "The packet result"}

    @property
    def summary(self) -> str:
        ran = f"{self.passed} passed, {self.failed} failed, {self.errored} errored"
        return f"{ran} and {self.skipped} skipped."

    def questions(self, importing: Importing) -> list[Question]:
        claims = {"": "Choose…"} | {claim.id: claim.text for claim in importing.draft.claims}
        return [Question("claim", "Claim", claims)] if importing.use == "check" else []

    def applied_to(self, content: ReviewContent, importing: Importing) -> ReviewContent:
        if importing.use == "check":
            claim = importing.choices.get("claim", "")
            return tests_as_check(content, self, claim, importing.source)
        record = tests_as_packet if importing.use == "packet" else tests_as_run
        return record(content, self, importing.source)


def read_junit(text: str, name: str) -> JUnitReading:
    root = _parse(text, name)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag not in ("testsuites", "testsuite"):
        raise InputError(
            f"{name}: this XML starts with <{root.tag[:50]}>, and JUnit's with <testsuites> or "
            "<testsuite>"
        )
    cases = tuple(map(_case, root.iter("testcase")))
    counts = Counter(case.result for case in cases)
    warnings = []
    if counts["skipped"] == len(cases):
        warnings.append("No test ran, so this report shows nothing passing.")
    if any(
        child.tag in ("error", "failure") for suite in root.iter("testsuite") for child in suite
    ):
        warnings.append("A suite failed outside any test case, which the counts do not show.")
    return JUnitReading(
        passed=counts["passed"],
        failed=counts["failed"],
        errored=counts["errored"],
        skipped=counts["skipped"],
        cases=cases,
        warnings=tuple(warnings),
    )


def _parse(text: str, name: str) -> Element:
    # The text is decoded already, and a file that was saved again declares the wrong encoding.
    text = re.sub(r"\A(\s*)<\?xml [^>\n]*\?>", lambda found: found[1].ljust(len(found[0])), text)
    try:
        return fromstring(text)
    except ParseError as error:
        line, column = error.position
        cause = errors.messages.get(error.code, "this is not well-formed XML")
        if cause in _CUT_OFF:
            cause = "the XML ends too soon; the file may be cut off"
        raise InputError(f"{name}: line {line}, column {column + 1}: {cause}") from None
    except DefusedXmlException:
        raise InputError(f"{name}: XML that declares entities is not read") from None


def _case(element: Element) -> Case:
    tags = {child.tag for child in element}
    stated = _STATUSES.get(element.get("status", "").lower(), "passed")
    return Case(
        name=element.get("name", ""),
        classname=element.get("classname", ""),
        result=next((outcome for tag, outcome in _OUTCOMES.items() if tag in tags), stated),
        seconds=_seconds(element.get("time", "").strip()),
    )


def _seconds(time: str) -> Decimal | None:
    try:
        return seconds if (seconds := read_number(time)) >= 0 else None
    except InputError:
        return None


def tests_as_check(
    content: ReviewContent, tests: JUnitReading, claim: str, source: str
) -> ReviewContent:
    if not paths.get(content, join("claims", claim or "?")):
        raise InputError("Choose the claim that these tests check.")
    ran = _ran(tests)
    check = {
        "kind": "accuracy",
        "outcome": "hit" if tests.passed == ran else "partly" if tests.passed else "miss",
        "observed": f"{tests.passed} of {ran} tests passed",
        "source": source,
    }
    checks = paths.checks_of(content, claim)
    if any(other.get("source") == source for other in checks):
        return content
    return paths.put(content, join("checks", claim), [*checks, check])


def tests_as_packet(content: ReviewContent, tests: JUnitReading, source: str) -> ReviewContent:
    score = to_places(Fraction(100 * tests.passed, _ran(tests)), 4)
    kept = [each for each in origins.split(content, "performance") if each.part != "packet"]
    packet = origins.Taken("packet", {"packet_score": score}, {"source": source})
    return origins.with_section(content, "performance", [packet, *kept])


def tests_as_run(content: ReviewContent, tests: JUnitReading, source: str) -> ReviewContent:
    runs = content.get("runs", [])
    if any(run.get("source") == source for run in runs):
        return content
    return content | {"runs": [*runs, {"passed": tests.passed == _ran(tests), "source": source}]}


def _ran(tests: JUnitReading) -> int:
    if not (ran := tests.passed + tests.failed + tests.errored):
        raise InputError("No test in this report ran, so it measures nothing.")
    return ran


def _read(file: File) -> JUnitReading | None:
    return read_junit(file.text, file.name) if file.opening == "<" else None


FORMAT = ImportFormat("junit", "JUnit XML", _read)
