"""The ways in which a checklist looks at an audit. Each gives what it saw, with the evidence."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import unquote

from reviews.audits.engine.gates import GATE_OF
from reviews.audits.engine.outcome import StepResult, counted
from reviews.audits.engine.runner import Observations
from reviews.audits.engine.survey import Survey, survey
from reviews.execution import samples
from reviews.execution.planning.plan import Plan, Step
from reviews.execution.reading.instructions import instructions
from reviews.execution.reading.project import Project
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
    project: Project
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
class Sight:
    """`passed` is None for what could not be observed."""

    passed: bool | None
    evidence: EvidenceLabel
    detail: str

    @property
    def status(self) -> Literal["passed", "failed", "not_observed"]:
        return "not_observed" if self.passed is None else "passed" if self.passed else "failed"


# None means that the question does not arise for this project.
Inspection = Callable[[Facts], Sight | None]


def unseen(why: str) -> Sight:
    return Sight(None, "estimated", f"Not observed: {AUDIT_REASONS.get(why, why)}.")


def either(*inspections: Inspection) -> Inspection:
    """The first inspection that passes, or else the first."""

    def inspect(facts: Facts) -> Sight | None:
        sights = [sight for each in inspections if (sight := each(facts))]
        return next((sight for sight in sights if sight.passed), next(iter(sights), None))

    return inspect


# Running


def gate_passed(key: str) -> Inspection:
    def inspect(facts: Facts) -> Sight:
        gate = facts.gates[key]
        if gate.evidence is None:
            return unseen(gate.reason or "")
        steps = [step for _, step in facts.taken if GATE_OF[step.phase] == key]
        failed = [step for step in steps if step.status == "failed"]
        if failed:
            return Sight(False, "observed", failed[0].failure)
        ran = steps[-1].label if steps else "The first-value command"
        return Sight(True, gate.evidence, gate.output or f"{ran} passed.")

    return inspect


def quick_start(facts: Facts) -> Sight:
    gate = facts.gates["quickstart"]
    if gate.evidence is None or gate.seconds is None:
        return unseen(gate.reason or "")
    if gate.outcome == "fail":
        return Sight(False, "observed", "No first result was reached.")
    return Sight(gate.seconds <= QUICK_SECONDS, gate.evidence, f"It took {gate.seconds:.0f} s.")


def instructions_work(facts: Facts) -> Sight:
    documents = (facts.project.readme, facts.project.introduction, *facts.project.guides)
    statuses = [
        result.status
        for step, result in zip(facts.plan.steps, facts.seen.steps, strict=True)
        if step.quote and step.quote.path in documents and not step.guessed
        if result.status in ("passed", "failed") and not step.saved_as
    ]
    if not statuses:
        return unseen("no documented instruction was run to its end")
    detail = f"{statuses.count('passed')} of the {len(statuses)} that were run passed."
    return Sight("failed" not in statuses, "observed", detail)


def checkout_sets_up(facts: Facts) -> Sight:
    steps = [step for _, step in facts.taken if step.phase == "build"]
    steps = steps or [step for _, step in facts.taken if step.phase == "test"]
    for step in steps:
        if step.status != "passed":
            failed = Sight(False, "observed", step.failure)
            return unseen(step.reason) if step.reason else failed
    if not steps:
        return unseen("no set-up for contributors was found")
    evidence: EvidenceLabel = "estimated" if steps[-1].guessed else "observed"
    return Sight(True, evidence, f"{steps[-1].label} passed.")


def probe(name: str, good: Callable[[Execution], object]) -> Inspection:
    def inspect(facts: Facts) -> Sight | None:
        run = facts.seen.probes.get(name)
        if name == "misuse" and not (facts.project.executables or facts.seen.programs):
            return None
        # An application is not put where a bare import would find it.
        if run is None or (name == "import" and not run.passed and _not_installed(run, facts)):
            return unseen("nothing installed could be tried")
        said = " ".join(run.output.split())
        detail = f"Exit code {run.code}" + (f", and it printed: {said[:200]}" if said else ".")
        return Sight(bool(good(run)), "observed", detail)

    return inspect


# Reading files


def has_file(pattern: str, *, packed: bool = False) -> Inspection:
    """`packed` is for a file that a published archive should hold too."""

    def inspect(facts: Facts) -> Sight:
        if path := facts.project.find(pattern):
            return Sight(True, "reviewed", f"Found {path}.")
        if facts.project.is_distribution and not packed:
            return unseen("a published archive may leave it out")
        stand_ins = (f"{path}{inside}" for path in facts.project.lacks for inside in _INSIDE)
        if any(re.fullmatch(pattern, path, re.IGNORECASE) for path in stand_ins):
            return unseen("missing_files")
        return Sight(False, "reviewed", "No such file was found.")

    return inspect


def manifest_says(pattern: str) -> Inspection:
    def inspect(facts: Facts) -> Sight:
        for manifest in facts.project.manifests:
            if quote := facts.project.quote(manifest.path, pattern):
                return Sight(True, "reviewed", f"{quote.path}:{quote.line}: {quote.text[:100]}")
        return Sight(False, "reviewed", "No manifest declares it.")

    return inspect


def most(counts: Callable[[Survey], list[bool]], *, percent: int) -> Inspection:
    def inspect(facts: Facts) -> Sight | None:
        if not (items := counts(facts.source)):
            return None
        enough = 100 * sum(items) >= percent * len(items)
        return Sight(enough, "reviewed", f"{sum(items)} of {len(items)} in the source.")

    return inspect


def errors_explained(facts: Facts) -> Sight | None:
    is_read = any(not path.endswith((".rs", ".go")) for path in facts.project.sources)
    if is_read and not facts.source.explained:
        return Sight(True, "reviewed", "The source raises none of its own.")
    return most(lambda source: source.explained, percent=90)(facts)


def links_resolve(facts: Facts) -> Sight | None:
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
    return Sight(not broken, "reviewed", detail)


# Reading prose


def readme_says(pattern: str) -> Inspection:
    return lambda facts: _said(facts.project, facts.project.text(facts.project.readme), pattern)


def prose_says(pattern: str) -> Inspection:
    """As `readme_says`, but a word in an example does not count."""
    return lambda facts: _said(facts.project, facts.project.prose, pattern)


def _said(project: Project, text: str, pattern: str) -> Sight:
    if quote := project.quote_from(project.readme, text, f"(?i){pattern}"):
        return Sight(True, "estimated", f"{quote.path}:{quote.line}: {quote.text[:100]}")
    return Sight(False, "estimated", "Nothing of the kind was found in the README.")


def readme_installs(facts: Facts) -> Sight:
    for step in facts.plan.steps:
        from_readme = step.quote and step.quote.path == facts.project.readme
        if (step.phase == "install" or step.installs) and step.quote and from_readme:
            return Sight(True, "estimated", f"{step.quote.path}:{step.quote.line}")
    return Sight(False, "estimated", "No install command was found in the README.")


def readme_example(facts: Facts) -> Sight:
    examples = {step.fallback: step for step in facts.plan.steps if step.phase == "first_value"}
    sights = []
    for step in examples.values():
        if step.quote and step.quote.path == facts.project.readme:
            filled = (each.old for each in step.substitutions if each == samples.filling(each.old))
            blanks = ", ".join([*step.unfilled, *filled])
            place = f"{step.quote.path}:{step.quote.line}{f' needs {blanks}' if blanks else ''}"
            sights.append(Sight(not blanks, "estimated", place))
    nothing = Sight(False, "estimated", "No complete example was found in the README.")
    return min(sights, key=lambda sight: not sight.passed, default=nothing)


def few_steps(facts: Facts) -> Sight | None:
    count = sum(
        step.phase in ("install", "first_value") and not step.guessed for step, _ in facts.taken
    )
    return Sight(count <= FEW_STEPS, "estimated", f"Steps: {count}.") if count else None


def readme_snippet(facts: Facts) -> Sight:
    if facts.project.package and not facts.project.modules:
        return unseen("only examples in Python and JavaScript are read")
    snippet = next(snippets(facts.project), None)
    if snippet and snippet.block.path == facts.project.readme:
        return Sight(True, "estimated", f"{snippet.block.path}:{snippet.block.line}")
    return Sight(False, "estimated", "No example in the README imports the package.")


def documents_tests(facts: Facts) -> Sight:
    for told in instructions(facts.project):
        if told.purpose == "test":
            return Sight(True, "estimated", f"{told.block.path}:{told.line}")
    return Sight(False, "estimated", "No document gives a test command.")


def _not_installed(run: Execution, facts: Facts) -> bool:
    name = re.escape(facts.project.modules[0])
    return bool(re.search(rf"(No module named|Cannot find package) '{name}'", run.output))
