from decimal import Decimal

import pytest

from reviews.evidence.readers.column import MAX_CHARACTERS, read_column, read_runs
from scoring.formats.errors import InputError


def spelled(text):
    return " ".join(f"{run.get('value', '')}{'+-'[not run['passed']]}" for run in read_column(text))


def test_a_run_has_an_exact_value_only_when_one_was_given():
    assert read_column("1.81\n1.9 fail\npass\nfailed") == [
        {"passed": True, "value": Decimal("1.81")},
        {"passed": False, "value": Decimal("1.9")},
        {"passed": True},
        {"passed": False},
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1.81\n1.9 fail",
        "\ufeff\r\n 1.81 \r\n\r\nFAIL 1.9\r\n",
        "Timings\nSeconds\tPassed\n1.81\tTRUE\n\t\n1.9\tFALSE",
        "run,seconds,result\n1,1.81,pass\n2,1.9,fail",
        "1,81;ok\n1,9;error",
        '"1,81",pass\n"1,9",fail',
        "1.81s\n1.9 s failed",
        "1.81, 1.9 fail",
        "1.81,1.9,fail",
        "1,81 1,9 fail",
        "1.81 seconds\n1.9 sec timed out",
        "1.81\nTimed out after 1.9s",
        "1. 1.81\n2. 1.9 fail",
        "Run 1: 1.81\nRun 2: 1.9 fail",
        "1\t1.81\n2\t1.9\tfail",
        "run seconds passed\n1 1.81 yes\n2 1.9 no",
        "Run\tTime (s)\tStatus\nRun 1\t1,81\tOK\nRun 2\t1,9\tkilled",
        "Run,Time (s),Status\nRun 1,1.81,OK\nRun 2,1.9,killed",
        "sep=;\nSearch, March 2026;;\n;;\nLauf;Zeit;Ergebnis;\n1;1,81;ok;\n;;\n2;1,9;fail;",
        ",seconds,passed\n0,1.81,1\n1,1.9,0",
        "exit_code,start time,elapsed\n0,12:00:01,1.81\n137,12:00:05,1.9",
        'passed,note,value\nyes,"cold,\nat first",1.81\npassed,note,value\nno,,1.9',
        "run,time,result\n,s,\n1,1.81,pass\n2,1.9,fail",
        "Search\nrun;time;result\n#;[s];pass/fail\n\n1;1,81;pass\n2;1,9;fail",
        "run,seconds,result\n-,-,\n1,1.81,pass\n2,1.9,fail",
        "time\n(s)\n1.81\n1.9 fail",
        "run，seconds，result\n１，１．８１，pass\n２，１．９，fail",
        "１．８１\n１．９ fail",
        "run,mean latency,passed\n1,1.81,yes\n2,1.9,no",
        "seconds,passed,mean\n1.81,yes,1.855\n1.9,no,",
        "command,parameter_size,min,passed\npack,20,1.81,yes\npack,20,1.9,no",
        "value,unit,note\n1.81,s,\n1.9,seconds,timed out",
        "```\n| # | seconds | result |\n|--:|---|---|\n| 1 | 1.81 | ✅ |\n| 2 | 1.9 | ❌ |\n```",
    ],
)
def test_ways_of_writing_the_same_two_runs(text):
    assert spelled(text) == "1.81+ 1.9-"


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("", ""),
        ("8,9,9", "8+ 9+ 9+"),
        ("8 9 9", "8+ 9+ 9+"),
        ("1\n2\n3", "1+ 2+ 3+"),
        ("pass fail pass", "+ - +"),
        ("Passed\nyes\nno", "+ -"),
        ("1,234\n1,5", "1.234+ 1.5+"),
        ("0,123\n0,124", "0.123+ 0.124+"),
        ("1.234\n1.250", "1.234+ 1.250+"),
        ("1,234.5\n1\u202f234,5", "1234.5+ 1234.5+"),
        ("run,seconds\n1,12\n2,14", "12+ 14+"),
        ("run,seconds\n7,12", "12+"),
        ("trial,ms\n3,120\n5,140", "120+ 140+"),
        ("seconds,run\n12,1\n14,2", "12+ 14+"),
        ("run,seconds\n1,1\n2,2", "1+ 2+"),
        ("run,widgets\n1,12\n2,14", "12+ 14+"),
        ("run,result\n1,12\n2,14", "12+ 14+"),
        ("run,result\n1,pass\n2,fail", "+ -"),
        ("name,passed\ncold,yes\nwarm,no", "+ -"),
        ("run,seconds,result\n1,n/a,fail\n2,timed out,fail\n3,2,pass", "- - 2+"),
        ("run;ms\n1;1 234\n2;2 250,5", "1234+ 2250.5+"),
        ("run ms\n1 234\n2 250", "234+ 250+"),
        ("real,user,sys\n2,1,1\n3,1,1", "2+ 3+"),
        ("seconds\n1,12\n2,14", "1.12+ 2.14+"),
        ("seconds\n1,12", "1.12+"),
        ("ms\n1 234\n2 250", "1234+ 2250+"),
        ("1,12\n2,14.5", "12+ 14.5+"),
        ("1 234\n2 50", "234+ 50+"),
        ("1,81\n1,79", "1.81+ 1.79+"),
        ("12 345 ms\n980 ms", "12345+ 980+"),
        ("120 135 128", "120+ 135+ 128+"),
        ("98 102 99", "98+ 102+ 99+"),
        ("1\n2 fail\n3", "1+ 2- 3+"),
        ("1 fail\n2 fail", "1- 2-"),
        ("Timed out\n1.8", "- 1.8+"),
        ("seconds\nout of memory\n1.8", "- 1.8+"),
        ("58.2s\n1m2.5s\n1 min 3 s\n1h0m1s", "58.2+ 62.5+ 63+ 3601+"),
        ("1:02.50\n00:01:03", "62.50+ 63+"),
        ("real\t0m1,021s\nuser\t0m0,900s\nsys\t0m0,100s\ntimed out", "1.021+ -"),
        ("real 1.02\nuser 0.90\nsys 0.10", "1.02+"),
        ("rg x  0.90s user 0.10s system 98% cpu 1:01.02 total", "61.02+"),
        ("0.9user 0.1system 0:01.02elapsed 98%CPU (0avgtext)k\n0inputs+0outputs 0swaps", "1.02+"),
        ("        1.02 real         0.90 user         0.10 sys", "1.02+"),
        ("1.5E-03\n−2", "0.0015+ -2+"),
    ],
)
def test_numbers_and_results(text, runs):
    assert spelled(text) == runs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("980\n\n1,234", "line 3: '1,234' could be 1234"),
        ("1.5\n1,234", "line 2: '1,234' could be 1234"),
        ("1,5\n1.234", "line 2: '1.234' could be 1234"),
        ("8,9", "line 1: '8,9' could be one number or several"),
        ("100,200,300", "line 1: .* could be one number or several"),
        ("1.8\n1.9 2.0", "line 2: expected a number"),
        ("1.8\nslow", "line 2: 'slow' is not a number"),
        ("fial\npass", "line 1: 'fial' is not a number"),
        ("1.8.1\n2", "line 1: '1.8.1' is not a number"),
        ("1\n2\0", "line 2: "),
        ("1.8 s\n900 ms", "line 2: this run is in ms"),
        ("time\tfailed\n1.8\tTRUE", "line 1: under this heading"),
        ("passed\n1\n0", "line 1: write pass and fail"),
        ("seconds", "line 1: expected a number"),
        ("1,12\n2,14", "line 1: .* could be 1.12, 2.14 or, .* 12, 14;"),
        ("0,12\n1,14\n2,13", "line 1: .* could be 0.12, 1.14, 2.13 or"),
        ("run time\n1 234\n2 250", "line 2: .* could be 1234, 2250 or, .* 234, 250;"),
        ("1 pass\n2 fail", "line 1: .* could be 1 pass, 2 fail or, .* pass, fail;"),
        ("1 234", "line 1: .* could be 1234, or the runs 1, 234"),
        ("1 1.8\n2 1.9\n3", "line 3: expected a number"),
        ("froze\n1.8", "line 1: 'froze' is not a number"),
        ("no result\n1.8", "line 1: 'result' is not a number"),
        ("crashed, with no output\n1.8", "line 1: 'with' is not a number"),
        ("1.8 seconds cold\n1.9", "line 1: 'cold' is not a number"),
        ("seconds\nran out of time\n1.8", "line 2: 'ran' is not a number"),
        ("run,seconds\nfirst,slow\n2,1.8", "line 2: 'slow' is not a number"),
        ("seconds\nn/a\n1.8", "line 2: 'n/a' is not a number"),
        ("#DIV/0!\n1.8", "line 1: '#div/0!' is not a number"),
        ("it's stuck\n1.8", "line 1: .* is not a number"),
        ("seconds\nlong time\n1.8", "line 2: 'long' is not a number"),
        ("1:30\n1:40", "line 1: '1:30' is not a number"),
        ("1.8 pass fail\n2", "line 1: expected a number"),
        ("run,seconds\n1,1,81", "line 2: there are more cells"),
        ("run,seconds\n1,12\n2,", "line 3: expected a number"),
        ("run,seconds\n1,12\nAverage,12", "line 3: 'Average' is a summary"),
        ('run,seconds\n1,12\n2,"14', "line 3: a quoted cell is not closed"),
        ("seconds,memory\n1,12", "line 1: .* under 'seconds' or under 'memory'"),
        ("seconds,cached\n1.8,no", "line 1: under this heading"),
        ("seconds,status\n1.8,0", "line 2: write pass or fail under 'status'"),
        ("value,unit\n1.8,s\n900,ms", "line 3: this run is in ms"),
        ("claims;line\nFast;12", "line 1: head the column of runs"),
        ("command,mean,stddev,min,max\npack,2,1,1,3", "line 1: .* use its --export-json"),
        ("|Command|Mean [s]|Min [s]|Max [s]|\n|a|2 ± 1|1|3|", "line 1: .* use its --export-json"),
        ("value,sample_measured_value,iteration_count\n20,610.0,10", "line 1: .* criterion's"),
        ("run,min,max\n1,1,3\n2,2,4", "line 1: 'min' shows that each row sums up"),
        ("name,mean\n,s\npack,2", "line 1: 'mean' shows"),
        ("name,time,StdDev\npack,2,0.1", "line 1: 'StdDev' shows"),
        ("name,p95 (ms)\npack,2", "line 1: 'p95 .ms.' shows"),
        ("name,iterations,real_time\npack,1000,2", "line 1: 'iterations' shows"),
        ("Samples,Score,Score Error (99.9%)\n25,2,0.1", "line 1: 'Score Error .* shows"),
        ("parameter,value\nthreads,4\nsize,20", "line 1: the rows differ in 'parameter'"),
        ("command,seconds\npack,2\ncat,1", "line 1: the rows differ in 'command'"),
        ("run,note,seconds\n1,,2\n,mean,2", "line 3: 'mean' is a summary"),
        ("run,time\n1,2\n,s\n2,3", "line 3: expected a number"),
        ("1e99", "line 1: '1e99' is too large"),
    ],
)
def test_what_could_be_misread_is_refused_by_line(text, message):
    with pytest.raises(InputError, match=message):
        read_column(text)


def test_the_length_limit():
    assert spelled("1".ljust(MAX_CHARACTERS)) == "1+"
    with pytest.raises(InputError, match="longer than 1,000,000"):
        read_column("1".ljust(MAX_CHARACTERS + 1))


def test_what_is_not_read_as_a_run_is_named():
    assert read_runs("1.8\n1.9").warnings == ()
    assert read_runs("seconds\n1.8").warnings == ("Line 1 was taken for a heading: 'seconds'.",)
    assert read_runs("run,time\n,ms\n1,8").warnings == (
        "Line 2 was taken for the units of the heading above it.",
    )
    assert read_runs("Search\nrun,threads,seconds\n1,4,1.8").warnings == (
        "What is above the heading on line 2 was taken for a title.",
        "These columns were not read: 'threads'.",
    )
