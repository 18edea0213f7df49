import pytest

from reviews.audits.engine import gates
from reviews.audits.engine.github import CheckRun, CiEvidence
from reviews.evidence.tree import FolderTree
from reviews.execution.reading.project import Project
from tests.support.cases import write_files
from tests.support.projects import node_project

WORKFLOW = """\
jobs:
  build:
    steps: [{run: npm ci}, {run: npm test}]
  each:
    name: Node.js ${{ matrix.node }} on ${{ matrix.os }}
    steps: [{uses: ./.github/actions/check}]
  test-types:
    steps: [{run: npx tsc}]
  publish-to-test-pypi:
    steps: [{run: twine upload}]
"""


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("build (20.x)", True),
        ("Release / build", True),
        ("Node.js 22 on ubuntu", True),
        ("test-types", False),
        ("publish-to-test-pypi", False),
        ("ci/elsewhere: tests", True),
        ("ci/elsewhere: deploy-to-test", False),
    ],
)
def test_a_run_counts_as_tests_by_what_its_job_runs(tmp_path, name, counts):
    files = node_project() | {
        ".github/workflows/ci.yml": WORKFLOW,
        ".github/actions/check/action.yml": "runs:\n  steps:\n    - run: npx vitest run",
    }
    run = CheckRun(name=name, status="completed", conclusion="success")
    ci = CiEvidence(commit="abc", status="passed", runs=(run,))
    project = Project(FolderTree(write_files(tmp_path, files)))
    assert gates.test_runs(ci, project) == [run] * counts
