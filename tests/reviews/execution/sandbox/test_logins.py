import base64
import random
from urllib.parse import quote

import pytest

from reviews.execution.sandbox.logins import SETTING, Login, with_logins
from reviews.execution.sandbox.registries import Mirror, Registries
from reviews.execution.sandbox.settings import Settings
from scoring.formats import InputError

MIRROR = Mirror("https://py.invalid/team/simple")


def is_sent(login, path):
    [mirror] = with_logins(Registries(python=(MIRROR,)), [Login.read(login)]).python
    return mirror.authorization_for(path) is not None


@pytest.mark.parametrize("given", ["py.invalid/team", "py.invalid:443/team/", "PY.invalid"])
@pytest.mark.parametrize(
    ("path", "is_covered"),
    [
        ("/team/simple/greeter/", True),
        ("/team/files/greeter-1.0%2Bcpu.whl", True),
        ("/team/@scope%2fname", True),
        ("/private/simple/", False),
        ("/team-private/simple/", False),
        ("/team/../private/", False),
        ("/team/%2e%2E/private/", False),
        ("/team/%25252e%25252e/private/", False),
        ("/team/.%09./private/", False),
        ("/team/%c0%ae%c0%ae/private/", False),
        ("/team/%u002e%u002e/private/", False),
        ("/team/a;b\\c", False),
    ],
)
def test_a_login_covers_only_its_registrys_path(given, path, is_covered):
    assert is_sent(f"https://ada:hunter2@{given}", path) == is_covered


@pytest.mark.parametrize(
    "given",
    [
        "http://ada:hunter2@py.invalid:443/team/",
        "https://ada:hunter2@py.invalid:8443/team/",
        "https://ada:hunter2@js.invalid/team/",
        "https://ada:hunter2@py.invalid/team/simple/other/",
    ],
)
def test_a_login_for_another_place_is_not_used(given):
    assert not is_sent(given, "/team/simple/greeter/")


def test_a_login_for_the_index_alone_is_not_sent_beside_it():
    login = "https://ada:hunter2@py.invalid/team/simple"
    assert is_sent(login, "/team/simple/greeter/") and not is_sent(login, "/team/files/a.whl")


def test_any_encoded_login_is_read_as_it_was_meant():
    draw = random.Random(7)
    for _ in range(200):
        password = "".join(draw.choices("ab:/@?#% ,é\n", k=draw.randint(0, 12)))
        text = f"https://ada:{quote(password, safe='')}@py.invalid/ https://:t%2F@js.invalid/"
        settings = Settings.from_environment({SETTING: text})
        pair = base64.b64encode(f"ada:{password}".encode()).decode()
        assert [each.authorization for each in settings.logins] == [f"Basic {pair}", "Bearer t/"]
        assert pair not in repr(settings)


@pytest.mark.parametrize(
    "entry",
    [
        "hunter2",
        "https://py.invalid/hunter2/",
        "https://ada:hunter2/x@py.invalid/",
        "https://ada:hunter2#@py.invalid/",
        "https://:hunter2%0A@py.invalid/",
        "ftp://ada:hunter2@py.invalid/",
    ],
)
def test_a_bad_login_is_named_by_its_place_and_never_quoted(entry):
    with pytest.raises(InputError, match=f"{SETTING}: entry 2 is not like") as refusal:
        Settings.from_environment({SETTING: f"https://:t@js.invalid/ {entry}"})
    assert "hunter2" not in str(refusal.value)
