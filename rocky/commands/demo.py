"""`rocky demo`: example reviews of made-up tools."""

import argparse

from django.utils import timezone

from rocky.commands.site import open_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="delete the examples")


def run(args: argparse.Namespace) -> int:
    open_site()
    from reviews.tool_reviews.verbs import examples

    if args.remove:
        print(f"Removed {examples.remove_examples(actor=None, now=timezone.now())} examples.")
    else:
        added = examples.add_examples(actor=None, now=timezone.now())
        print(f"Added {added} example reviews of made-up tools. `rocky serve` shows them.")
    return 0
