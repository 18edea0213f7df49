import json

import pytest

from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.runner import run_protocol
from tests.support import registry
from tests.support.lab import INSTALL, bash, check, python, require_a_lab, run_tool, seen
from tests.support.loopback import Handler, listen
from tests.support.projects import sandbox_settings

slow = pytest.mark.slow


@slow
def test_slips_in_a_command_are_untested_and_what_was_seen_is_a_miss(tmp_path):
    checks = [
        check("tooll | wc -l", "expect = { at_most = 1 }"),
        check("echo $(tooll)", "expect = { lacks = ['x'] }"),
        check("tool ((", ""),
        check(
            "python3 -c 'x = bytearray(b\"x\") * 90_000_000'", "expect = { megabytes_at_most = 50 }"
        ),
        check("true", "expect = { megabytes_at_most = 8 }"),
        check("echo 1 > /dev/stdout; tool a", 'expect = { equals = "1\\na" }'),
        check(
            "python3 -c \"import urllib.request as r; r.urlopen('http://x.invalid')\"",
            "expect = { offline = true }",
        ),
    ]
    protocol = INSTALL + "[verbs]\ntool = 'tool \"$1\"'\n" + "".join(checks)
    steps = run_tool(tmp_path, bash('echo "$1"'), protocol).steps[1:]
    assert [step.outcome or step.reason for step in steps] == [
        *("missing_tool", "missing_tool", "bad_command", "miss", "hit", "hit", "miss")
    ]


@slow
@pytest.mark.parametrize(
    ("step", "reason"), [("no-such-installer", "missing_tool"), ("sleep 9", "timeout")]
)
def test_an_install_that_we_stopped_is_unmeasured(tmp_path, step, reason):
    report = run_tool(
        tmp_path, "", f"version = 1\n[install]\nsteps = ['{step}']\ntimeout = 1\n" + check("true")
    )
    assert (report.results, [u["reason"] for u in report.untested]) == (
        {},
        [reason, "not_installed"],
    )


@slow
def test_pip_is_at_hand_its_mirror_is_not_named_and_a_long_output_is_cut(tmp_path):
    command = "pip --version; echo ${PIP_INDEX_URL:-[registry]}; seq 100000"
    report = run_tool(tmp_path, "", INSTALL + check(command))
    first, second, *rest = report.steps[-1].output.splitlines()
    assert (first[:4], second, rest[-1]) == ("pip ", "[registry]", "100000")
    assert len(report.steps[-1].output) <= 4000 and "pip" in report.machine["packages"]


@slow
def test_a_packet_with_an_untested_task_is_unmeasured(tmp_path):
    packet = "version = 1\nname = 'p'\n[verbs]\nsay = 'Print'\n[baseline]\nname = 'echo'\n"
    packet += "[[tasks]]\ntask = 'Says'\nrun = 'say'\n[[tasks]]\ntask = 'Other'\nrun = 'sayy'"
    report = run_tool(tmp_path, bash("true"), INSTALL + "[verbs]\nsay = 'tool'", packet)
    assert not {"performance", "ab"} & report.results.keys()


KEY = "made-up-key-for-the-stand-in"
# It asks the model with or without a skill in the prompt, and prints how long the answer is.
ASK = python(
    "import sys\n"
    "asked = web.Request(os.environ['MODEL_URL'] + '/messages', sys.argv[1].encode())\n"
    "asked.add_header('x-api-key', os.environ['MODEL_KEY'])\n"
    "print(answer := web.urlopen(asked).read().decode(), os.environ); print(len(answer.split()))"
)


@pytest.fixture
def model(tmp_path, monkeypatch):
    class StandIn(Handler):
        def do_POST(self):
            prompt = self.rfile.read(int(self.headers["Content-Length"]))
            server.asked.append((self.path, self.headers.get_all("x-api-key")))
            self.reply(200, f"You sent {self.headers['x-api-key']} and ".encode() + prompt)

    with listen(StandIn) as server:
        server.asked = []
        (tmp_path / "services.toml").write_text(
            f"[model]\nurl = 'http://127.0.0.1:{server.server_port}/v1'\nheader = 'X-Api-Key'\n"
            f"key = '{KEY}'\nvariables = {{ MODEL_URL = '{{url}}', MODEL_KEY = 'unused' }}"
        )
        monkeypatch.setenv("ROCKY_LAB_SERVICES", str(tmp_path / "services.toml"))
        (tmp_path / "repo").mkdir()
        yield server


def with_a_model(limit, more=""):
    ab = "[ab]\nwith = 'tool \"skill task\"'\nwithout = 'python ask task'\nrepeats = 2\n"
    setup = "setup = 'cp $CHECKOUT/tool ask'\n"
    return f"{setup}services = ['model']\nmax_requests = {limit}\n{INSTALL}{ab}{more}"


@slow
def test_an_ab_of_a_skill_through_a_service_never_holds_the_key(tmp_path, model):
    offline = check("tool x", "expect = { offline = true }")
    outside = check("MODEL_URL=${MODEL_URL%/v1}/admin tool x", "expect = { exit = 1 }", "c2")
    report = run_tool(tmp_path / "repo", ASK, with_a_model(5, offline + outside))
    assert report.results["ab"] == {"with": [6, 6], "without": [5, 5]}
    assert [each["outcome"] for each in report.results["claim_checks"]] == ["miss", "hit"]
    assert model.asked == [("/v1/messages", [KEY])] * 5
    assert seen(report) == [] and KEY not in json.dumps(report.data(), default=str)


@slow
def test_what_needs_more_requests_than_allowed_is_untested(tmp_path, model):
    report = run_tool(tmp_path / "repo", ASK, with_a_model(3))
    assert (len(model.asked), [each["reason"] for each in report.untested]) == (
        3,
        ["request_limit"],
    )
    assert "ab" not in report.results


@slow
def test_a_tool_is_provided_off_the_clock(tmp_path):
    require_a_lab()
    protocol = 'version = 1\n[install]\nsteps = ["uv | grep 0.9.0"]\ntimeout = 1\n'
    with registry.serve() as served:
        served.add_wheel("uv", "0.9.0", uv="echo uv 0.9.0")
        (tmp_path / "uv.toml").write_text('required-version = "0.9.0"')
        served.delay, settings = 1, sandbox_settings(registries=served.registries)
        recipe = Recipe(protocol=Source(text=protocol))
        report = run_protocol(tmp_path, recipe, {}.__getitem__, settings=settings)
    assert (report.results["install"]["fails_as_written"], report.observations) == (False, ())
