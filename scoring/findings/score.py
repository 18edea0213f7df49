"""The whole method: read the findings, verify them, merge them, and measure their reach."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from scoring.findings.depth import measure_depth
from scoring.findings.evidence import Evidence, Rejection
from scoring.findings.merging import Defect, charge
from scoring.findings.payload import Finding, Payload, read_payload
from scoring.findings.report import Gate, Kept, Merged, Rejected, Report
from scoring.findings.sweep import Sweep, sweep
from scoring.findings.tree import Tree
from scoring.findings.verify import Artifact, Citation
from scoring.findings.weights import TargetKind, packaged_weights


class _Verified(NamedTuple):
    position: int
    finding: Finding
    evidence: Evidence


def score_findings(
    data: Any,
    tree: Tree,
    sources: Mapping[str, str] | None = None,
    *,
    name: str = "findings",
    strict_lines: bool = False,
    gate: Gate | None = None,
    exclude: Collection[str] = (),
) -> Report:
    """Score a findings file, given as parsed JSON.

    Raises `InputError`, which calls the file `name`, if it is unusable as a whole. The paths in
    `exclude` add nothing to any finding's reach: pass the findings file, if it is in the tree.
    """
    payload = read_payload(data, name=name)
    envelope = payload.envelope
    findings = {i: item for i, item in enumerate(payload.findings) if isinstance(item, Finding)}
    citations = [Citation(finding.path, finding.quote) for finding in findings.values()]

    artifact = Artifact(tree, sources or {})
    outcomes = artifact.check(citations, strict_lines=strict_lines)
    swept = sweep(tree, (citation.quote for citation in citations), exclude=exclude)
    outcomes = artifact.redirect(citations, outcomes, swept)

    verified = []
    rejected = list(_malformed(payload))
    for (index, finding), outcome in zip(findings.items(), outcomes, strict=True):
        if isinstance(outcome, Evidence):
            verified.append(_Verified(index, finding, outcome))
        else:
            rejected.append(Rejected(index, finding.id, finding, outcome))
    kept, merged = _merge(envelope.target_kind, verified, swept)

    files_read = envelope.audit.files_read if envelope.audit else None
    return Report(
        target_kind=envelope.target_kind,
        target_ref=envelope.target_ref,
        kept=tuple(kept),
        deduped=tuple(sorted(merged, key=lambda entry: entry.index)),
        rejected=tuple(sorted(rejected, key=lambda entry: entry.index)),
        depth=measure_depth(envelope.target_kind, files_read, tree, artifact.sources),
        tree_files=len(set(swept.files).union(*(entry.files for entry in kept))),
        weights=packaged_weights(),
        input_sha256=payload.sha256,
        gate=gate or Gate(),
    )


def _malformed(payload: Payload) -> Iterator[Rejected]:
    for index, item in enumerate(payload.findings):
        if isinstance(item, Rejection):
            raw = payload.envelope.findings[index]
            id_ = raw.get("id") if isinstance(raw, dict) else None
            yield Rejected(index, id_ if isinstance(id_, str) else None, None, item)


def _merge(
    kind: TargetKind, verified: list[_Verified], swept: Sweep
) -> tuple[list[Kept], list[Merged]]:
    kept: list[Kept] = []
    merged: list[Merged] = []
    defects = [Defect(finding.type, finding.quote, finding.cluster) for _, finding, _ in verified]
    for cause in charge(kind, defects):
        first, *others = group = [verified[member] for member in cause.members]
        kept.append(Kept(*first, cause.points, _occurrences(group, swept)))
        merged.extend(Merged(*other, first.finding.id) for other in others)
    return kept, merged


def _occurrences(group: list[_Verified], swept: Sweep) -> tuple[tuple[str, int], ...]:
    # A cited file counts even where the sweep does not go.
    cited = [member.evidence.passage for member in group]
    places = {(at.name, at.span.first_line) for at in cited if not at.is_source}
    for quote in {member.finding.quote for member in group}:
        places.update((found.path, found.span.first_line) for found in swept.occurrences[quote])
    return tuple(sorted(places))
