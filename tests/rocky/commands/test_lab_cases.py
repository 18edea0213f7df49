import pytest

from rocky.commands.main import main
from tests.support.cases import check, in_bash, suite
from tests.support.lab import require_a_lab


@pytest.mark.slow
@suite("watching")
def test_the_cases_of_watching(case, tmp_path, monkeypatch, capsys):
    require_a_lab()
    program = {"rocky": main, "bash": in_bash}[case["run"][0]]
    check(case, program, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)


@pytest.mark.slow
@suite("subjects")
def test_the_cases_of_subjects(case, tmp_path, monkeypatch, capsys):
    require_a_lab()
    program = {"rocky": main, "bash": in_bash}[case["run"][0]]
    check(case, program, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)


@pytest.mark.slow
@suite("trials")
def test_the_cases_of_trials(case, tmp_path, monkeypatch, capsys):
    require_a_lab()
    check(case, in_bash, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)
