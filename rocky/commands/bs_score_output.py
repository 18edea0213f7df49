"""A findings report as JSON, Markdown or SARIF, in which what others wrote stays text."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from scoring.findings.evidence import Passage
from scoring.findings.matching import FIRST
from scoring.findings.normalise import normalise
from scoring.findings.report import Kept, Rejected, Report
from scoring.findings.weights import FindingType
from scoring.formats import jsontext

CAVEAT = "A verified quote shows that the text exists, not that the defect is real."

SARIF_RULES: Mapping[FindingType, tuple[str, str]] = {
    "breaking_bug": ("error", "A defect that stops the main use from working"),
    "security_issue": ("error", "A weakness that exposes data or control"),
    "missing_feature": ("warning", "Something promised that is not there"),
    "bug": ("warning", "Wrong behaviour short of a breakage"),
    "wrong_claim": ("warning", "A statement that the artifact contradicts"),
}

# Characters that steer a terminal, or reorder the text around them.
_CONTROL = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class SourceFile(NamedTuple):
    """Where a source was read from. In a manifest, its lines are not the file's."""

    path: str
    is_whole: bool


SourceFiles = Mapping[str, SourceFile]


def printable(text: str) -> str:
    """Spell control characters, other than the line feed, as JSON's escapes."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def as_json(value: Any) -> str:
    return printable(jsontext.dumps(value, indent=2))


def markdown(report: Report) -> str:
    return "\n".join(_markdown_lines(report))


def sarif(report: Report, files: SourceFiles) -> str:
    """SARIF 2.1.0, with a result for each kept finding and a notification for each rejected one."""
    rules = [
        {"id": type_, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for type_, (level, text) in SARIF_RULES.items()
    ]
    invocation = {
        "executionSuccessful": report.verdict != "not_valid",
        "toolExecutionNotifications": [_notification(entry) for entry in report.rejected],
    }
    summary = (
        "score",
        "band",
        "verdict",
        "depth",
        "weights_version",
        "matching_version",
        "input_sha256",
    )
    data = report.data()
    run = {
        "tool": {"driver": {"name": "bs-score", "rules": rules}},
        "invocations": [invocation],
        "results": [_result(kept, files) for kept in report.kept],
        "properties": {key: data[key] for key in summary},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return as_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


RENDERERS: Mapping[str, Callable[[Report, SourceFiles], str]] = {
    "json": lambda report, files: as_json(report.data()),
    "md": lambda report, files: markdown(report),
    "sarif": sarif,
}


def _markdown_lines(report: Report) -> Iterator[str]:
    if report.score is None:
        yield f"# No score ({report.band})\n\nEvery finding was rejected.\n"
    else:
        yield f"# Score: {report.score} ({report.band})\n\nHigher is worse. {CAVEAT}\n"
    yield f"- Verdict: {report.verdict}"
    yield f"- Target: {report.target_kind} {_code(report.target_ref or '')}".rstrip()
    unfinished = ". **Unfinished:** no code is shown as read" if report.depth.unfinished else ""
    yield f"- Depth: {report.depth.status.replace('_', ' ')}{unfinished}"
    if missing := report.depth.missing_files:
        yield f"- Listed as read, but not there: {', '.join(map(_code, missing))}"
    yield f"- Files affected: {len(report.files_affected)} of {report.tree_files}"
    yield f"- Weights version {report.weights.version}, input `{report.input_sha256}`"
    if report.kept:
        yield "\n## Kept\n"
    for kept in report.kept:
        finding = kept.finding
        passage = kept.evidence.passage
        moved = " (not at the stated lines)" if kept.evidence.status != "verified" else ""
        yield f"- **+{kept.points}** {finding.type} {_code(finding.id)}: {_code(finding.title)}"
        yield f"  - {_code(passage.locator)}{moved}: {_code(passage.span.text)}"
        yield f"  - Files affected: {len(kept.files)}"
    if report.deduped:
        yield "\n## Merged\n"
    for merged in report.deduped:
        yield f"- {_code(merged.finding.id)} has the same cause as {_code(merged.merged_into)}"
    if report.rejected:
        yield "\n## Rejected\n"
    for entry in report.rejected:
        yield f"- {_code(_name(entry))} {entry.rejection.reason}: {_code(entry.rejection.detail)}"
        yield f"  - Hint: {_code(entry.rejection.hint)}"


def _code(text: str) -> str:
    """A code span: the one place where a forge makes no link, mention or image of a text."""
    line = printable(" ".join(text.split()))
    if "`" not in line:
        return f"`{line}`" if line else ""
    fence = "`" * (1 + max(map(len, re.findall("`+", line))))
    return f"{fence} {line} {fence}"


def _name(entry: Rejected) -> str:
    return (entry.id or "").strip() or f"findings[{entry.index}]"


def _result(kept: Kept, files: SourceFiles) -> dict[str, Any]:
    finding = kept.finding
    identity = jsontext.sha256(f"{finding.type}\n{normalise(finding.quote, FIRST)}")
    return {
        "ruleId": finding.type,
        "level": SARIF_RULES[finding.type][0],
        "message": _message(finding.title),
        "locations": [_location(kept.evidence.passage, files)],
        "partialFingerprints": {"typeAndQuote/v1": identity},
        "properties": {"id": finding.id, "points": kept.points, "files_affected": len(kept.files)},
    }


def _location(passage: Passage, files: SourceFiles) -> dict[str, Any]:
    """Place a passage. GitHub refuses a result with no file, so a source names the one it is in."""
    span = passage.span
    path, is_whole = files[passage.name] if passage.is_source else (passage.name, True)
    region = {
        "startLine": span.first_line,
        "endLine": span.last_line,
        "snippet": {"text": span.text},
    }
    physical = {
        "artifactLocation": {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"},
        "region": region if is_whole else {"startLine": 1},
    }
    logical = {"logicalLocations": [{"name": passage.name, "kind": "resource"}]}
    return {"physicalLocation": physical, **(logical if passage.is_source else {})}


def _notification(entry: Rejected) -> dict[str, Any]:
    rejection = entry.rejection
    text = f"{_name(entry)} was rejected: {rejection.detail}. Hint: {rejection.hint}"
    return {"level": "warning", "message": _message(text)}


def _message(text: str) -> dict[str, str]:
    # In a SARIF message, square brackets make a link and braces a placeholder.
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
