"""Through real workers: how many runs go at once, and how long a try takes meanwhile.

    python -m benchmarks.lab_queue

Exits 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import django

CORES = os.cpu_count() or 1
TRIES = 9
PROTOCOL = "version = 1\ninstall.steps = []\nchecks = [{ claim = 'c1', run = 'sleep 30; false' }]\n"


def measure(tool: Path) -> bool:
    from django.utils import timezone

    from reviews.evidence.snapshots import open_snapshot
    from reviews.lab.verbs import protocols, running
    from reviews.models import Job, LabRun, Review, User
    from reviews.tool_reviews.verbs.snapshots import pin_from_this_machine
    from tests.support.site import wait_for

    editor = User.objects.create_user("editor@example.org", "", name="Editor", role="editor")
    asked = {"actor": editor, "now": timezone.now()}
    for number in range(CORES + 1):
        with open_snapshot(tool) as snapshot:
            pin_from_this_machine(slug=f"tool-{number}", snapshot=snapshot, now=timezone.now())
        review = Review.objects.get(slug=f"tool-{number}")
        protocols.put_protocol(review_id=review.pk, protocol=PROTOCOL, was=None, **asked)
        running.start_run(review_id=review.pk, **asked)

    def seconds_of_a_try(command: str) -> float:
        started = time.perf_counter()
        run = running.try_command(review_id=review.pk, command=command, **asked)
        while not LabRun.objects.filter(pk=run.pk, finished_at__isnull=False).exists():
            time.sleep(0.01)
        return time.perf_counter() - started

    runs = Job.objects.filter(kind="lab_run", state=Job.State.RUNNING)
    wait_for(runs.exists, "a run")
    seconds_of_a_try("echo the first waits for the install")
    seconds = median(seconds_of_a_try(f"echo {number}") for number in range(TRIES))
    print(f"Runs at once: {runs.count()} (at least {CORES})")
    print(f"A try meanwhile: {seconds:.2f} s (at most 1)")
    return runs.count() >= CORES and seconds <= 1


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        (tool := Path(folder, "tool")).mkdir()
        (tool / "README.md").write_text("A made-up tool\n")
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(ROCKY_HOME=f"{folder}/home", DJANGO_SETTINGS_MODULE="rocky.settings")
        rocky = [sys.executable, "-m", "rocky"]
        subprocess.run([*rocky, "manage", "migrate", "--verbosity=0"], check=True)
        django.setup()
        with subprocess.Popen([*rocky, "serve", "--only", "audits"]) as workers:
            try:
                return int(not measure(tool))
            finally:
                workers.terminate()


if __name__ == "__main__":
    sys.exit(main())
