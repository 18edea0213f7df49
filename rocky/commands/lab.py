"""`rocky lab`: draft, run or replay a protocol, or check a packet, with no database."""

import argparse
import hashlib
import re
from pathlib import Path

from reviews.evidence.snapshots import Snapshot
from reviews.evidence.tree import FolderTree
from reviews.execution.progress import Listener
from reviews.execution.sandbox.box import SandboxUnavailable
from reviews.lab.content import Record
from reviews.lab.engine import drafting, packet_check
from reviews.lab.engine import recipe as recipes
from reviews.lab.engine.formats import Report
from reviews.lab.engine.recipe import Contents, Recipe
from reviews.lab.engine.replay import LIMITS, Replay
from reviews.lab.engine.report import Step
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.settings import lab_settings
from reviews.lab.engine.surroundings import Surroundings
from reviews.tool_reviews.content import receipt
from rocky.commands import downloads, subjects, verify
from rocky.commands.console import argument, print_json, printable, say
from scoring.formats import InputError, jsontext

_REPO = {"required": True, "metavar": "SUBJECT", "help": subjects.HELP}


@argument("source", metavar="SUBJECT", help=subjects.HELP)
@argument("--ref", help="the branch, tag or commit to read")
@argument("--folder", help=subjects.FOLDER_HELP)
@argument("--packet", default="", metavar="NAME", help=f"one of {', '.join(recipes.shipped())}")
def draft(args: argparse.Namespace) -> None:
    packet = None
    if args.packet in recipes.shipped():
        packet = recipes.load_packet(recipes.SHIPPED / args.packet)[0].packet
    with subjects.open_subject(args.source, ref=args.ref, folder=args.folder) as snapshot:
        tree = FolderTree(snapshot.folder)
        print(drafting.draft(tree, args.packet, packet, snapshot.subject), end="")


@argument("protocol", type=Path, metavar="PROTOCOL", help="a TOML file, with fixtures/ beside it")
@argument("--repo", **_REPO)
@argument("--ref", help="the branch, tag or commit to test")
@argument("--folder", help=subjects.FOLDER_HELP)
def run(args: argparse.Namespace) -> None:
    recipe, contents = recipes.load(args.protocol)
    with subjects.open_subject(
        args.repo, ref=args.ref, folder=args.folder, to_run=True
    ) as snapshot:
        print_json(_run(snapshot, recipe, contents).data())


@argument("packet", metavar="PACKET", help="a shipped packet's name, a folder or its packet.toml")
def check(args: argparse.Namespace) -> int:
    path = Path(args.packet)
    if args.packet in recipes.shipped() and not path.exists():
        path = recipes.SHIPPED / args.packet
    source, contents = recipes.load_packet(path.parent if path.is_file() else path)
    read = contents.__getitem__
    try:
        report = packet_check.run(source, read, settings=lab_settings(), listener=Listener())
    except SandboxUnavailable as error:
        raise InputError(str(error)) from None
    faults = packet_check.faults(report)
    for line in faults or ["A tool that does nothing does none of its tasks."]:
        print(printable(line))
    return 1 if faults else 0


@argument("receipt", metavar="RECEIPT_OR_URL", help="a file, or a review's address")
@argument("--repo", **_REPO)
@argument("--folder", help="the folder that was reviewed, which the receipt also names")
@argument("--files", type=Path, metavar="DIR", help="the review's fixture files, under any names")
def replay(args: argparse.Namespace) -> int:
    record = _published(args.receipt)
    contents = _fixtures(record.recipe, args.receipt, args.files)
    subjects.check_folder_of(record, args.folder)
    with subjects.open_reviewed(
        args.repo,
        record,
        commit=record.commit,
        content_hash=record.snapshot,
        to_run=True,
        tags=record.report.tags,
        submodules=bool(record.report.submodules),
    ) as snapshot:
        if snapshot.package and snapshot.package != record.package:
            print(f"Replaying with another of the pinned files: {snapshot.package.file}")
        # Version 1 counted a verb that nobody had filled in as one that the tool lacks.
        asks = record.report.lab_version > 1
        report = _run(snapshot, record.recipe, contents, asks_about_verbs=asks)
    replayed = Replay(record.report, report)
    for line in (*replayed.lines(), "", LIMITS):
        print(printable(line))
    return 1 if replayed.differences else 0


def _published(where: str) -> Record:
    data = jsontext.read(verify.load(where), name=where)
    if wrong := receipt.verify(data, name=where).differences:
        raise InputError(f"{where}: the receipt does not hold: {printable(wrong[0])}")
    if "lab" not in data["revision"]:
        raise InputError(f"{where}: nothing in this review was run in the lab")
    return Record.published_in(data["revision"])


def _fixtures(recipe: Recipe, where: str, folder: Path | None) -> Contents:
    contents = recipes.read_fixtures(folder)[1] if folder else {}
    review = re.match(r"https?://.*/reviews/[^/]+", where)
    for each in recipe.fixtures:
        if each.sha256 in contents:
            continue
        if not review:
            cure = "give the review's address, or its files in --files"
            raise InputError(f"{where}: the fixture {each.path!r} is not in a receipt; {cure}")
        contents[each.sha256] = downloads.read(
            f"{review[0]}/files/{each.sha256}", limit=verify.MAX_BYTES
        )
        if hashlib.sha256(contents[each.sha256]).hexdigest() != each.sha256:
            raise InputError(f"{where}: the site's copy of the fixture {each.path!r} has changed")
    return contents


def _run(
    snapshot: Snapshot, recipe: Recipe, contents: Contents, *, asks_about_verbs: bool = False
) -> Report:
    listener = Listener[Step](on_step=lambda step: say(f"{step.label}: {step.fate}"))
    read = contents.__getitem__
    try:
        return run_protocol(
            snapshot.folder,
            recipe,
            read,
            settings=lab_settings(),
            listener=listener,
            surroundings=Surroundings.of(snapshot),
            asks_about_verbs=asks_about_verbs,
        )
    except SandboxUnavailable as error:
        raise InputError(str(error)) from None
