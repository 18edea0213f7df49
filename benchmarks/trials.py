"""Time a trial of 240 attempts on a real site, against a stand-in that takes 1 s to answer.

    python -m benchmarks.trials

Needs bubblewrap and strace. Exits 1 if a target is missed.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import requests

from benchmarks.lab import Figure
from reviews.lab.engine.settings import lab_settings
from reviews.lab.engine.watched import open_from_an_image
from tests.support import model as scripted
from tests.support.cases import write_files
from tests.support.site import running_site, wait_for

NOTES = [f"note{number}" for number in range(40)]
WAITING_SECONDS = 240 * 3 / 8
PIN = """
from pathlib import Path
from django.utils import timezone
from reviews.evidence.snapshots import open_snapshot
from reviews.tool_reviews.verbs.snapshots import pin_from_this_machine
with open_snapshot(Path({pack!r})) as snapshot:
    pin_from_this_machine(slug="filing", snapshot=snapshot, now=timezone.now())
"""
PUBLISH = """
from django.utils import timezone
from reviews.models import Review
from reviews.publishing.verbs.publication import publish_imported
publish_imported(document=Review.objects.get(), now=timezone.now())
"""


def in_three_requests(request: dict[str, Any]) -> str | None:
    """The side without the skill has nothing to read first, so it looks around."""
    step: str | None = scripted.follow_the_skill(request)
    if len(request["messages"]) == 2 and "SKILL.md" not in (step or ""):
        return "ls"
    return step


def a_sandbox(folder: Path) -> Iterator[Figure]:
    times = []
    for _ in range(21):
        started = time.perf_counter()
        with open_from_an_image(folder, lab_settings(), {}):
            times.append(time.perf_counter() - started)
    yield "An attempt's sandbox is ready", median(times) * 1000, 300, "ms"


def a_trial(folder: Path) -> Iterator[Figure]:
    pack = write_files(folder / "pack", {"skills/filing/SKILL.md": scripted.SKILL})
    protocol = scripted.trial(notes=NOTES).replace("repeats = 1", "repeats = 3")
    with (
        scripted.serve(folder) as model,
        running_site(folder, ROCKY_LAB_SERVICES=str(model.settings)) as site,
    ):
        model.script = in_three_requests
        model.delay = 1
        token = site.add_cast()["editor"]

        def api(method: str, path: str, **body: Any) -> Any:
            response = site.api(method, f"drafts/{path}", token, json=body)
            assert response.ok, response.text
            return response.json()

        api("POST", "", content={"title": "Filing", "verdict": "REAL", "why": "It helps."})
        site.shell(PIN.format(pack=str(pack)))
        was = api("GET", "filing/lab/")["protocol"]
        api("PUT", "filing/lab/", protocol=f"max_requests = 720\n{protocol}", was=was)
        started = time.perf_counter()
        run = f"filing/lab/runs/{api('POST', 'filing/lab/runs/')['id']}/"
        wait_for(lambda: len(model.answered) == 720, "the last request", seconds=600)
        wait_for(lambda: api("GET", run)["state"] == "done", "the run")
        yield "The whole run", time.perf_counter() - started, 1.3 * WAITING_SECONDS, "s"

        api("POST", f"{run}confirm/")
        site.shell(PUBLISH)
        page = requests.get(f"{site.url}/reviews/filing/", timeout=60)
        assert "note39" in page.text
        yield "The review's page", len(page.content) / 1000, 300, "kB"


def main() -> int:
    missed = False
    for measure in (a_sandbox, a_trial):
        with tempfile.TemporaryDirectory() as folder:
            for label, value, target, unit in measure(Path(folder)):
                print(f"{label}: {value:.1f} {unit} (at most {target:.0f})")
                missed |= value > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
