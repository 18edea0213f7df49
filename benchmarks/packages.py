"""From a package's name to a confirmed run of its unedited draft, on a real site.

    python -m benchmarks.packages [pypi:NAME | npm:NAME ...]

The packages come from this machine's registries. Exits 1 if one takes a minute or more.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.support.site import RunningSite, running_site, wait_for

TARGET_SECONDS = 60
PACKAGES = ("pypi:tabulate", "npm:marked")


def seconds_to_confirm(site: RunningSite, token: str, package: str) -> float:
    def api(method: str, path: str, **body: Any) -> Any:
        response = site.api(method, f"drafts/{path}", token, json=body)
        response.raise_for_status()
        return response.json()

    def wait_for_the_job() -> None:
        def ended() -> Any:
            job = api("GET", f"{slug}/jobs/")["results"][0]
            return job if job["status"] not in ("queued", "running") else None

        if error := wait_for(ended, package, seconds=600)["error"]:
            sys.exit(error)

    started = time.perf_counter()
    slug = api("POST", "", content={"title": package})["content"]["slug"]
    api("POST", f"{slug}/snapshot/", url=package)
    wait_for_the_job()
    run = api("POST", f"{slug}/lab/runs/")["id"]
    wait_for_the_job()
    api("POST", f"{slug}/lab/runs/{run}/confirm/")
    seconds = time.perf_counter() - started
    if "minutes" not in api("GET", f"{slug}/")["content"].get("install", {}):
        sys.exit(f"{package} was not installed, so its time shows nothing.")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    packages = parser.parse_args().packages
    missed = False
    with tempfile.TemporaryDirectory() as folder, running_site(Path(folder)) as site:
        token = site.add_cast()["editor"]
        for package in packages:
            seconds = seconds_to_confirm(site, token, package)
            print(f"{package}, to a confirmed run: {seconds:.1f} s (under {TARGET_SECONDS})")
            missed |= seconds >= TARGET_SECONDS
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
