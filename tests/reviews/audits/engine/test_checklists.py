import json
from pathlib import Path

import pytest

from reviews.audits.engine.auditor import audit
from reviews.audits.engine.checklists import CHECKLISTS
from scoring.dx.standard import standard
from tests.support.cases import write_files
from tests.support.projects import NO_SANDBOX, PYPROJECT, node_project, python_project


@pytest.fixture
def read(tmp_path):
    return lambda files: audit(write_files(tmp_path, files), settings=NO_SANDBOX)


def test_every_area_has_a_published_checklist_of_100_points():
    manual = (Path(__file__).parents[4] / "docs" / "dx.md").read_text(encoding="utf-8")
    assert list(CHECKLISTS) == list(standard().areas)
    for items in CHECKLISTS.values():
        assert sum(item.points for item in items) == 100
        assert [item.title for item in items if f"{item.title} ({item.points})" not in manual] == []


@pytest.mark.parametrize(
    ("files", "aside"),
    [
        (python_project(), []),
        (node_project(), ["cli"]),
        ({"pyproject.toml": PYPROJECT.partition("scripts")[0]}, ["cli"]),
        ({"pyproject.toml": PYPROJECT + 'classifiers = ["Environment :: Console"]'}, ["sdk"]),
        ({"package.json": json.dumps({"name": "tool", "bin": "cli.js"})}, ["sdk"]),
        ({"package.json": json.dumps({"name": "site"})}, []),
    ],
)
def test_an_area_is_set_aside_only_on_a_signal(read, files, aside):
    assert [key for key, area in read(files).record.areas.items() if area.signal] == aside


def test_a_broken_link_is_debt_with_its_evidence(read):
    files = python_project()
    files["README.md"] += "See [the licence](LICENSE) and [the guide](docs/guide.md#start).\n"
    [finding] = read(files).result.findings
    assert (finding.severity, finding.detail) == ("P3", "Missing: docs/guide.md.")


@pytest.mark.parametrize(("extra", "status"), [({}, "failed"), ({"PKG-INFO": ""}, "not_observed")])
def test_what_an_archive_leaves_out_is_not_held_against_it(read, extra, status):
    checks = read(python_project() | extra).checks
    assert [check.status for check in checks if check.title == "CI is configured"] == [status]
