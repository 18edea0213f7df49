"""Load neither raises nor lowers a score."""

import os
import subprocess
import sys
from contextlib import ExitStack
from itertools import chain, count, repeat

import pytest

from reviews.execution.sandbox.box import Execution
from reviews.lab.engine import quiet
from reviews.lab.engine.quiet import Gauge
from reviews.lab.engine.recipe import Source
from reviews.lab.engine.runner import with_timing_retaken
from reviews.lab.engine.settings import Patience
from reviews.lab.engine.steps import timing
from tests.support.lab import INSTALL, bash, check, run_tool


def ran(seconds=0.02, cpu=None, others=0):
    return Execution(
        "exited", 0, seconds, "", (), cpu_seconds=cpu or seconds, others_seconds=others
    )


QUIET = ran()
WAITED = ran(0.04, cpu=0.02)
SLOWED = ran(0.03)


@pytest.mark.parametrize(
    ("fixed_jobs", "crowded", "kept"),
    [
        ([], (), [1, 2, 3]),
        ([WAITED, WAITED, QUIET], (), [1, 2, 3]),
        ([QUIET, QUIET, WAITED], (), [1, 3, 4]),
        ([QUIET, QUIET, SLOWED], (), [1, 3, 4]),
        ([SLOWED, SLOWED, SLOWED], (), [4, 5, 6]),
        ([], (2, 3), [1, 4, 5]),
    ],
)
def test_only_turns_taken_on_a_quiet_machine_are_kept(monkeypatch, fixed_jobs, crowded, kept):
    monkeypatch.setattr(quiet, "PAUSE_SECONDS", 0)
    jobs = chain(fixed_jobs, repeat(QUIET))
    turns = count(1)

    def work():
        turn = next(turns)
        return turn, [ran(1, others=os.cpu_count() if turn in crowded else 0)]

    assert Gauge(lambda script: next(jobs), Patience(60, 0.25), lambda: None).take(work, 3) == kept


@pytest.mark.slow
def test_a_busy_timing_is_untested_and_can_be_taken_again_alone(tmp_path, monkeypatch):
    protocol = INSTALL + "[timing]\nrun = 'tool'\nbaseline = 'true'\nrepeats = 3\n"
    protocol += check("tool", "expect.seconds_at_most = 0.0001", "fast")
    protocol += check("sleep 1", "expect.seconds_at_most = 0.1", "slow")
    tool = bash("echo $RANDOM$RANDOM")
    with ExitStack() as load, monkeypatch.context() as patch:
        patch.delenv("ROCKY_LAB_LOAD_PERCENT")
        patch.setenv("ROCKY_LAB_QUIET_SECONDS", "1")
        for _ in range(2 * os.cpu_count()):
            spinning = load.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            load.callback(spinning.kill)
        busy = run_tool(tmp_path, tool, protocol)
    assert [each["reason"] for each in busy.untested] == ["busy", "busy"]
    assert [each["outcome"] for each in busy.results["claim_checks"]] == ["miss"]
    assert not {"runs", "performance"} & busy.results.keys() and busy.timing is None

    again = run_tool(tmp_path, tool, protocol, only=[timing.GROUP])
    assert "claim_checks" not in again.results
    whole = with_timing_retaken(busy, again, Source(text=protocol).protocol)
    assert len(whole.results["runs"]) == len(whole.timing.baseline_seconds) == 3
    assert whole.results["claim_checks"] == busy.results["claim_checks"]
    assert [each.get("claim") for each in whole.untested] == ["fast"]
    assert not whole.timing.same_output
    assert whole.differences(busy) == busy.differences(whole) == []
