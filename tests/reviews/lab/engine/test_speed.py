"""The check that a timing gives of "ten times faster"."""

from decimal import Decimal

import pytest

from reviews.lab.engine.formats import Packet, Protocol
from reviews.lab.engine.protocol import read
from reviews.lab.engine.steps.speed import SpeedClaim
from scoring.formats import InputError
from tests.support.lab import INSTALL, bash, run_tool

CLAIM = "claim = 'c1'\ntimes_faster = 10\n"


@pytest.mark.parametrize(
    ("claimed", "baseline", "outcome", "ratio"),
    [
        (10, "1", "hit", "10"),
        (10, "0.99999", "partly", "9.99"),
        (10, "0.5", "partly", "5"),
        (10, "0.49", "miss", "4.9"),
        (2, "0.101", "partly", "1.01"),
        (2, "0.1", "miss", "1"),
    ],
)
def test_the_ratio_of_the_medians_decides(claimed, baseline, outcome, ratio):
    seconds = [Decimal("0.1"), Decimal(9), Decimal("0.01")]
    judged = SpeedClaim(Decimal(claimed), "json", True).judge(seconds, [Decimal(baseline)])
    assert judged.outcome == outcome
    assert judged.observed.startswith(f"It was {ratio} times as fast as “json”")


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        (CLAIM, "baseline: is missing"),
        ("baseline = 'b'\nclaim = 'c1'", "times_faster: is missing"),
        ("baseline = 'b'\ntimes_faster = 2", "claim: is missing"),
        ("baseline = 'b'\nclaim = 'c1'\ntimes_faster = 0", "times_faster"),
    ],
)
def test_a_claim_needs_its_factor_and_a_baseline(keys, error):
    with pytest.raises(InputError, match=error):
        read(Protocol, f"{INSTALL}[timing]\nrun = 'a'\n{keys}", name="protocol")


def test_a_packet_tests_no_claim():
    with pytest.raises(InputError, match="claim"):
        read(Packet, f"version = 1\nname = 'p'\n[timing]\nrun = 'a'\n{CLAIM}", name="packet")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "baseline", "fate"),
    [
        ("tool took 1e-07 s", "echo 1.2", "hit"),
        ("tool; echo 0.1", "echo 1.2", "weak"),
        ("tool", "echo 1.2", "no_number"),
        ("tool 0.1 ms", "echo 1.2", "not_seconds"),
        ("tool -1", "echo 1.2", "not_seconds"),
        ("tool 0.1", "echo 0", "not_seconds"),
        ("tool 0.1; false", "echo 1.2", "failed"),
        ("tool 0.1", "echo 1.2; false", "baseline_failed"),
    ],
)
def test_only_seconds_that_a_working_command_printed_count(tmp_path, run, baseline, fate):
    timing = f"[timing]\nrun = '{run}'\nbaseline = '{baseline}'\nprinted = true\nrepeats = 1\n"
    report = run_tool(tmp_path, bash('echo "$@"'), INSTALL + timing + CLAIM)
    assert report.weak == (("c1",) if fate == "weak" else ())
    if fate in ("hit", "weak"):
        [check] = report.results["claim_checks"]
        assert (check["kind"], check["outcome"]) == ("speed", "hit")
        assert report.results["performance"]["baseline"] == Decimal("1.2")
    else:
        assert {"claim": "c1", "reason": fate, "step": "speed-1"} in report.untested
        assert not {"claim_checks", "performance"} & report.results.keys()
