"""`rocky provenance PATH_OR_URL`"""

import argparse

from reviews.evidence.snapshots import read_provenance
from rocky.commands.console import argument, print_json


@argument("source", metavar="PATH_OR_URL", help="a git repository")
@argument("--ref", help="a branch, tag or commit (default: HEAD)")
def run(args: argparse.Namespace) -> None:
    # Unlike `data()`, this keeps the nulls: a figure that is not known must be seen to be missing.
    print_json(read_provenance(args.source, ref=args.ref).model_dump())
