import json

import pytest

from rocky.commands.main import main
from tests.support import cases, needs
from tests.support.projects import make_project, sandbox_settings

pytestmark = pytest.mark.slow


@cases.suite("dx")
def test_case(case, tmp_path, monkeypatch, capsys):
    cases.check(case, main, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)


def test_a_printed_plan_can_be_changed_and_run(tmp_path, capsys):
    needs.program("make")
    sandbox_settings()
    folder = str(cases.write_files(tmp_path / "site", make_project("true")))
    assert main(["dx", "run", folder, "--plan-only"]) == 0
    plan = json.loads(capsys.readouterr().out)
    plan["steps"][1]["command"] = "echo mine"
    cases.write_files(tmp_path, {"plan.json": plan})

    assert main(["dx", "run", folder, "--plan", str(tmp_path / "plan.json")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["verdict"], printed["score"], printed["band"]) == ("UNVERIFIED", None, None)
    assert (printed["steps"][1]["output"], printed["record"]["repo"]) == ("mine\n", "site")


def test_without_a_sandbox_it_says_how_to_get_one(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ROCKY_DX_BUBBLEWRAP", "no-such-bubblewrap")
    assert main(["dx", "run", str(cases.write_files(tmp_path, make_project("true")))]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["evidence"] == "estimated"
    assert "install bubblewrap" in err
