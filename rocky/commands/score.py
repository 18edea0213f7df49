"""`rocky score`: score a tree of results, with no database."""

import argparse
from pathlib import Path

from reviews.tool_reviews.content.tree import ResultsTree, as_file
from rocky.commands.console import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dir", type=Path, metavar="DIR", help="the folder that holds results/")
    parser.add_argument("slug", nargs="?", metavar="SLUG", help="one review; all by default")
    parser.add_argument("--write", action="store_true", help="save them under data/scores/")


def run(args: argparse.Namespace) -> int:
    tree = ResultsTree(args.dir)
    # Listing the slugs first refuses a misspelt one in the verdicts, which could hide "Safe: no".
    slugs = tree.slugs
    scores = {slug: tree.entry(slug).score() for slug in ([args.slug] if args.slug else slugs)}
    if args.write:
        folder = args.dir / "data" / "scores"
        folder.mkdir(parents=True, exist_ok=True)
        for slug, score in scores.items():
            unfinished = folder / f".{slug}.json"
            unfinished.write_bytes(as_file(score))
            unfinished.replace(folder / f"{slug}.json")
    print_json(scores[args.slug] if args.slug else scores)
    return 0
