"""Reading what a command printed: its text, its last number, and how its pipes ended."""

import random
from decimal import Decimal

import pytest

from reviews.execution.reasons import LAB_REASONS
from reviews.lab.engine.numbers import Unreadable, last_number, number_in
from reviews.lab.engine.screen import as_seen
from scoring.scorecard.results import AB
from tests.support.lab import INSTALL, check, python, run_tool


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0.6666666666666666", "0.6666666666666666"),
        ("0." + "3" * 100, "0." + "3" * 40),
        ("error 1e-05", "0.00001"),
        ("1.5E+12 ops", "1500000000000"),
        ("1.e-05", "0.00001"),
        ("0e-999", "0"),
        ("0,75", "0.75"),
        ("ratio 0,125", "0.125"),
        ("12,345 skills\n\n", "12345"),
        ("1.250", "1.25"),
        ("1.234,5", "1234.5"),
        ("1_250_000 ops/sec", "1250000"),
        ("1\u202f250'000", "1250000"),
        ("１２．５", "12.5"),
        ("共42个", "42"),
        ("1, 2, 3.", "3"),
        ("     10     200", "200"),
        ("delta −4.5", "-4.5"),
        ("delta -.5", "-0.5"),
        ("saved -$3", "-3"),
        ("run-7", "7"),
        ("took .5 s.", "0.5"),
        ("counting...5", "5"),
        ("12ms", "12"),
        ("12 MB", "12"),
        ("97%", "97"),
    ],
)
def test_the_last_number_is_read_whole(text, number):
    assert last_number(text) == Decimal(number)


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        ("no_number", ["", "7\ndone", "information"]),
        (
            "ambiguous_number",
            ["1.2.3", "1,2,3", "3/4", "1:30", "10-20", "1 234", "0x10", "5 ms p95"],
        ),
        ("ambiguous_number", ["10^3", "2 × 10", "1_0", "1 234 567.5"]),
        ("number_with_multiplier", ["12.5k", "1.2 M rows", "3 million", "2万", "10³"]),
        ("number_with_multiplier", ["1m2s", "0m1.021s", "1 min 2 s", "1h 30min"]),
        ("number_out_of_range", ["1e31", "1e-400", "9" * 50, "1e" + "9" * 30, "step 3 loss nan"]),
    ],
)
def test_a_number_that_is_not_plain_has_a_reason(reason, texts):
    assert reason in LAB_REASONS
    for text in texts:
        with pytest.raises(Unreadable) as raised:
            last_number(text)
        assert raised.value.reason == reason, text


def test_any_float_is_read_back_however_it_is_printed():
    draw = random.Random(1)
    for _ in range(500):
        value = draw.uniform(-1, 1) * 10 ** draw.randint(-15, 15)
        printed = format(value, draw.choice(["", "e", ".17g", ",.20f", "_.3f", "E"]))
        text = as_seen(f"1 of 3\r\x1b[2Kscore: \x1b[1;32m{printed}\x1b[0m\r\n\x1b[?25h")
        assert last_number(text) == Decimal(printed.replace(",", ""))


def test_any_output_gives_no_number_or_one_that_a_review_can_hold():
    draw = random.Random(2)
    pieces = [*"0019.,-+e_ k٣é\r\n\b\x1b[", "9" * 31, "e30", "\x1b[A", "\x1b[2K", "\x1b]8;;"]
    for _ in range(3000):
        text = as_seen("".join(draw.choices(pieces, k=draw.randint(0, 10))))
        if (number := number_in(text)) is not None:
            assert AB.model_validate({"with": [number], "without": [1]}).with_tool == (number,)


@pytest.mark.parametrize(
    ("printed", "seen"),
    [
        ("a \x1b[38:5:1mb\x1b(B\x1b[m\r\n", "a b\n"),
        ("\x1b]8;;http://a.invalid/9\x1b\\docs\x1b]8;;\x07", "docs"),
        ("working 10%\rfiles: 42\r", "files: 42"),
        ("7\n⠋ 99%\x1b[2K\x1b[1G", "7\n"),
        ("a\x1b[K\nb 1\nc 1\n\x1b[2Ab 2\nc 2\n", "a\nb 2\nc 2\n"),
        ("a\nb\n\x1b[2A\x1b[2B", "a\nb\n"),
        ("wait ⠋\b⠙\b42", "wait 42"),
        ("1\x1b[2C2", "1  2"),
    ],
)
def test_the_text_is_what_a_person_sees(printed, seen):
    assert as_seen(printed) == seen


@pytest.mark.slow
def test_a_program_that_is_cut_off_has_not_failed_and_any_other_has(tmp_path):
    tool = python("import sys\nfor n in range(50000): print(n)\nsys.exit(len(sys.argv) - 1)")
    fates = {
        "tool | head -1": "hit",
        "first": "hit",
        "cd . && tool 2>&1 | sort | grep -q 1": "hit",
        "for n in {1..99999}; do echo $n; done | head -1": "hit",
        "tool | head -1; true": "hit",
        "tool | head -1 || true": "hit",
        'test "$(tool | head -1)" = 0 && true': "hit",
        "! tool | grep -q 1": "closed_pipe",
        "tool fail | sort | head -1": "miss",
        "tool | head -1 | grep absent": "miss",
        "tool fail | wc -l": "miss",
        "bash -c 'yes | head -1; exit 1' | cat": "miss",
        "bash -c 'kill -PIPE $$'": "miss",
        "tool | head -1 && false": "closed_pipe",
        "tool | head -1; false": "closed_pipe",
    }
    protocol = "setup = 'yes | head -3 > a; yes | head -2 > b'\n" + INSTALL
    protocol += "[verbs]\nfirst = 'tool | head -1'\n" + "".join(map(check, fates))
    protocol += "[timing]\nrun = 'first'\nrepeats = 1\n"
    protocol += "[ab]\nwith = 'tool | head -1 | cat - a b | wc -l'\n"
    protocol += "without = 'seq 99999 | head -1'\nrepeats = 1"
    report = run_tool(tmp_path, tool, protocol)
    checks = [step for step in report.steps if step.role == "check"]
    assert {step.command: step.outcome or step.reason for step in checks} == fates
    assert [run["passed"] for run in report.results["runs"]] == [True]
    assert report.results["ab"] == {"with": [6], "without": [1]}


@pytest.mark.slow
def test_a_setup_still_stops_at_a_failure_after_a_closed_pipe(tmp_path):
    report = run_tool(tmp_path, "", "setup = 'yes | head -1; false; echo on'\n" + INSTALL)
    assert (report.steps[0].reason, report.steps[0].output) == ("setup_failed", "y")
