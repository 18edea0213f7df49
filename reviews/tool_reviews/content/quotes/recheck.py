"""Checking a revision's findings and quotes again, from what was published alone."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from reviews.tool_reviews.content.quotes.checks import shorten
from reviews.tool_reviews.content.quotes.published import Place, PublishedFinding, PublishedFindings
from reviews.tool_reviews.content.revision import FrozenReview
from scoring.findings.depth import measure_depth
from scoring.findings.matching import FIRST, VERSIONS, Matching
from scoring.findings.merging import Defect, charge
from scoring.findings.searchable import find_all, split_lines
from scoring.findings.sweep import sweep
from scoring.findings.tree import Tree
from scoring.findings.weights import packaged_weights


@dataclass
class Rechecked:
    checked: int = 0
    differences: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def sums(audit: PublishedFindings) -> Iterator[str]:
    weights = packaged_weights()
    if (audit.weights, audit.points) != (weights.version, weights.points[audit.kind]):
        yield f"revision.audit.points: these are not the weights of version {audit.weights}"
    counted = [finding for finding in audit.findings if finding.state != "unchecked"]
    # A redacted finding shows no quote, so its merge is taken from the receipt. The others
    # would merge anyway if they share a quote, whatever the receipt says.
    defects = [Defect(f.type, f.text or f"\0{f.id}", f.merged_into or f.id) for f in counted]
    causes = charge(audit.kind, defects, matching=VERSIONS[audit.matching])
    due = {counted[cause.members[0]].id: cause.points for cause in causes}
    for finding in counted:
        if finding.points != due.get(finding.id):
            yield f"finding {finding.id}: has {finding.points} points, not {due.get(finding.id)}"
        if finding.files is not None and finding.files_affected != len(finding.files):
            yield f"finding {finding.id}: files_affected is not the number of its files"
    if audit.total != (total := sum(due.values())):
        yield f"revision.audit.total: the receipt says {audit.total}, but it works out as {total}"


def against(frozen: FrozenReview, tree: Tree) -> Rechecked:
    result = Rechecked()
    # A claim's quote is published as the file's own text, which every version finds.
    matching = VERSIONS[frozen.audit.matching] if frozen.audit else FIRST
    findings = frozen.audit.findings if frozen.audit else ()
    places: dict[str, Place] = {f"claim {key}": place for key, place in frozen.quotes.items()}
    places |= {f"finding {finding.id}": finding for finding in findings}
    for name, place in places.items():
        if place.path and place.sha256:
            result.checked += 1
            faults = _faults(place, place.path, tree, matching)
            result.differences += [f"{name}: {fault}" for fault in faults]
        else:
            result.skipped.append(f"The quote of {name}: it is redacted, or from no pinned file.")
    result.differences += _blast_radii(findings, tree, matching, result.skipped)
    if frozen.audit and frozen.audit.files_withheld:
        result.skipped.append("The depth of the findings: a file that was read is withheld.")
    elif frozen.audit and frozen.audit.depth:
        read = frozen.audit.files_read
        depth = measure_depth(frozen.audit.kind, read, tree, matching=matching).status
        if depth != frozen.audit.depth.status:
            result.differences.append(f"revision.audit.depth: it is {depth} in this checkout")
    return result


def _faults(place: Place, path: str, tree: Tree, matching: Matching) -> Iterator[str]:
    text = tree.text(path)
    data = tree.read(path)
    if text is None or data is None:
        yield f"the checkout has no text file {path}"
        return
    # Git may check a file out with CRLF line ends, and the snapshot has it as it was committed.
    committed = (data, data.replace(b"\r\n", b"\n"))
    if all(hashlib.sha256(each).hexdigest() != place.sha256 for each in committed):
        yield f"{path} is not the file that was reviewed: its SHA-256 differs"
    lines = [span.first_line for span in find_all(text, place.text, matching)]
    if place.first_line not in lines:
        yield f"the quote is not at line {place.first_line} of {path}"
    if isinstance(place, PublishedFinding):
        real = dict(enumerate(map(shorten, split_lines(text)), start=1))
        if any(shown.text not in (None, real.get(shown.line)) for shown in place.context):
            yield f"the lines shown around the quote are not those of {path}"


def _blast_radii(
    findings: tuple[PublishedFinding, ...], tree: Tree, matching: Matching, skipped: list[str]
) -> Iterator[str]:
    swept = sweep(tree, [finding.text for finding in findings if finding.text], matching=matching)
    for kept in (finding for finding in findings if finding.state == "kept"):
        if kept.files is None:
            skipped.append(f"The blast radius of finding {kept.id}: part of it is redacted.")
            continue
        cause = [f for f in findings if kept.id in (f.id, f.merged_into)]
        files = {hit.path for f in cause for hit in swept.occurrences.get(f.text, ())}
        files |= {f.path for f in cause if f.path}
        if differing := sorted(files ^ set(kept.files)):
            yield (
                f"finding {kept.id}: its blast radius is {len(files)} in this checkout and "
                f"{len(kept.files)} in the receipt; see {', '.join(differing[:5])}"
            )
