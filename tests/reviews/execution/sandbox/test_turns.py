"""Commands go side by side, what is timed goes alone, and a try waits for nobody."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviews.execution.sandbox import turns


class WouldWait(Exception):
    pass


def give_up():
    raise WouldWait


@pytest.fixture
def elsewhere(monkeypatch):
    """Runs a function in another thread."""
    monkeypatch.setattr(turns, "HEARTBEAT_SECONDS", 0.01)
    with ThreadPoolExecutor(2) as pool:
        yield pool.submit


def take(alone, on_wait=give_up):
    with turns.turn(alone=alone, on_wait=on_wait):
        return "taken"


@pytest.mark.parametrize(("first", "second"), [(False, True), (True, False), (True, True)])
def test_nothing_runs_beside_what_goes_alone(elsewhere, first, second):
    with turns.turn(alone=first, on_wait=give_up), pytest.raises(WouldWait):
        elsewhere(take, second).result()
    assert elsewhere(take, second).result() == "taken"


def test_commands_go_side_by_side_but_do_not_pass_a_timing_that_waits(elsewhere):
    is_waiting = threading.Event()
    with turns.turn(alone=False, on_wait=give_up):
        assert elsewhere(take, False).result() == "taken"
        timing = elsewhere(take, True, is_waiting.set)
        is_waiting.wait()
        with pytest.raises(WouldWait):
            elsewhere(take, False).result()
    assert timing.result() == "taken"


def test_a_timings_own_commands_and_a_try_do_not_wait_for_it(elsewhere):
    def try_a_command():
        with turns.out_of_turn():
            return take(False)

    with turns.turn(alone=True, on_wait=give_up):
        assert take(False) == elsewhere(try_a_command).result() == "taken"
