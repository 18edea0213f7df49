import os
import subprocess
import sys
from decimal import Decimal

import pytest

from reviews.tool_reviews.imports.registry import read_dropped
from scoring.formats.errors import InputError
from tests.reviews.tool_reviews.imports.reading import read

SUITE = """
import pytest
def test_passes(): pass
def test_fails(): assert 0
def test_errors(missing_fixture): pass
def test_skips(): pytest.skip()
"""


def test_the_real_pytest(tmp_path):
    (tmp_path / "test_it.py").write_text(SUITE)
    subprocess.run(
        [sys.executable, "-m", "pytest", "--junitxml=report.xml"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
    )
    reading = read((tmp_path / "report.xml").read_text())
    assert (reading.passed, reading.failed, reading.errored, reading.skipped) == (1, 1, 1, 1)
    assert [(case.name, case.result) for case in reading.cases] == [
        ("test_passes", "passed"),
        ("test_fails", "failed"),
        ("test_errors", "errored"),
        ("test_skips", "skipped"),
    ]


@pytest.mark.parametrize(
    ("name", "declared", "codec"),
    [
        ("ąž", "windows-1257", "cp1257"),
        ("ąś", "ISO-8859-2", "iso8859-2"),
        ("オフラインで動作します①", "Shift_JIS", "cp932"),
        ("é", "ISO-8859-1", "cp1252"),
        ("поиск", "windows-1251", "utf-8"),
        ("plain", "utf-16", "ascii"),
    ],
)
def test_xml_is_read_as_it_declares_unless_it_was_saved_again_as_unicode(name, declared, codec):
    text = f'<?xml version="1.0" encoding="{declared}"?><testsuite><testcase name="{name}"/>'
    assert read_dropped(f"{text}</testsuite>".encode(codec), name="upload").cases[0].name == name


@pytest.mark.parametrize("declared", ["UTF-8", "no-such", "Big5"])
def test_a_code_page_under_a_wrong_declaration_is_refused(declared):
    text = f'<?xml version="1.0" encoding="{declared}"?><testsuite name="é"/>'
    with pytest.raises(InputError, match=r"upload: .*encoding.* UTF-8"):
        read_dropped(text.encode("cp1252"), name="upload")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_under_its_old_declaration(encoding):
    text = '\n<?xml version="1.0" encoding="UTF-8"?><testsuite><testcase name="é"/></testsuite>'
    assert read_dropped(text.encode(encoding), name="upload").cases[0].name == "é"


@pytest.mark.parametrize(
    ("time", "seconds"),
    [("1,024.12", "1024.12"), ("0,03", "0.03"), ("1.024", "1.024"), ("1,024", None), ("", None)],
)
def test_times(time, seconds):
    [case] = read(f'<testsuite><testcase time="{time}"/></testsuite>').cases
    assert case.seconds == (seconds and Decimal(seconds))


def test_a_report_in_which_nothing_ran_says_so():
    reading = read('<testsuite xmlns="urn:x"><error/><testcase status="notrun"/></testsuite>')
    assert (reading.passed, reading.skipped) == (0, 1)
    assert "No test ran" in reading.warnings[0]
    assert "outside any test case" in reading.warnings[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<testsuite>\n<testcase na", "line 2, column 1: .*cut off"),
        ("<testsuite>\n</testcase>", "line 2, .*mismatched tag"),
        ("<testsuite>\n\0</testsuite>", "line 2 holds a NUL"),
        ("<coverage/>", "starts with <coverage>"),
        ('<!DOCTYPE t [<!ENTITY a "b">]><testsuite>&a;</testsuite>', "declares entities"),
    ],
)
def test_faults_are_placed(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("case", "result"),
    [
        ('<testcase status="notrun" result="suppressed"/>', "skipped"),
        ('<testcase result="Not Run"/>', "skipped"),
        ('<testcase status="todo"/>', "skipped"),
        ('<testcase><skipped type="todo"/><failure/></testcase>', "skipped"),
        ('<testcase result="skipped"><failure/></testcase>', "failed"),
        ('<testcase status="run" result="FAILED"/>', "failed"),
        ('<testcase status="error"/>', "errored"),
    ],
)
def test_a_result_may_be_an_attribute_or_still_to_do(case, result):
    assert read(f"<testsuite>{case}</testsuite>").cases[0].result == result


@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;"])
def test_colour_codes_and_control_characters_are_dropped(escape):
    output = f"<system-out>\x08\x07&#8;{escape}(B</system-out>"
    case = f'<testcase name="{escape}[1;32mcafé&#10;{escape}[0m">{output}</testcase>'
    assert read(f"<testsuite>{case}</testsuite>").cases[0].name == "café\n"


@pytest.mark.parametrize(
    "suite",
    ['<testsuite errors="2"/>', '<testsuite failures="1"/>', "<testsuite><error/></testsuite>"],
)
def test_a_suite_that_failed_with_no_case_is_one_error(suite):
    reading = read(f'<testsuites errors="9"><testsuite><testcase/></testsuite>{suite}</testsuites>')
    assert (reading.passed, reading.failed, reading.errored) == (1, 0, 1)
    assert reading.warnings == ("1 suite failed outside any test case. Each counts as one error.",)


def test_totals_that_no_case_bears_out_are_only_a_warning():
    reading = read('<testsuite failures="1"><testcase/></testsuite>')
    assert (reading.passed, reading.failed, reading.errored) == (1, 0, 0)
    assert "totals declare failures" in reading.warnings[0]
