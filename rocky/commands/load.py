"""`rocky import`: load a tree of results."""

import argparse
from pathlib import Path

from django.utils import timezone

from reviews.tool_reviews.content.tree import ResultsTree
from rocky.commands.site import open_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dir", type=Path, metavar="DIR", help="the folder that holds results/")
    parser.add_argument(
        "--publish", action="store_true", help="publish what has no blocker, marked as imported"
    )


def run(args: argparse.Namespace) -> int:
    source = ResultsTree(args.dir)
    open_site()
    from reviews.tool_reviews.verbs.trees import import_tree

    report = import_tree(source=source, publish=args.publish, now=timezone.now())
    counts = ["created", "updated", "unchanged", *["published"] * args.publish]
    print(", ".join(f"{len(getattr(report, name))} {name}" for name in counts))
    if report.new_weights:
        print(f"The tree's weights are now in force, as version {report.new_weights.version}.")
    for slug, why in report.held_back.items():
        print(f"Not published: {slug}: {why}")
    for difference in report.score_differences:
        print(f"Score differs: {difference}")
    return 0
