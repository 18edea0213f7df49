"""`rocky export`: write the published reviews as a tree."""

import argparse
from pathlib import Path

from reviews.tool_reviews.content import archive
from rocky.commands.site import open_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dir", type=Path, metavar="DIR", help="a new folder, or an earlier export")


def run(args: argparse.Namespace) -> int:
    open_site()
    from reviews.tool_reviews.verbs.trees import export_files

    archive.to_folder(export_files(), args.dir)
    count = sum(1 for _ in (args.dir / "results").iterdir())
    print(f"Wrote {count} published review{'s' * (count != 1)} to {args.dir}.")
    return 0
