"""From a SARIF log to a list of results."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar
from urllib.parse import unquote

from reviews.tool_reviews.content import ReviewContent
from reviews.tool_reviews.content.records import FINDING_TYPES
from reviews.tool_reviews.imports.base import ImportFormat, Importing, Question, Reading, from_json
from reviews.tool_reviews.imports.findings import NO_SNAPSHOT
from reviews.tool_reviews.imports.sarif import log
from reviews.tool_reviews.imports.sarif import results as scanned
from reviews.tool_reviews.imports.sarif.locate import locate_results, with_scan
from reviews.tool_reviews.imports.sarif.messages import spelled_out
from reviews.tool_reviews.imports.sarif.results import ScanResult
from scoring.formats import InputError
from scoring.scorecard.wording import count

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z][\w+.-]*:")
_MAX_BASES = 10

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class SarifReading(Reading):
    format: Literal["sarif"] = "sarif"
    tools: tuple[str, ...]
    results: tuple[ScanResult, ...]
    skipped: int
    warnings: tuple[str, ...]

    @property
    def summary(self) -> str:
        return (
            f"{count(len(self.results), 'result')} from {', '.join(self.tools)}, with "
            f"{self.skipped} left out as suppressed or passing. "
            "Any that may hold a secret arrive redacted."
        )

    def questions(self, importing: Importing) -> list[Question]:
        return [Question("type", "Count its results as", FINDING_TYPES, "bug")]

    def cautions(self, importing: Importing) -> list[str]:
        return [] if importing.draft.snapshot else [NO_SNAPSHOT]

    def applied_to(self, content: ReviewContent, importing: Importing) -> ReviewContent:
        results = locate_results(self.results, importing.tree) if importing.tree else self.results
        type_ = importing.choices.get("type") or "bug"
        return with_scan(content, results, self.tools, type_, importing.source, importing.tree)


def is_sarif(document: dict[str, Any]) -> bool:
    match document:
        case {"runs": [{"tool": _}, *_]} | {"runs": [] | None, "version": "2.1.0"}:
            return True
    return "sarif" in str(document.get("$schema", "")).lower()


def read_sarif(document: dict[str, Any], name: str) -> SarifReading:
    """Read a SARIF log. A result that may hold a secret loses its snippet and its message."""
    if not str(document.get("version", "2")).startswith("2"):
        raise InputError(f"{name}: version: only SARIF 2.1.0 is read")
    runs = log.Log.read(document, name=name).runs
    if not runs:
        raise InputError(f"{name}: this SARIF log has no runs, so nothing was scanned")
    stated = []
    for run in runs:
        stated += [(run, result) for result in run.results or ()]
    # A suppressed result is left out only afterwards, as it still shows where a secret is.
    screened = scanned.withhold_secrets([_result(run, result) for run, result in stated])
    kept = [
        replace(result, quote=None, quote_from=None) if result.secret else result
        for result, (_, original) in zip(screened, stated, strict=True)
        if original.stands
    ]
    failed = ", ".join(dict.fromkeys(_tool(run) for run in runs if run.failed))
    if failed and not kept:
        raise InputError(f"{name}: the scan by {failed} failed, so no results does not mean clean")
    return SarifReading(
        tools=tuple(dict.fromkeys(map(_tool, runs))),
        results=tuple(scanned.fingerprinted(kept)),
        skipped=len(stated) - len(kept),
        warnings=(f"The scan by {failed} failed, so results may be missing.",) if failed else (),
    )


def _tool(run: log.Scan) -> str:
    return run.tool.driver.name or "an unnamed tool"


def _result(run: log.Scan, result: log.Result) -> ScanResult:
    rule = _rule(run.tool, result)
    rule_id = result.rule_id or rule.id
    default = rule.default_configuration.level if rule.default_configuration else None
    message = _message(result.message or log.Message(), rule, run.tool) or rule_id
    places = (one.physical_location for one in result.locations if one.physical_location)
    place = next(places, None) or log.PhysicalLocation()
    region = place.region or log.Region()
    line = region.start_line if region.start_line > 0 else None
    snippet = region.snippet.text if region.snippet and region.snippet.text.strip() else None
    return ScanResult(
        tool=_tool(run),
        rule=rule_id,
        level=result.level or default or "warning",
        message=message,
        path=_path(run, place.artifact_location) if place.artifact_location else None,
        line=line,
        end_line=max(line, region.end_line) if line else None,
        column=region.start_column if region.start_column > 0 else None,
        quote=snippet,
        quote_from="snippet" if snippet else None,
        secret=scanned.is_about_secrets(_tool(run), [rule_id, message, *_labels(result, rule)]),
    )


def _rule(tool: log.Tool, result: log.Result) -> log.Rule:
    reference = result.rule or log.RuleReference()
    component = reference.tool_component
    owner = (component and _at(tool.extensions, component.index)) or tool.driver
    indexed = _at(owner.rules, max(result.rule_index, reference.index))
    rule_id = result.rule_id or reference.id
    # An id such as CA5350/md5 is a case of the rule CA5350.
    named = tool.rules.get(rule_id) or tool.rules.get(rule_id.rpartition("/")[0])
    if indexed and (indexed.id == rule_id or not (rule_id and named)):
        return indexed
    return named if rule_id and named else log.Rule(id=rule_id)


def _message(message: log.Message, rule: log.Rule, tool: log.Tool) -> str:
    stored = (
        rule.message_strings.get(message.id)
        or tool.driver.global_message_strings.get(message.id)
        or rule.short_description
    )
    template = message.text or message.markdown or (stored.text if stored else "")
    return spelled_out(template, message.arguments)


def _labels(result: log.Result, rule: log.Rule) -> Iterator[str]:
    yield rule.name
    if rule.short_description:
        yield rule.short_description.text
    for labels in filter(None, (rule.properties, result.properties)):
        yield f"{labels.tags} {labels.category} CWE-{labels.cwe}"
    for taxon in (*result.taxa, *(relationship.target for relationship in rule.relationships)):
        yield f"CWE-{taxon.id}"


def _path(run: log.Scan, location: log.ArtifactLocation) -> str | None:
    if not location.uri and (artifact := _at(run.artifacts, location.index)):
        location = artifact.location or location
    if not (uri := location.uri):
        return None
    # A relative base is a folder of the repository. An absolute one is the scanning machine's.
    for _ in range(_MAX_BASES):
        base = run.original_uri_base_ids.get(location.uri_base_id)
        if not base or _ABSOLUTE.match(uri) or _ABSOLUTE.match(base.uri):
            break
        uri = posixpath.join(base.uri, uri)
        location = base
    path = unquote(uri).replace("\\", "/").replace("\0", "\ufffd")
    path = re.sub(r"^file:(//(localhost(?=/))?)?(/(?=[A-Za-z]:))?", "", path, flags=re.IGNORECASE)
    path = posixpath.normpath(path)
    return None if path == "." else path


def _at(items: Sequence[T], index: int) -> T | None:
    return items[index] if 0 <= index < len(items) else None


FORMAT = ImportFormat(
    "sarif", "SARIF", from_json(is_sarif, read_sarif), tab="findings", secret=True
)
