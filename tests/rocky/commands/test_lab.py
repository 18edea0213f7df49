import tomllib

import pytest

from rocky.commands.main import main
from tests.support.cases import check, in_bash, suite, write_files
from tests.support.lab import INSTALL, require_a_lab


@pytest.mark.slow
@suite("lab")
def test_the_cases(case, tmp_path, monkeypatch, capsys):
    require_a_lab()
    check(case, main, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)


@pytest.mark.slow
@suite("judging")
def test_the_cases_of_judging(case, tmp_path, monkeypatch, capsys):
    require_a_lab()
    program = {"rocky": main, "bash": in_bash}[case["run"][0]]
    check(case, program, folder=tmp_path, monkeypatch=monkeypatch, capsys=capsys)


def test_with_no_sandbox_it_says_how_to_get_one(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ROCKY_DX_BUBBLEWRAP", "no-such-bubblewrap")
    write_files(tmp_path, {"p.toml": INSTALL, "repo/tool": ""})
    assert main(["lab", "run", str(tmp_path / "p.toml"), "--repo", str(tmp_path / "repo")]) == 2
    assert "apt-get install bubblewrap" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"p.toml": "packet = 'pakers'\n" + INSTALL}, "'pakers' is not one of mcp-servers"),
        ({"p.toml": "packet = './gone'\n" + INSTALL}, "gone/packet.toml: No such file"),
        ({"p.toml": "version = 2\n[install]\nsteps = []"}, "version: should be 1"),
        ({"p.toml": "services = ['model']\n" + INSTALL}, "max_requests: is missing"),
        ({"p.toml": "services = ['x']\nmax_requests = 1\n" + INSTALL}, "'x' is not in the file"),
        ({"p.toml": INSTALL + "#" * 200_000}, "limit of 200,000 characters"),
        ({"p.toml": "a = " + "[" * 5000}, "p.toml"),
        ({"p.toml": INSTALL + "timeout = inf"}, "timeout: should be a finite number"),
        ({"p.toml": INSTALL, "fixtures/key": {"$link": "/etc/hostname"}}, "must be a plain file"),
        ({"p.toml": INSTALL, **{f"fixtures/{n}": "" for n in range(1001)}}, "at most 1,000 files"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(files, said, tmp_path, capsys):
    write_files(tmp_path, files | {"repo/tool": ""})
    assert main(["lab", "run", str(tmp_path / "p.toml"), "--repo", str(tmp_path / "repo")]) == 2
    assert said in capsys.readouterr().err


README = """# Tally
```sh
pip install tally
tally path/to/notes.txt /path/to/folder
tally examples/a.txt
tally https://example.org/list
tally <FILE>
git ls-files | tally
tally --watch .
```
## Development
```sh
tally --self-test
```
"""
MANIFEST = "[project]\nname = 'tally'\n[project.entry-points.console_scripts]\ntally = 'tally:main'"


def test_a_draft_installs_the_checkout_and_follows_what_the_readme_can_be_held_to(tmp_path, capsys):
    write_files(tmp_path, {"README.md": README, "pyproject.toml": MANIFEST, "examples/a.txt": "a"})
    assert main(["lab", "draft", str(tmp_path), "--packet", "packers"]) == 0
    drafted = tomllib.loads(capsys.readouterr().out)
    assert (drafted["packet"], drafted["install"]["steps"]) == (
        "packers",
        ['pip install "${CHECKOUT}"'],
    )
    assert [each["run"] for each in drafted["instructions"]] == [
        "tally path/to/notes.txt path/to/folder",
        '(cd "$CHECKOUT" && tally examples/a.txt)',
    ]
    assert "> path/to/notes.txt" in drafted["setup"] and "folder/sample.txt" in drafted["setup"]
