"""Whether the machine is quiet enough for a command's seconds, or its timed tests, to count."""

import shlex
import statistics
from collections.abc import Sequence

from reviews.execution.sandbox.registries import PYTHON

MAX_NOISE = 0.10
# Work that is always the same, and that a busy machine slows as it does a tool.
FIXED_JOB = shlex.join([str(PYTHON), "-I", "-S", "-c", "import argparse, decimal, json, pathlib"])
# This fails unless it gets most of a processor for half a second.
HAS_A_PROCESSOR = shlex.join(
    [
        str(PYTHON),
        "-I",
        "-S",
        "-c",
        """\
import time
start, used = time.monotonic(), time.process_time()
while time.monotonic() - start < 0.5: pass
raise SystemExit(time.process_time() - used < 0.35)""",
    ]
)


def variation(seconds: Sequence[float]) -> float:
    """How much the fixed job's times varied, as a share of their mean."""
    return statistics.stdev(seconds) / statistics.mean(seconds)


def why_busy(noise: float) -> str | None:
    said = f"A fixed job between the repeats varied by {noise:.0%}, so their seconds do not count."
    return said if noise > MAX_NOISE else None
