"""Time the lab beside a plain shell and hyperfine.

    python -m benchmarks.lab [--rounds N]

Needs bubblewrap, strace and hyperfine. Exits 1 if a target is missed.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks.speed.editors import signed_in
from reviews.execution.progress import Listener
from reviews.lab.engine import editing
from reviews.lab.engine import recipe as recipes
from reviews.lab.engine.benches import Benches, Environment, open_benches
from reviews.lab.engine.clean import CleanSandbox
from reviews.lab.engine.preparing import Preparation
from reviews.lab.engine.protocol import CommandSpec
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.session import Session
from reviews.lab.engine.settings import lab_settings
from reviews.lab.engine.steps import checks, timing
from reviews.lab.engine.trying import WarmBench
from tests.support.lab import check
from tests.support.site import PASSWORD, running_site, wait_for

RECIPE = Recipe(protocol=Source(text="version = 1\ninstall.steps = []\nsetup = 'seq 100 > a'"))
SHORT = ["true", "seq 1000 | sort -r | wc -l", "perl -e 'use POSIX; print 1'"]
LONG = ["sleep 0.1", "perl -e '$x += $_ for 1..5e6'", "seq 3000000 | gzip | wc -c"]

Figure = tuple[str, float, float, str]
"""What was measured, its value, the most that it may be, and its unit."""


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def no_files(sha256: str) -> bytes:
    raise KeyError(sha256)


def getting_ready(checkout: Path, rounds: int) -> Iterator[Figure]:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        with open_benches(checkout, lab_settings()):
            times.append((time.perf_counter() - started) * 1000)
    yield "The first sandbox is ready", times[0], 1000, "ms"
    yield "A later sandbox is ready", median(times[1:]), 1000, "ms"


def trying(checkout: Path, rounds: int) -> Iterator[Figure]:
    with closing(WarmBench()) as warm:
        asked = CommandSpec(run=SHORT[1]), checkout, RECIPE, no_files
        attempt = partial(warm.attempt, *asked, settings=lab_settings(), listener=Listener())
        attempt()
        yield "A second try", median(milliseconds(attempt) for _ in range(rounds)), 1000, "ms"


def running(checkout: Path, rounds: int) -> Iterator[Figure]:
    with open_benches(checkout, lab_settings()) as benches:
        session = Session(benches, Environment({}), Listener())
        Preparation(session, benches, no_files).run(RECIPE)
        for command in SHORT:
            ours = partial(session.run_step, checks.CHECK, "", CommandSpec(run=command))
            plain = partial(subprocess.run, ["bash", "-c", command], capture_output=True)
            added = median(milliseconds(ours) - milliseconds(plain) for _ in range(rounds))
            yield f"Added to `{command}`, watched", added, 100, "ms"
        for command in LONG:
            spec = CommandSpec(run=command)
            step, _ = session.run_step(timing.TOOL, "", spec)
            pairs = [
                (session.repeat(step, spec, timed=True).run.seconds, hyperfine(command))
                for _ in range(rounds)
            ]
            mine, theirs = map(median, zip(*pairs, strict=True))
            label = f"Off hyperfine's {theirs * 1000:.0f} ms for `{command}`"
            yield label, abs(mine / theirs - 1) * 100, 5, "%"


def controls(checkout: Path, rounds: int) -> Iterator[Figure]:
    """The example packer's run, with the time that opening, `verify` and controls take of it."""
    example = recipes.SHIPPED.parent / "examples/satchel"
    recipe, contents = recipes.load(example / "protocol.toml")
    spent: list[tuple[float, float]] = []

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            started = time.perf_counter()
            result = method(*args, **kwargs)
            # A method that is called by another must not be counted twice.
            spent[:] = [each for each in spent if each[0] < started]
            spent.append((started, time.perf_counter() - started))
            return result

        return wrapper

    shares = []
    with ExitStack() as stack:
        for owner, name in ((CleanSandbox, "_open"), (Benches, "control"), (Benches, "_verified")):
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        for _ in range(max(rounds // 7, 1)):
            spent.clear()
            read = contents.__getitem__
            run = partial(run_protocol, example / "tool", recipe, read, settings=lab_settings())
            whole = milliseconds(run) / 1000
            added = sum(seconds for _, seconds in spent)
            shares.append(100 * added / (whole - added))
    yield "The second sandbox and the controls add to a packer's run", median(shares), 25, "%"


def mcp_packet(checkout: Path, rounds: int) -> Iterator[Figure]:
    """The example MCP server's run with its packet, less one without it, and less its start-ups."""
    example = recipes.SHIPPED.parent / "examples/larder"
    recipe, _ = recipes.load(example / "protocol.toml")
    text = editing.put(recipe.protocol.text, ["checks"], None)
    whole = Recipe(protocol=Source(text=text), packet=recipe.packet)
    run = partial(run_protocol, example / "tool", whole, no_files, settings=lab_settings())
    added = []
    for _ in range(max(rounds // 7, 1)):
        with_the_packet = milliseconds(run)
        start_up = milliseconds(partial(subprocess.run, [example / "tool/larder"], input=b""))
        added.append(with_the_packet - milliseconds(partial(run, only=[])) - 2 * start_up)
    yield "The mcp-servers packet, beyond the server's start-ups", median(added), 3000, "ms"


def hyperfine(command: str) -> float:
    """One run, so that both are timed in turns."""
    with tempfile.NamedTemporaryFile() as file:
        flags = shlex.split("--runs 1 --shell bash --output pipe --export-json")
        subprocess.run(["hyperfine", *flags, file.name, command], check=True, capture_output=True)
        return float(json.load(file)["results"][0]["median"])


def lab_tab(checkout: Path, rounds: int) -> Iterator[Figure]:
    """The tab of a review with 200 claims, after a run whose every transcript is of full length."""
    claims = [{"id": f"k{n}", "text": f"It does the thing numbered {n}."} for n in range(200)]
    protocol = "version = 1\ninstall.steps = []\n"
    protocol += "".join(check("seq 2000", claim=claim["id"]) for claim in claims)
    changes = [{"path": f"claims.{each['id']}", "was": None, "value": each} for each in claims]
    with tempfile.TemporaryDirectory() as folder, running_site(Path(folder)) as site:
        token = site.add_cast(examples=True)["editor"]

        def api(method: str, path: str, **body: Any) -> Any:
            response = site.api(method, f"drafts/example-satchel/{path}", token, json=body)
            response.raise_for_status()
            return response.json()

        api("PATCH", "", changes=changes)
        api("PUT", "lab/", protocol=protocol, was=api("GET", "lab/")["protocol"])
        run = f"lab/runs/{api('POST', 'lab/runs/')['id']}/"
        wait_for(lambda: api("GET", run)["state"] == "done", "the run", seconds=600)
        login = {"login": "editor@example.org", "password": PASSWORD}
        browser = signed_in(f"{site.url}/accounts/login/", login)
        queue = browser.get(f"{site.url}/desk/?queue=all&q=satchel").text
        [review] = set(re.findall(r"/desk/reviews/\d+/", queue))
        page = browser.get(f"{site.url}{review}lab/")
    assert "Confirm the run" in page.text
    yield "The Lab tab at 200 checks", len(page.content) / 1000, 300, "kB"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds, missed = parser.parse_args().rounds, False
    with tempfile.TemporaryDirectory() as folder:
        for measure in (getting_ready, running, trying, controls, mcp_packet, lab_tab):
            for label, value, target, unit in measure(Path(folder), rounds):
                print(f"{label}: {value:.1f} {unit} (at most {target})")
                missed |= value > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
