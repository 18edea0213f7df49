"""How many audits of real repositories give a number, and why the others do not.

python -m benchmarks.audits [--runs N] [--save FOLDER] URL_OR_CLONE...
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from reviews.execution.reasons import AUDIT_REASONS
from scoring.formats import jsontext

TARGET = 0.8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", metavar="URL_OR_CLONE")
    parser.add_argument("--runs", type=int, default=1, help="audit each this often, to compare")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep each result as JSON")
    args = parser.parse_args()
    causes: Counter[str] = Counter()
    for source in args.sources:
        results = [audit(source, args.save) for _ in range(args.runs)]
        causes[why_no_number(results[0])] += 1
        scores = [result.get("score") for result in results]
        if args.runs > 1 and None not in scores:
            print(f"  its runs differ by {max(scores) - min(scores)} points (target: 1 at most)")
    numbered = causes.pop("", 0)
    share = numbered / len(args.sources)
    print(f"\n{numbered} of {len(args.sources)} have a number: {share:.0%} (target: {TARGET:.0%})")
    for cause, count in causes.most_common():
        print(f"{count} did not because {cause}")


def audit(source: str, save: Path | None) -> dict[str, Any]:
    started = time.monotonic()
    command = [Path(sys.executable).with_name("rocky"), "dx", "run", source]
    done = subprocess.run(command, capture_output=True, text=True)
    result = {"error": done.stderr.strip()} if done.returncode else jsontext.loads(done.stdout)
    if save:
        save.mkdir(parents=True, exist_ok=True)
        (save / f"{'-'.join(Path(source).parts[-2:])}.json").write_text(done.stdout)
    standing = why_no_number(result) or result["score"]
    seconds = time.monotonic() - started
    print(
        f"{source}: {result.get('verdict', 'no audit')}, {standing} ({seconds:.0f} s)", flush=True
    )
    for step in result.get("steps", ()):
        if step["status"] == "failed":
            print(f"  failed: {step['command'].splitlines()[0]}")
    return result


def why_no_number(result: dict[str, Any]) -> str:
    if "error" in result:
        return "it could not be read"
    if result["score"] is not None:
        return ""
    unverified = [key for key, state in result["gates"].items() if state == "unverified"]
    reasons = (
        f"{AUDIT_REASONS[result['record']['gates'][key]['reason']]} ({key})" for key in unverified
    )
    return next(reasons, "too few areas apply")


if __name__ == "__main__":
    main()
