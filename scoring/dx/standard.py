"""The areas, gates and thresholds of the audit, as versioned data.

A version's file never changes, so that a stored record is always judged the same way.
"""

from functools import cache
from importlib.resources import files
from typing import Literal, get_args

from scoring.formats import jsontext
from scoring.formats.schema import Format

VERSIONS = (1,)
CURRENT = VERSIONS[-1]

EvidenceLabel = Literal["observed", "ci_observed", "reviewed", "estimated"]
STRONGEST_FIRST: tuple[EvidenceLabel, ...] = get_args(EvidenceLabel)


class AreaRule(Format):
    title: str
    weight: int


class GateRule(Format):
    title: str
    required: bool = False
    limit_seconds: int | None = None


class Standard(Format):
    version: int
    credit: str
    areas: dict[str, AreaRule]
    gates: dict[str, GateRule]
    ceilings: dict[EvidenceLabel, int]
    least_weight: int
    fair_from: int
    good_from: int
    world_class_from: int
    world_class_least_area: int
    stable_within: int


@cache
def standard(version: int = CURRENT) -> Standard:
    text = (files("scoring.dx") / f"standard-{version}.json").read_text(encoding="utf-8")
    return Standard.model_validate(jsontext.loads(text))
