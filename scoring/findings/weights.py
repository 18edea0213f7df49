"""What each type of finding costs in each kind of audit. The numbers are in `weights.json`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

TargetKind = Literal["repo", "pr", "branch", "review", "skill", "agent", "prompt", "docs"]
FindingType = Literal["breaking_bug", "security_issue", "missing_feature", "bug", "wrong_claim"]


@dataclass(frozen=True)
class Weights:
    """Points by kind and type, and the lowest score of each band."""

    version: int
    points: Mapping[TargetKind, Mapping[FindingType, int]]
    bands: Mapping[str, int]

    def band(self, score: int) -> str:
        return max((lowest, name) for name, lowest in self.bands.items() if lowest <= score)[1]


@cache
def packaged_weights() -> Weights:
    return Weights(**json.loads(Path(__file__).with_name("weights.json").read_bytes()))
