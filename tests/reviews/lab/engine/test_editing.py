from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.evidence.tree import FolderTree
from reviews.lab.engine import editing
from reviews.lab.engine.leads import leads
from scoring.formats import InputError
from tests.support.cases import write_files

CHECK = "[[checks]]\nclaim = 'c1'\nrun = 'a'\n"
STYLES = [
    f"version = 1 # why\n[install]\nsteps = []\n{CHECK}expect.exit = 1\n",
    "version = 1 # why\ninstall.steps = []\nchecks = [{ claim = 'c1', run = 'a' }]\n",
    f"version = 1 # why\ninstall = {{ steps = [] }}\n{CHECK}[checks.expect]\nexit = 1",
]
COMMANDS = st.text(st.sampled_from("a '\"\\\n\t$é\x1b#"), min_size=1).filter(str.strip)


@pytest.mark.parametrize("text", STYLES)
@given(command=COMMANDS)
def test_any_part_can_be_changed_and_the_rest_stays(text, command):
    row = {
        "claim": "c2",
        "run": command,
        "expect": {"contains": [command], "at_most": Decimal("0.1")},
    }
    changes = {
        "setup": command,
        "install.steps": [command],
        "install.fixes": [{"run": command, "note": "n"}],
        "verbs.pack": command,
        "checks.0": row,
        "checks.1": row,
        "timing": {"run": command},
        "disclosed": [{"subject": "s", "why": command}],
        "packet": "p",
    }
    for path, value in changes.items():
        text = editing.put(text, path.split("."), value)
    assert {path: editing.get(text, path.split(".")) for path in changes} == changes
    assert "# why" in text and editing.unfinished(text) == []
    for path in ("checks.0", "checks.0", "timing", "verbs.pack"):
        text = editing.put(text, path.split("."), None)
    assert not editing.get(text, ["checks"]) and editing.unfinished(text) == []


def test_a_protocol_may_be_unfinished_but_not_wrong():
    text = editing.put(STYLES[0], ["checks", "1"], {"claim": "c2"})
    assert editing.unfinished(text) == ["checks[1].run: is missing"]
    with pytest.raises(InputError, match="repeats"):
        editing.unfinished(editing.put(text, ["timing"], {"run": "a", "repeats": 0}))


def test_leads_are_in_what_would_run(tmp_path):
    files = {
        "src/a.py": "# see https://docs.made-up.invalid\nget('https://api.made-up.invalid/x')\nopen('~/.ssh/k')",
        "tests/test_a.py": "https://test.made-up.invalid",
        "package.json": '{"homepage": "https://home.made-up.invalid",\n'
        '"scripts": {"postinstall": "x"}}',
        "hooks/hooks.json": '{"command": "./start"}',
    }
    found = leads(FolderTree(write_files(tmp_path, files)))
    assert {
        kind: [(each.what, each.line) for each in listed] for kind, listed in found.items()
    } == {
        "Hosts": [("api.made-up.invalid", 2)],
        "Install scripts": [("postinstall", 2)],
        "Hooks": [("./start", 1)],
        "Paths to secrets": [(".ssh", 3)],
    }
