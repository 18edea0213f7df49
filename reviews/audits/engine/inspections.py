"""The checks that a checklist is made of. Each gives its result, with the evidence."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import unquote

from reviews.audits.engine.gates import GATE_OF
from reviews.audits.engine.outcome import StepResult, counted
from reviews.audits.engine.plan import Plan
from reviews.audits.engine.project import AuditedProject
from reviews.audits.engine.runner import Observations
from reviews.audits.engine.survey import Survey, survey
from reviews.execution import samples
from reviews.execution.planning.plan import Step
from reviews.execution.reading.instructions import instructions
from reviews.execution.reading.snippets import snippets
from reviews.execution.reasons import AUDIT_REASONS
from reviews.execution.sandbox.box import Execution
from scoring.dx.record import Gate
from scoring.dx.standard import EvidenceLabel

QUICK_SECONDS = 300
FEW_STEPS = 5

# What a path that our copy lacks could be, or hold.
_INSIDE = ("", "/index.md", "/test_any.py", "/workflows/ci.yml")


@dataclass(frozen=True)
class Facts:
    project: AuditedProject
    plan: Plan
    seen: Observations
    gates: Mapping[str, Gate]

    @cached_property
    def taken(self) -> list[tuple[Step, StepResult]]:
        """The steps that count, without the ways that were given up or not needed."""
        return counted(self.plan, self.seen.steps)

    @cached_property
    def source(self) -> Survey:
        return survey(self.project)


@dataclass(frozen=True)
class CheckResult:
    """`passed` is None for what could not be observed."""

    passed: bool | None
    evidence: EvidenceLabel
    detail: str

    @property
    def status(self) -> Literal["passed", "failed", "not_observed"]:
        return "not_observed" if self.passed is None else "passed" if self.passed else "failed"


# None means that the question does not arise for this project.
Inspection = Callable[[Facts], CheckResult | None]


def not_observed(why: str) -> CheckResult:
    return CheckResult(None, "estimated", f"Not observed: {AUDIT_REASONS.get(why, why)}.")


def either(*inspections: Inspection) -> Inspection:
    """The first inspection that passes, or else the first."""

    def inspect(facts: Facts) -> CheckResult | None:
        results = [result for each in inspections if (result := each(facts))]
        return next((result for result in results if result.passed), next(iter(results), None))

    return inspect


# Running


def gate_passed(key: str) -> Inspection:
    def inspect(facts: Facts) -> CheckResult:
        gate = facts.gates[key]
        if gate.evidence is None:
            return not_observed(gate.reason or "")
        steps = [step for _, step in facts.taken if GATE_OF[step.phase] == key]
        failed = [step for step in steps if step.status == "failed"]
        if failed:
            return CheckResult(False, "observed", failed[0].failure)
        ran = steps[-1].label if steps else "The first-value command"
        return CheckResult(True, gate.evidence, gate.output or f"{ran} passed.")

    return inspect


def quick_start(facts: Facts) -> CheckResult:
    gate = facts.gates["quickstart"]
    if gate.evidence is None or gate.seconds is None:
        return not_observed(gate.reason or "")
    if gate.outcome == "fail":
        return CheckResult(False, "observed", "No first result was reached.")
    return CheckResult(
        gate.seconds <= QUICK_SECONDS, gate.evidence, f"It took {gate.seconds:.0f} s."
    )


def instructions_work(facts: Facts) -> CheckResult:
    documents = (facts.project.readme, facts.project.introduction, *facts.project.guides)
    statuses = []
    for step, result in zip(facts.plan.steps, facts.seen.steps, strict=True):
        is_documented = step.quote and step.quote.path in documents and not step.guessed
        if is_documented and result.status in ("passed", "failed") and not step.saved_as:
            statuses.append(result.status)
    if not statuses:
        return not_observed("no documented instruction was run to its end")
    detail = f"{statuses.count('passed')} of the {len(statuses)} that were run passed."
    return CheckResult("failed" not in statuses, "observed", detail)


def checkout_sets_up(facts: Facts) -> CheckResult:
    steps = [step for _, step in facts.taken if step.phase == "build"]
    steps = steps or [step for _, step in facts.taken if step.phase == "test"]
    for step in steps:
        if step.status != "passed":
            failed = CheckResult(False, "observed", step.failure)
            return not_observed(step.reason) if step.reason else failed
    if not steps:
        return not_observed("no set-up for contributors was found")
    evidence: EvidenceLabel = "estimated" if steps[-1].guessed else "observed"
    return CheckResult(True, evidence, f"{steps[-1].label} passed.")


def probe(name: str, good: Callable[[Execution], object]) -> Inspection:
    def inspect(facts: Facts) -> CheckResult | None:
        run = facts.seen.probes.get(name)
        if name == "misuse" and not (facts.project.executables or facts.seen.programs):
            return None
        # An application is not put where a bare import would find it.
        if run is None or (name == "import" and not run.passed and _not_installed(run, facts)):
            return not_observed("nothing installed could be tried")
        said = " ".join(run.output.split())
        detail = f"Exit code {run.code}" + (f", and it printed: {said[:200]}" if said else ".")
        return CheckResult(bool(good(run)), "observed", detail)

    return inspect


# Reading files


def has_file(pattern: str, *, packed: bool = False) -> Inspection:
    """`packed` is for a file that a published archive should hold too."""

    def inspect(facts: Facts) -> CheckResult:
        if path := facts.project.find(pattern):
            return CheckResult(True, "reviewed", f"Found {path}.")
        if facts.project.is_distribution and not packed:
            return not_observed("a published archive may leave it out")
        for absent in facts.project.lacks:
            if any(re.fullmatch(pattern, absent + inside, re.IGNORECASE) for inside in _INSIDE):
                return not_observed("missing_files")
        return CheckResult(False, "reviewed", "No such file was found.")

    return inspect


def manifest_says(pattern: str) -> Inspection:
    def inspect(facts: Facts) -> CheckResult:
        for manifest in facts.project.manifests:
            if quote := facts.project.quote(manifest.path, pattern):
                return CheckResult(
                    True, "reviewed", f"{quote.path}:{quote.line}: {quote.text[:100]}"
                )
        return CheckResult(False, "reviewed", "No manifest declares it.")

    return inspect


def most(counts: Callable[[Survey], list[bool]], *, percent: int) -> Inspection:
    def inspect(facts: Facts) -> CheckResult | None:
        if not (items := counts(facts.source)):
            return None
        enough = 100 * sum(items) >= percent * len(items)
        return CheckResult(enough, "reviewed", f"{sum(items)} of {len(items)} in the source.")

    return inspect


def errors_explained(facts: Facts) -> CheckResult | None:
    is_read = any(not path.endswith((".rs", ".go")) for path in facts.project.sources)
    if is_read and not facts.source.explained:
        return CheckResult(True, "reviewed", "The source raises none of its own.")
    return most(lambda source: source.explained, percent=90)(facts)


def links_resolve(facts: Facts) -> CheckResult | None:
    project = facts.project
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", project.text(project.readme), flags=re.DOTALL)
    folder = posixpath.dirname(project.readme or "")
    links = set(re.findall(r"\]\((?![a-z]+:|[#/]|\.\./)([^)#?\s]+)", prose))
    if not links:
        return None
    paths = sorted(posixpath.join(folder, unquote(link)) for link in links)
    broken = [path for path in paths if not (project.tree.resolve(path) or project.exists(path))]
    broken = [path for path in broken if not project.may_lack(path)]
    if broken and project.is_distribution:
        return None
    detail = f"Missing: {', '.join(broken[:5])}." if broken else f"None of {len(links)} is broken."
    return CheckResult(not broken, "reviewed", detail)


# Reading prose


def readme_says(pattern: str) -> Inspection:
    return lambda facts: _said(facts.project, facts.project.text(facts.project.readme), pattern)


def prose_says(pattern: str) -> Inspection:
    """As `readme_says`, but a word in an example does not count."""
    return lambda facts: _said(facts.project, facts.project.prose, pattern)


def _said(project: AuditedProject, text: str, pattern: str) -> CheckResult:
    if quote := project.quote_from(project.readme, text, f"(?i){pattern}"):
        return CheckResult(True, "estimated", f"{quote.path}:{quote.line}: {quote.text[:100]}")
    return CheckResult(False, "estimated", "Nothing of the kind was found in the README.")


def readme_installs(facts: Facts) -> CheckResult:
    for step in facts.plan.steps:
        from_readme = step.quote and step.quote.path == facts.project.readme
        if (step.phase == "install" or step.installs) and step.quote and from_readme:
            return CheckResult(True, "estimated", f"{step.quote.path}:{step.quote.line}")
    return CheckResult(False, "estimated", "No install command was found in the README.")


def readme_example(facts: Facts) -> CheckResult:
    examples = {step.fallback: step for step in facts.plan.steps if step.phase == "first_value"}
    results = []
    for step in examples.values():
        if step.quote and step.quote.path == facts.project.readme:
            filled = (each.old for each in step.substitutions if each == samples.filling(each.old))
            blanks = ", ".join([*step.unfilled, *filled])
            place = f"{step.quote.path}:{step.quote.line}{f' needs {blanks}' if blanks else ''}"
            results.append(CheckResult(not blanks, "estimated", place))
    nothing = CheckResult(False, "estimated", "No complete example was found in the README.")
    return min(results, key=lambda result: not result.passed, default=nothing)


def few_steps(facts: Facts) -> CheckResult | None:
    count = sum(
        step.phase in ("install", "first_value") and not step.guessed for step, _ in facts.taken
    )
    return CheckResult(count <= FEW_STEPS, "estimated", f"Steps: {count}.") if count else None


def readme_snippet(facts: Facts) -> CheckResult:
    if facts.project.package and not facts.project.modules:
        return not_observed("only examples in Python and JavaScript are read")
    snippet = next(snippets(facts.project), None)
    if snippet and snippet.block.path == facts.project.readme:
        return CheckResult(True, "estimated", f"{snippet.block.path}:{snippet.block.line}")
    return CheckResult(False, "estimated", "No example in the README imports the package.")


def documents_tests(facts: Facts) -> CheckResult:
    for told in instructions(facts.project):
        if told.purpose == "test":
            return CheckResult(True, "estimated", f"{told.block.path}:{told.line}")
    return CheckResult(False, "estimated", "No document gives a test command.")


def _not_installed(run: Execution, facts: Facts) -> bool:
    name = re.escape(facts.project.modules[0])
    return bool(re.search(rf"(No module named|Cannot find package) '{name}'", run.output))
