import os
import secrets
import socket
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from reviews.execution.sandbox.box import KEPT_CHARACTERS, SandboxUnavailable
from reviews.execution.sandbox.starting import open_sandbox
from tests.support import needs
from tests.support.cases import write_files
from tests.support.projects import OFFLINE, sandbox_settings

pytestmark = pytest.mark.slow


def running(marker):
    """Whether any process of the host has the marker in its command line."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if marker.encode() in path.read_bytes():
                return True
    return False


def test_a_step_works_on_a_copy_that_lasts_between_steps(sandbox, tmp_path):
    box = sandbox()
    assert box.run('cd "$CHECKOUT"; cat note.txt; echo changed > note.txt').output == "as committed"
    run = box.run('cat "$CHECKOUT/note.txt"; exit 3')
    assert (run.output, run.code, run.passed) == ("changed\n", 3, False)
    assert (tmp_path / "checkout/note.txt").read_text() == "as committed"


def test_a_step_reads_no_file_or_variable_of_the_host(sandbox, tmp_path, monkeypatch):
    secret = secrets.token_hex()
    write_files(tmp_path, {"home/token": secret, "checkout/.git/config": secret})
    (tmp_path / "checkout/link").symlink_to(tmp_path / "home/token")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ROCKY_SECRET_KEY", secret)
    run = sandbox().run(
        f"cat {tmp_path}/home/token ~/token $CHECKOUT/link $CHECKOUT/.git/config; "
        "env; cat /proc/*/environ"
    )
    assert run.output.count("No such file") == 4
    assert secret not in run.output


def test_every_namespace_is_the_sandboxs_own(sandbox):
    names = ["user", "pid", "net", "ipc", "uts", "mnt", "cgroup"]
    inside = sandbox().run(f"cd /proc/self/ns; readlink {' '.join(names)}").output.split()
    assert len(inside) == len(names)
    assert not set(inside) & {str(Path("/proc/self/ns", name).readlink()) for name in names}


def test_only_the_limited_folders_can_be_written(sandbox):
    run = sandbox().run("touch /a /etc/a /dev/a /usr/lib/a /tmp/a")
    assert run.output.count("Read-only file system") == 4


def test_an_operators_tools_run_from_a_private_folder_without_its_settings(sandbox, tmp_path):
    prefix = write_files(tmp_path / "kit", {"bin/hello": "echo hello", "etc/token": "secret"})
    (prefix / "bin/hello").chmod(0o755)
    assert sandbox(tools=(prefix,)).run(f"hello; ls {prefix}").output == "hello\nbin\n"


def test_a_step_cannot_reach_a_service_of_the_host(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as service:
        run = sandbox().run(f"echo hello > /dev/tcp/127.0.0.1/{service.getsockname()[1]}")
        service.setblocking(False)
        with pytest.raises(BlockingIOError):
            service.accept()
    assert "Connection refused" in run.output


@pytest.mark.parametrize(
    ("then", "timeout", "ending"), [("exit 0", None, "exited"), ("sleep 60", 1, "timeout")]
)
def test_no_child_outlives_its_step(sandbox, then, timeout, ending):
    marker = secrets.token_hex()
    script = f"setsid bash -c 'touch /tmp/up; sleep 60; : {marker}' &"
    run = sandbox().run(f"{script} until [ -f /tmp/up ]; do :; done; {then}", timeout=timeout)
    assert run.ending == ending
    assert not running(marker)


def test_a_listener_that_raises_ends_every_process(tmp_path):
    marker = secrets.token_hex()

    def cancel(text):
        if text:
            assert running(marker)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), open_sandbox(tmp_path, sandbox_settings()) as box:
        box.run(f"echo up; sleep 60; : {marker}", on_output=cancel)
    assert not running(marker)


FILL_AN_ANONYMOUS_FILE = (
    'import os, time; file = os.memfd_create("a")\n'
    "for _ in range(80): os.write(file, bytes(1_000_000))\ntime.sleep(60)"
)
HOLD_60_MB = "python3 -c 'import time; held = b\"x\" * 60_000_000; time.sleep(60)'"


@pytest.mark.parametrize(
    ("limit", "script", "ending"),
    [
        ({"memory_mb": 100}, f"{HOLD_60_MB} & {HOLD_60_MB} & wait", "memory"),
        ({"memory_mb": 50}, f"python3 -c '{FILL_AN_ANONYMOUS_FILE}'", "memory"),
        ({"processes": 10}, "for n in {1..40}; do sleep 60 & done; wait", "processes"),
        ({"disk_mb": 5}, "head -c 9M /dev/zero > ~/big", "disk"),
        ({"disk_mb": 1}, "touch ~/{1..2000}; sleep 60", "disk"),
        ({"output_mb": 1}, "head -c 2M /dev/zero; sleep 60", "output"),
        ({"budget_seconds": 0.2}, "sleep 60", "timeout"),
    ],
)
def test_a_limit_ends_the_step(sandbox, limit, script, ending):
    run = sandbox(**limit).run(script)
    assert (run.ending, run.passed) == (ending, False)
    assert len(run.output) <= KEPT_CHARACTERS
    assert "\0" not in run.output


def test_the_kernel_itself_refuses_a_process_or_allocation_past_the_limit(sandbox):
    box = sandbox(processes=3, memory_mb=100)
    assert "MemoryError" in box.run("python3 -c 'bytearray(500_000_000)'").output
    forks = "import os\nfor _ in range(9):\n    os.fork() or os._exit(0)"
    run = box.run(f"exec python3 -c '{forks}'")
    # Either the watch sees the last process, or the program sees the refusal first.
    assert run.ending == "processes" or "Resource temporarily unavailable" in run.output
    assert box.run("ulimit -u 9999").code == 1


def test_a_step_cannot_end_the_process_that_watches_it(sandbox):
    box = sandbox()
    box.run("kill -INT 1; kill -KILL 1; kill -STOP 1")
    assert box.run("echo alive").output == "alive\n"


def test_a_server_ends_its_step_by_answering(sandbox):
    run = sandbox().run("python3 -m http.server --bind 127.0.0.1 8000", serves_after=0)
    assert (run.ending, run.passed) == ("answered", True)


def test_a_server_error_is_no_answer(sandbox):
    server = (
        "import socket; door = socket.create_server(('127.0.0.1', 8000))\n"
        "for _ in range(2): guest = door.accept()[0]; guest.recv(99); guest.send(b'HTTP/1.0 500')\n"
        "raise SystemExit(4)"
    )
    assert sandbox().run(f'python3 -c "{server}"', serves_after=0).code == 4


@pytest.mark.parametrize("program", ["no-such-bubblewrap", "false"])
def test_a_sandbox_that_cannot_start_says_how_to_get_one(tmp_path, program):
    with pytest.raises(SandboxUnavailable, match="install bubblewrap"):
        open_sandbox(tmp_path, replace(OFFLINE, bubblewrap=program)).__enter__()


def test_a_checkout_must_fit_the_disk_limit(sandbox, tmp_path):
    (tmp_path / "checkout/big").write_bytes(os.urandom(2_000_000))
    with pytest.raises(SandboxUnavailable, match="ROCKY_DX_DISK_MB"):
        sandbox(disk_mb=1)


def test_node_works_inside(sandbox):
    needs.program("node")
    assert sandbox().run("node -p 1+1").output == "2\n"


def test_it_has_an_interface_that_leads_nowhere(sandbox):
    run = sandbox().run("cat /proc/net/dev; echo routes: $(tail -n +2 /proc/net/route | wc -l)")
    if "eth0" not in run.output:
        needs.lacking("a kernel that lets us add a bridge")
    assert run.output.endswith("routes: 0\n")


def test_a_forbidden_system_call_is_refused_and_named(sandbox):
    box = sandbox()
    run = box.run("unshare --mount true; grep Seccomp: /proc/self/status")
    assert (run.refused_calls, run.output.split()[-1]) == (["unshare"], "2")
    assert "not permitted" in run.output and box.run("true").refused_calls == []


def test_a_step_keeps_to_its_cores(sandbox):
    widen = "import os; os.sched_setaffinity(0, range(999)); print(len(os.sched_getaffinity(0)))"
    assert sandbox(cores=1).run(f"python3 -c '{widen}'").output == "1\n"


def test_apparmors_refusal_comes_with_its_cure(tmp_path, monkeypatch):
    refusal = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2"
    write_files(tmp_path, {"bwrap": refusal, "switch": "1\n", "checkout/a": ""})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setattr("reviews.execution.sandbox.starting.APPARMOR_SWITCH", tmp_path / "switch")
    settings = replace(OFFLINE, bubblewrap=str(tmp_path / "bwrap"))
    with pytest.raises(SandboxUnavailable, match=f"profile bwrap {tmp_path}/bwrap .* userns,"):
        open_sandbox(tmp_path / "checkout", settings).__enter__()


def test_node_gyp_is_shown_the_headers_of_this_node(sandbox):
    needs.program("node")
    asked = 'test "$npm_config_nodedir/bin/node" -ef "$(node -p process.execPath)"'
    assert sandbox().run(asked).passed
