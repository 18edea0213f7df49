"""A package mirror that wants a login, which the host has in pip's settings."""

import pytest

from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.settings import lab_settings
from tests.support import registry
from tests.support.lab import check, require_a_lab

pytestmark = pytest.mark.slow


@pytest.fixture
def mirror(monkeypatch):
    """Its address, with the login."""
    require_a_lab()
    with registry.serve() as served:
        served.wants_a_login = True
        served.add_wheel("private", "1.0", private="echo trade secret")
        url = served.url.replace("//", "//ada:hunter2@")
        monkeypatch.setenv("PIP_INDEX_URL", f"{url}/simple")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{url}/simple")
        yield url


def run(folder, install, command, **variables):
    protocol = f"version = 1\n[install]\nsteps = ['{install}']\n"
    protocol += check(command, "expect = { contains = ['trade'] }")
    recipe = Recipe(protocol=Source(text=protocol))
    return run_protocol(folder, recipe, {}.__getitem__, settings=lab_settings(variables))


@pytest.mark.parametrize(
    ("install", "command"),
    [("pip install private", "private"), ("uv", "private"), ("true", "pip install private; true")],
)
def test_a_refusal_names_the_setting_and_is_not_the_tools_fault(tmp_path, mirror, install, command):
    report = run(tmp_path, install, command)
    assert "miss" not in [step.outcome for step in report.steps]
    first = next(step for step in report.steps if step.reason)
    assert "ROCKY_DX_REGISTRY_LOGINS" in first.why
    assert "trade secret" not in str(report.data())


def test_the_operators_login_installs_and_is_not_shown(tmp_path, mirror):
    report = run(tmp_path, "pip install private", "private; env", ROCKY_DX_REGISTRY_LOGINS=mirror)
    assert [step.outcome for step in report.steps] == ["hit", "hit"]
    assert "hunter2" not in str(report.data())


def test_poetry_and_pdm_are_sent_to_the_mirror_that_pip_uses(tmp_path, mirror):
    same = 'test "$PIP_INDEX_URL $PIP_INDEX_URL" = "$PDM_PYPI_URL $POETRY_PYPI_MIRROR_URL"'
    report = run(tmp_path, same, "echo trade", ROCKY_DX_REGISTRY_LOGINS=mirror)
    assert [step.outcome for step in report.steps] == ["hit", "hit"]
