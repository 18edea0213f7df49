"""Whether the machine is quiet enough for a command's seconds to count."""

import shlex
import statistics
from collections.abc import Sequence

from reviews.execution.sandbox.registries import PYTHON

MAX_NOISE = 0.10
# Work that is always the same, and that a busy machine slows as it does a tool.
FIXED_JOB = shlex.join([str(PYTHON), "-I", "-S", "-c", "import argparse, decimal, json, pathlib"])


def variation(seconds: Sequence[float]) -> float:
    """How much the fixed job's times varied, as a share of their mean."""
    return statistics.stdev(seconds) / statistics.mean(seconds)


def why_busy(noise: float) -> str | None:
    """Why the seconds do not count, or None if they do."""
    said = f"A fixed job between the repeats varied by {noise:.0%}, so their seconds do not count."
    return said if noise > MAX_NOISE else None
