"""The commands that print what Rocky makes of files, with no database."""

import argparse
from pathlib import Path

from reviews.tool_reviews.content.tree import ResultsTree, as_file
from reviews.tool_reviews.imports.registry import FOREIGN, MAX_BYTES, check_size, opened, recognise
from rocky.commands.console import argument, print_json, say


@argument("dir", type=Path, metavar="DIR", help="the folder that holds results/")
@argument("slug", nargs="?", metavar="SLUG", help="one review; all by default")
@argument("--write", action="store_true", help="save them under data/scores/")
def score(args: argparse.Namespace) -> None:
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


@argument("file", type=Path, metavar="FILE", help=", ".join(each.label for each in FOREIGN))
def read(args: argparse.Namespace) -> None:
    name = str(args.file)
    check_size(args.file.stat().st_size, name=name)
    with args.file.open("rb") as file:
        data = file.read(MAX_BYTES + 1)  # a pipe has no size to check beforehand
    found = opened(data, name=name)
    if not found.archive and not found.encoding.startswith(("ASCII", "UTF")):
        say(f"{name} was read as {found.encoding}. If any letters look wrong, save it as UTF-8.")
    print_json(recognise(found, FOREIGN).data())
