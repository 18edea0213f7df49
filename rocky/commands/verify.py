"""`rocky verify`: check a publication's receipt, with no database."""

import argparse
from pathlib import Path
from urllib.parse import urlsplit

import requests

from reviews.evidence.tree import FolderTree
from reviews.tool_reviews.content import receipt
from rocky.commands.console import argument
from scoring.formats import InputError, jsontext

MAX_BYTES = 100 * 1024**2

LIMITS = """\
This cannot prove that the measurements were honestly taken, or that a quoted defect is real.
A receipt is not signed: to know that it is the site's, compare its SHA-256 with the page's."""


@argument("receipt", metavar="RECEIPT_OR_URL", help="a file, or a review's address")
@argument("--repo", type=Path, metavar="DIR", help="a clean checkout of the reviewed commit")
def run(args: argparse.Namespace) -> int:
    if args.repo and not args.repo.is_dir():
        raise InputError(f"{args.repo}: there is no such folder")
    data = jsontext.read(load(args.receipt), name=args.receipt)
    report = receipt.verify(data, name=args.receipt, tree=args.repo and FolderTree(args.repo))
    lines = {"ok": report.held, "not checked": report.unchecked, "DIFFERS": report.differences}
    for label, said in lines.items():
        for line in said:
            print(f"{label:12}", "".join(c if c.isprintable() else "?" for c in line))
    print(f"\nThe receipt {'does NOT hold' if report.differences else 'holds'}.\n{LIMITS}")
    return 1 if report.differences else 0


def load(where: str) -> bytes:
    if urlsplit(where).scheme in ("http", "https"):
        data = download(where if where.endswith(".json") else f"{where.rstrip('/')}/receipt.json")
    else:
        with Path(where).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{where}: larger than the limit of {MAX_BYTES // 1024**2} MB")
    return data


def download(url: str) -> bytes:
    try:
        with requests.get(url, stream=True, timeout=30) as response:
            if not response.ok:
                raise InputError(
                    f"{url}: the site answered {response.status_code} {response.reason}"
                )
            return response.raw.read(MAX_BYTES + 1, decode_content=True)
    except requests.RequestException as error:
        raise InputError(f"{url}: cannot be fetched: {type(error).__name__}") from None
