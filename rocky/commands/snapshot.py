"""`rocky snapshot`: pin a review to files on this machine, which the web may not do."""

import argparse

from django.utils import timezone

from reviews.evidence import snapshots
from rocky.commands.site import open_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG", help="the review; a draft is started if it is new")
    parser.add_argument("source", metavar="PATH_OR_URL", help="a repository, folder or archive")
    parser.add_argument("--ref", help="a branch, tag or commit")


def run(args: argparse.Namespace) -> int:
    open_site()
    from reviews.tool_reviews.verbs.snapshots import pin_from_this_machine

    with snapshots.open_snapshot(args.source, ref=args.ref) as snapshot:
        pin_from_this_machine(slug=args.slug, snapshot=snapshot, now=timezone.now())
    print(f"{args.slug} is pinned to {snapshot.pin} ({snapshot.files:,} files).")
    return 0
