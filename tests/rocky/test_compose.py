"""That the files for Docker agree with the code. No test builds or runs them."""

import re
import shlex
import tomllib
from pathlib import Path

import yaml

from rocky import web
from rocky.commands.serve import PARTS

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "compose.yaml").read_text())


def test_every_part_runs_and_only_the_audits_worker_is_let_make_a_sandbox():
    loosened = {}
    for service in COMPOSE["services"].values():
        assert not service.keys() & {"privileged", "cap_add"}
        words = shlex.split(service["command"]) if "build" in service else []
        options = service.get("security_opt", [])
        lifted = {option.partition("=")[0] for option in options if option.endswith("unconfined")}
        loosened |= {part: lifted for part in PARTS if part in words}
    assert loosened.pop("audits") == {"seccomp", "apparmor", "systempaths"}
    assert loosened == {part: set() for part in PARTS if part != "audits"}


def test_the_proxy_closes_an_idle_connection_before_the_site_does():
    [seconds] = re.findall(r"keepalive (\d+)s", COMPOSE["configs"]["caddy"]["content"])
    assert int(seconds) < web.KEEP_ALIVE_SECONDS


def test_the_build_is_given_all_that_goes_into_the_wheel():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    wheel = build["targets"]["wheel"]
    needed = {
        Path(path).parts[0] for path in (*wheel["only-include"], *wheel.get("force-include", ()))
    }
    assert needed <= set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
