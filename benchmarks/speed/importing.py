"""`rocky import --publish` beside `rocky score`, and what it costs eight editors and a reader."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from requests import Response

from benchmarks.speed import editors, sites, transfer
from benchmarks.speed.targets import getter, show
from tests.support.servers import Postgres

REVIEWS = 1_000
EDITORS = 8
EDITORS_PAUSE_SECONDS = 1

_DRAFTS = f"""
from django.utils import timezone
from benchmarks.speed import corpus
from reviews.tool_reviews.verbs.editing import add_review
for n in range({EDITORS}):
    add_review(corpus.review(n) | {{"slug": f"draft-{{n}}"}}, actor=None, now=timezone.now())
"""


def run(args: argparse.Namespace, folder: Path) -> None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        transfer.write_tree(tree := scratch / "tree", REVIEWS)

        def new_site(name: str) -> Mapping[str, str]:
            database = stack.enter_context(Postgres()).url if args.postgresql else None
            sites.python(
                env := sites.environment(scratch / name, database), "rocky", "manage", "migrate"
            )
            return env

        words, quiet = ["import", str(tree), "--publish"], new_site("quiet")
        scored = min(transfer.measure(quiet, ["score", str(tree)])[0] for _ in range(3))
        imported = transfer.measure(quiet, words)[0]
        note = f"{imported:.1f} s against {scored:.1f} s"
        show(
            f"importing {REVIEWS:,} reviews, times scoring them", imported / scored, "×", None, note
        )
        _while_editors_save(new_site("busy"), words)


def _while_editors_save(env: Mapping[str, str], words: list[str]) -> None:
    sites.python(env, "rocky", "manage", "shell", "--command", _DRAFTS)
    with sites.serving(env) as site, ThreadPoolExecutor(EDITORS + 2) as pool:
        saves = [editors.rocky(site, env, n + 1)["autosave with rescoring"] for n in range(EDITORS)]
        process = subprocess.Popen([sys.executable, "-m", "rocky", *words], env=env)

        def longest(way: Callable[[], float], pause: float) -> float:
            taken = []
            while process.poll() is None:
                taken.append(way())
                time.sleep(pause)
            return max(taken)

        def saved(save: Callable[[], Response]) -> float:
            start = time.perf_counter()
            save().raise_for_status()
            return time.perf_counter() - start

        readers = [pool.submit(longest, partial(getter(site), p), 0.05) for p in ("/", "/healthz")]
        savers = [pool.submit(longest, partial(saved, s), EDITORS_PAUSE_SECONDS) for s in saves]
        assert process.wait() == 0, "the import failed"
        show("the longest wait of a reader meanwhile", max(f.result() for f in readers), "s", 1)
        show(f"the longest save of {EDITORS} editors", max(f.result() for f in savers), "s", 3)
