from dataclasses import replace
from typing import get_args

import pytest

from scoring.findings.merging import Cause, Defect, charge
from scoring.findings.weights import FindingType, TargetKind, packaged_weights


def test_links_are_followed_through_quotes_and_clusters():
    defects = [
        Defect("bug", "one"),
        Defect("wrong_claim", "one", "k"),
        Defect("bug", "two", "k"),
        Defect("bug", " one\n", "k"),
        Defect("bug", "k"),
    ]
    assert charge("docs", defects) == [
        Cause("bug", (0, 2, 3), 1),
        Cause("wrong_claim", (1,), 5),
        Cause("bug", (4,), 1),
    ]


def test_a_blank_cluster_links_nothing():
    assert len(charge("repo", [Defect("bug", "a", " "), Defect("bug", "b", " ")])) == 2


def test_an_old_total_is_recomputed_with_its_own_weights():
    weights = replace(packaged_weights(), points={"repo": {"bug": 9}})
    assert charge("repo", [Defect("bug", "a")], weights) == [Cause("bug", (0,), 9)]


def test_the_weights_cover_every_kind_and_type():
    points = packaged_weights().points
    assert {kind: tuple(row) for kind, row in points.items()} == dict.fromkeys(
        get_args(TargetKind), get_args(FindingType)
    )


@pytest.mark.parametrize(
    ("score", "band"),
    [(0, "clean"), (5, "minor drift"), (6, "misleading"), (15, "misleading"), (16, "bullshit")],
)
def test_bands(score, band):
    assert packaged_weights().band(score) == band
