"""`rocky read FILE`"""

import argparse
from pathlib import Path

from reviews.tool_reviews.imports.registry import FOREIGN, MAX_BYTES, check_size, read_file
from rocky.commands.console import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help=", ".join(each.label for each in FOREIGN)
    )


def run(args: argparse.Namespace) -> int:
    name = str(args.file)
    check_size(args.file.stat().st_size, name=name)
    with args.file.open("rb") as file:
        data = file.read(MAX_BYTES + 1)  # a pipe has no size to check beforehand
    print_json(read_file(data, name=name).data())
    return 0
