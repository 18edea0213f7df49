"""`rocky restore`: a backup, loaded into an empty site."""

import argparse
from pathlib import Path

from rocky.commands.site import setup, upgrade, upgrade_lock


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="what `rocky backup` wrote")


def run(args: argparse.Namespace) -> int:
    setup()
    from reviews.team.verbs.backups.site import restore

    with upgrade_lock():
        contents = restore(path=args.file)
        upgrade()
    print(f"Restored {contents}. `rocky serve` runs the site.")
    return 0
