"""What people really bring, through whichever command takes it."""

import subprocess

from rocky.commands import bs_score
from rocky.commands.main import main
from tests.support import cases


def in_a_repository(words):
    """Run `sh -c "cd repo && git … && rocky …"`, with Rocky itself in this process."""
    setup, _, command = words[-1].rpartition(" && rocky ")
    subprocess.run(["sh", "-c", setup], check=True)
    return main(["repo" if word == "." else word for word in command.split()])


@cases.suite("inputs")
def test_case(case, tmp_path, monkeypatch, capsys):
    programs = {
        "rocky": main,
        "bs-score": bs_score.main,
        "sh": in_a_repository,
        "bash": cases.in_bash,
    }
    program = programs[case["run"][0]]
    cases.check(case, program, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)
