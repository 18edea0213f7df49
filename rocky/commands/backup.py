"""`rocky backup`: everything that the site holds, in one file."""

import argparse
from pathlib import Path

from django.utils import timezone

from rocky.commands.site import outages_explained, setup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="replaced, if an earlier backup")


def run(args: argparse.Namespace) -> int:
    setup()
    from reviews.team.verbs.backups.site import back_up

    with outages_explained():
        contents = back_up(path=args.file, now=timezone.now())
    print(f"Wrote {contents} to {args.file}. The secret key is not among them.")
    return 0
