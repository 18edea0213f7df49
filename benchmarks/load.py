"""The scores that the lab gives a steady tool and an erratic one, alone and beside uneven load.

Run it on an idle machine: `python -m benchmarks.load`.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.settings import lab_settings
from scoring.scorecard import subscores
from scoring.scorecard.results import Results

ROUNDS = 3

_WORK = "awk 'BEGIN { for (i = 0; i < %d; i++) s += i }'"
_BASELINE = _WORK % 2_000_000
TOOLS = {
    "steady": _WORK % 3_000_000,
    # Every second call does the work twice.
    "erratic": f"echo >> ~/calls; {_BASELINE}; (( $(wc -l < ~/calls) % 2 )) || {_BASELINE}",
}
PROTOCOL = f"""\
version = 1
install.steps = ['install -D "$CHECKOUT/tool" ~/.local/bin/tool']
[timing]
run = "tool"
baseline = '''{_BASELINE} '''
"""
# Bursts and pauses that every process of the load shares, since they follow the clock.
_BURSTS = """
import random, time
while True:
    if random.Random(int(time.time() / 0.7)).random() < 0.5:
        sum(range(100_000))
    else:
        time.sleep(0.02)
"""


@contextmanager
def uneven_load() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(2 * (os.cpu_count() or 1)):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", _BURSTS]))
            stack.callback(process.kill)
        yield


def scores(tool: str) -> str:
    with TemporaryDirectory() as folder:
        Path(folder, "tool").write_text(f"#!/bin/bash\n{tool}\n")
        recipe = Recipe(protocol=Source(text=PROTOCOL))
        report = run_protocol(Path(folder), recipe, {}.__getitem__, settings=lab_settings())
    if report.untested:
        return report.untested[0]["reason"]
    results = Results.model_validate(report.results | {"slug": "tool"})
    reliability = subscores.reliability(results.runs).value
    return f"{reliability}/{subscores.performance(results.performance).value}"


def main() -> None:
    print("Reliability/Performance")
    for name, tool in TOOLS.items():
        for machine, load in (("quiet", nullcontext), ("loaded", uneven_load)):
            with load():
                print(f"{name:8} {machine:7}", *(scores(tool) for _ in range(ROUNDS)), flush=True)


if __name__ == "__main__":
    main()
