"""The result of scoring an audit, and its JSON form."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from scoring.findings.depth import Depth
from scoring.findings.evidence import Evidence, Rejection
from scoring.findings.matching import CURRENT
from scoring.findings.payload import Finding
from scoring.findings.weights import TargetKind, Weights

MAX_OCCURRENCES_LISTED = 200

Verdict = Literal["pass", "fail", "not_valid"]


@dataclass(frozen=True)
class Kept:
    """The first finding of a cause. `occurrences` are the (path, line) of the cause's quotes."""

    index: int
    finding: Finding
    evidence: Evidence
    points: int
    occurrences: tuple[tuple[str, int], ...]

    @property
    def files(self) -> list[str]:
        return sorted({path for path, _ in self.occurrences})

    def data(self) -> dict[str, Any]:
        files = self.files
        listed = self.occurrences[:MAX_OCCURRENCES_LISTED]
        return {
            "index": self.index,
            **self.finding.data(),
            "points": self.points,
            "evidence": self.evidence.data(),
            "files_affected": len(files),
            "files": files,
            "occurrences": [{"path": path, "line": line} for path, line in listed],
        }


@dataclass(frozen=True)
class Merged:
    """A verified finding whose cause is charged to the finding with the id `merged_into`."""

    index: int
    finding: Finding
    evidence: Evidence
    merged_into: str

    def data(self) -> dict[str, Any]:
        return {
            "index": self.index,
            **self.finding.data(),
            "merged_into": self.merged_into,
            "evidence": self.evidence.data(),
        }


@dataclass(frozen=True)
class Rejected:
    """`finding` is None for a malformed one, which may lack even an `id`."""

    index: int
    id: str | None
    finding: Finding | None
    rejection: Rejection

    def data(self) -> dict[str, Any]:
        fields = self.finding.data() if self.finding else {}
        return {"index": self.index, "id": self.id, **fields, **self.rejection.data()}


@dataclass(frozen=True)
class Gate:
    """What makes a verdict `fail`."""

    fail_over: int | None = None
    require_depth: bool = False


@dataclass(frozen=True)
class Report:
    target_kind: TargetKind
    target_ref: str | None
    kept: tuple[Kept, ...]
    deduped: tuple[Merged, ...]
    rejected: tuple[Rejected, ...]
    depth: Depth
    tree_files: int
    weights: Weights
    input_sha256: str
    gate: Gate

    @property
    def score(self) -> int | None:
        """Higher is worse. None if every finding was rejected, which must not read as clean."""
        if self.rejected and not self.kept:
            return None
        return sum(kept.points for kept in self.kept)

    @property
    def band(self) -> str:
        return "NOT_VALID" if self.score is None else self.weights.band(self.score)

    @property
    def verdict(self) -> Verdict:
        if self.score is None:
            return "not_valid"
        too_high = self.gate.fail_over is not None and self.score > self.gate.fail_over
        too_shallow = self.gate.require_depth and not self.depth.met
        return "fail" if too_high or too_shallow else "pass"

    @property
    def files_affected(self) -> list[str]:
        return sorted(set().union(*(kept.files for kept in self.kept)))

    def data(self) -> dict[str, Any]:
        points = self.weights.points[self.target_kind]
        counts = Counter(kept.finding.type for kept in self.kept)
        return {
            "score": self.score,
            "band": self.band,
            "verdict": self.verdict,
            "target_kind": self.target_kind,
            "target_ref": self.target_ref,
            "by_type": {type_: counts[type_] * points[type_] for type_ in points if counts[type_]},
            "count_by_type": {type_: counts[type_] for type_ in points if counts[type_]},
            "kept": [kept.data() for kept in self.kept],
            "rejected": [rejected.data() for rejected in self.rejected],
            "deduped": [merged.data() for merged in self.deduped],
            "depth": self.depth.data(),
            "blast_radius": {"files_affected": self.files_affected, "tree_files": self.tree_files},
            "weights_version": self.weights.version,
            "matching_version": CURRENT.version,
            "input_sha256": self.input_sha256,
        }
