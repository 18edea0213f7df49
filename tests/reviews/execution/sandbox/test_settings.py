import pytest

from reviews.execution.sandbox.settings import Settings
from scoring.formats.errors import InputError


def test_settings_come_from_the_environment(tmp_path):
    (tmp_path / "bin").mkdir()
    environ = {
        "ROCKY_DX_BUDGET_SECONDS": " 1200 ",
        "ROCKY_DX_MEMORY_MB": "",
        "ROCKY_DX_ALLOWED_HOSTS": "Files.example.org, *.example.net mirror:8080",
        "ROCKY_DX_TOOLS": str(tmp_path),
    }
    hosts = ("files.example.org", "*.example.net", "mirror:8080")
    assert Settings.from_environment(environ) == Settings(
        budget_seconds=1200, allowed_hosts=hosts, tools=(tmp_path,)
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ROCKY_DX_DISK_MB", "4G"),
        ("ROCKY_DX_PROCESSES", "0"),
        ("ROCKY_DX_ALLOWED_HOSTS", "https://example.org"),
        ("ROCKY_DX_TOOLS", "tools"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"{name}: '{value}' is not"):
        Settings.from_environment({name: value})
