"""`rocky dx`: judge a record, or audit a repository."""

import argparse
from pathlib import Path

from reviews.audits.engine.auditor import audit
from reviews.audits.engine.github import GitHub, repository_of
from reviews.audits.engine.outcome import StepResult
from reviews.audits.engine.plan import lost_quotes, read_plan
from reviews.audits.engine.planner import plan_journey
from reviews.audits.engine.runner import Watcher
from reviews.evidence.sandbox.settings import Settings
from reviews.evidence.snapshots import open_snapshot
from reviews.evidence.tree import FolderTree
from rocky.commands.console import argument, print_json, say
from scoring.dx.judge import judge
from scoring.dx.record import read_record
from scoring.formats import InputError

_REPEATS = "run the first-value command N more times (up to 20)"


@argument("file", type=Path, metavar="FILE")
def score(args: argparse.Namespace) -> None:
    print_json(judge(read_record(args.file.read_bytes(), name=str(args.file))).data())


@argument("source", metavar="PATH_OR_URL", help="a repository, folder or archive")
@argument("--ref", help="the branch, tag or commit to audit")
@argument("--plan-only", action="store_true", help="print the plan and run nothing")
@argument("--plan", type=Path, metavar="FILE", help="follow this plan")
@argument("--repeats", type=int, choices=range(21), default=0, metavar="N", help=_REPEATS)
def run(args: argparse.Namespace) -> None:
    if args.plan and args.plan_only:
        raise InputError("--plan is not allowed with --plan-only")
    settings = Settings.from_environment()
    plan = read_plan(args.plan.read_bytes(), name=str(args.plan)) if args.plan else None
    with open_snapshot(args.source, ref=args.ref, history=False) as snapshot:
        tree = FolderTree(snapshot.folder)
        if args.plan_only:
            print_json(plan_journey(tree).data())
            return
        for quote in lost_quotes(plan, tree) if plan else ():
            say(f"{quote.path} no longer says {quote.text!r}, so that step counts as a guess")
        on_github = repository_of(snapshot.url or "")
        outcome = audit(
            snapshot.folder,
            settings=settings,
            repo=snapshot.url or Path(args.source).resolve().name,
            commit=snapshot.pin,
            plan=plan,
            ci=GitHub().ci_evidence(on_github, snapshot.pin) if on_github else None,
            repeats=args.repeats,
            watcher=Watcher(on_end=_report),
        )
    if outcome.no_sandbox:
        say(f"Nothing was run. {outcome.no_sandbox}")
    details = outcome.data()
    print_json(details.pop("result") | details)


def _report(index: int, step: StepResult) -> None:
    reason = f" ({step.reason})" if step.reason else ""
    say(f"{index + 1}. {step.phase}: {step.label} {step.status}{reason}")
