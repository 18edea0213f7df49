"""`rocky serve` as a process: what it starts, restarts and leaves behind."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from rocky.commands.main import main
from tests.support.cluster import health
from tests.support.servers import alive, children, family
from tests.support.site import running_site, wait_for

pytestmark = pytest.mark.slow


def test_killed_children_are_restarted_and_a_stop_leaves_nothing(tmp_path):
    # It is started in a folder of someone else's code, which no child may import. As under the
    # `rocky` script, Python itself does not put that folder on the path.
    for name in ("whitenoise", "granian", "markdown_it"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the folder')")
    with running_site(tmp_path, "--workers=1", PYTHONSAFEPATH="1") as site:
        first = children(site.process.pid)
        everyone = family(site.process.pid)
        assert len(first) == 5
        for pid in first:
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: len(children(site.process.pid).keys() - first) == 5, "new children")
        wait_for(lambda: site.answers() and health(site).json()["status"] == "ok", "recovery")
        assert "rocky: web ended (-9); restarting" in site.log.read_text()

        everyone |= family(site.process.pid)
        site.process.terminate()
        assert site.process.wait(60) == 0
        assert alive(everyone) == []
        assert "imported from the folder" not in site.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a child of its parent's end")
def test_a_supervisor_that_is_killed_takes_its_children_along(tmp_path):
    with running_site(tmp_path, "--workers=1", "--only", "web") as site:
        [server] = children(site.process.pid)
        [worker] = children(server)
        os.kill(worker, signal.SIGKILL)
        wait_for(lambda: not alive([worker]) and site.answers(), "a new worker")
        everyone = family(site.process.pid)
        assert server in everyone and len(alive(everyone)) == 2
        site.process.kill()
        wait_for(lambda: not alive(everyone), "the children to end")


def test_a_child_that_cannot_start_is_tried_less_and_less_often():
    code = "from rocky.supervisor import supervise; supervise({'web': ['false']})"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as run:
        endings = [run.stderr.readline().partition("; ")[2] for _ in range(3)]
        run.terminate()
    assert endings == ["restarting\n", "restarting in 1 s\n", "restarting in 2 s\n"]
    assert run.returncode == 0


def test_a_busy_port_is_explained(capsys, monkeypatch):
    monkeypatch.setenv("ROCKY_URL", "http://127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", f"--port={port}"]) == 2
    assert capsys.readouterr().err == (
        f"rocky: cannot listen on 127.0.0.1:{port}: Address already in use; try another --port\n"
    )


@pytest.mark.parametrize("option", ["--port=0", "--port=65536", "--workers=0"])
def test_an_impossible_number_is_explained(option, capsys):
    assert main(["serve", option]) == 2
    assert "--port should be from 1 to 65535, and --workers 1 or more" in capsys.readouterr().err
