"""`rocky dx`: judge a record, or audit a repository."""

import argparse
import os
from itertools import count
from pathlib import Path

from reviews.audits.engine.auditor import audit
from reviews.audits.engine.github import API_URL, CiEvidence, GitHub, repository_of
from reviews.audits.engine.outcome import StepResult
from reviews.audits.engine.plan import lost_quotes, read_plan
from reviews.audits.engine.planner import plan_journey
from reviews.evidence.snapshots import FORGES, Clone, open_clone
from reviews.evidence.tree import FolderTree
from reviews.execution.progress import Listener
from reviews.execution.reasons import AUDIT_REASONS
from reviews.execution.sandbox.settings import Settings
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
    hosts = os.environ.get("ROCKY_GIT_HOSTS", "").replace(",", " ").split() or FORGES
    with open_clone(args.source, ref=args.ref, hosts=hosts) as clone:
        tree = FolderTree(clone.folder)
        if args.plan_only:
            print_json(plan_journey(tree).data())
            return
        lost = lost_quotes(plan, tree) if plan else []
        for quote in lost:
            say(f"{quote.path} no longer says {quote.text!r}, so that step counts as a guess")
        numbers = count(1)
        outcome = audit(
            clone.folder,
            settings=settings,
            repo=clone.url or Path(args.source).resolve().name,
            commit=clone.pin,
            plan=plan,
            ci=_ci_evidence(clone),
            history=clone.history,
            repeats=args.repeats,
            listener=Listener(on_step=lambda step: _report(next(numbers), step)),
        )
    if outcome.no_sandbox:
        say(f"Nothing was run. {outcome.no_sandbox}")
    details = outcome.data()
    print_json(details.pop("result") | details)


def _ci_evidence(clone: Clone) -> CiEvidence | None:
    url = clone.url or ""
    own_server = os.environ.get("ROCKY_GITHUB_URL", "").rstrip("/")
    if own_server:  # Its token is for that server alone.
        is_there = url.startswith(f"{own_server}/")
        url = url.replace(own_server, "https://github.com", 1) if is_there else ""
    if not (name := repository_of(url)):
        return None
    api_url = os.environ.get("ROCKY_GITHUB_API_URL") or API_URL
    return GitHub(api_url, token=os.environ.get("ROCKY_GITHUB_TOKEN")).ci_evidence(name, clone.pin)


def _report(number: int, step: StepResult) -> None:
    reason = f" ({step.reason})" if step.reason else ""
    if step.status != "skipped":
        say(f"{number}. {step.phase}: {step.label} {step.status}{reason}")
    if step.reason == "registry_login":
        say(f"That is not the repository's fault: {AUDIT_REASONS[step.reason]}.")
