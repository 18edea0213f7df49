import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.execution.blame import hindrance
from reviews.execution.planning.steps import as_told
from reviews.execution.reading.blocks import Block
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.shell import commands, shown_output
from reviews.execution.sandbox.box import Execution


def block(text):
    return Block("README.md", 1, "console", text, ())


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("$ a \\\n> --to b\nok", ["a \\\n--to b"]),
        ("> a \\\n> b", ["a \\\nb"]),
        ("$ a \\\n  > out", ["a \\\n  > out"]),
        ("a \\\n> out", ["a \\\n> out"]),
        ("$ a 'one\n> two'\n$ b", ["a 'one\ntwo'", "b"]),
        ("$ a |\n> b", ["a |\nb"]),
        ("$ a <<END\n> one\n> END\nok", ["a <<END\none\nEND"]),
        ("a <<< word\nb", ["a <<< word", "b"]),
        ("it's 'open\nb", ["it's 'open", "b"]),
        ("a 'open\nb", ["a 'open", "b"]),
    ],
)
def test_a_command_goes_on_as_it_would_in_a_shell(text, read):
    assert [command for _, command in commands(block(text))] == read


@given(
    st.lists(st.from_regex(r"[a-z-]{1,5}( [a-z]{1,5})?", fullmatch=True), min_size=2, max_size=5)
)
def test_a_command_without_its_prompts_is_still_the_readmes_own(lines):
    shown = block("$ " + " \\\n> ".join(lines) + "\nok")
    [(line, command)] = commands(shown)
    step = as_told("first_value", Instruction(command, "use", ".", line, shown))
    assert step.command == " \\\n".join(lines)
    assert step.can_fire and step.quote.text in shown.text
    assert shown_output(shown, line) == ["ok"]


@pytest.mark.parametrize(
    ("command", "where", "name", "reason"),
    [
        ("tally --count", "tally.py", "--count", None),
        ("tally notes", "tally.py", "notes", None),
        ("tally notes", "subprocess.py", "pandoc", "missing_tool"),
        ("tally --with pandoc", "subprocess.py", "pandoc", "missing_tool"),
    ],
)
def test_an_argument_that_is_no_file_is_no_missing_program(command, where, name, reason):
    said = f"File \"{where}\"\nFileNotFoundError: [Errno 2] No such file or directory: '{name}'"
    assert hindrance(command, Execution("exited", 1, 0, said, ())) == reason
