"""What an editor may say of a finished run without running it again.

A ruling, and that a drafted instruction is the README's own, change how a result counts and
not what ran. Each goes into the text that ran, so a replay of that text gives the same report.
"""

from contextlib import suppress
from typing import Any

from reviews.lab.engine import editing
from reviews.lab.engine.formats import Report
from reviews.lab.engine.protocol import Ruling, parse
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.report import LAB_VERSION, Step
from reviews.lab.engine.steps.instructions import INSTRUCTION
from scoring.formats import InputError

RULINGS = ("disclosed", "upheld")
# What an instruction's outcome rests on, apart from the instructions before it.
_GROUNDWORK = ("packet", "setup", "install", "verbs", "services", "servers", "mcp")


def amended(recipe: Recipe, report: Report, saved: Source) -> tuple[Recipe, Report]:
    """Bring into a run the rulings and the confirmed instructions of the saved protocol."""
    if report.lab_version < LAB_VERSION:  # It holds too little to work its safety out again.
        return recipe, report
    text = recipe.protocol.text
    written = parse(saved.text, name=editing.NAME)
    for position, step in failed_guesses(recipe, report, saved).items():
        row = written["instructions"][position]
        if not row.get("drafted"):
            text = editing.put(text, ["instructions", str(position)], row)
            report = _with_a_wrong_instruction(report, step)
    for key in RULINGS:
        rulings = _finished_rulings(written.get(key, []))
        if rulings != getattr(recipe.protocol.protocol, key):
            text = editing.put(text, [key], [each.data() for each in rulings] or None)
    source = Source(text=text, fixtures=recipe.protocol.fixtures)
    return recipe.model_copy(update={"protocol": source}), report.with_rulings(source.protocol)


def failed_guesses(recipe: Recipe, report: Report, saved: Source) -> dict[int, Step]:
    """The drafted instructions that failed and can be held against the README, by position.

    One cannot be once it, or anything that ran before it, has been edited: that may have mended it.
    """
    ran = parse(recipe.protocol.text, name=editing.NAME)
    written = parse(saved.text, name=editing.NAME)
    is_edited = any(ran.get(key) != written.get(key) for key in _GROUNDWORK)
    if is_edited or saved.fixtures != recipe.protocol.fixtures:
        return {}
    steps = [step for step in report.steps if step.role == INSTRUCTION.name]
    rows = zip(steps, ran.get("instructions", []), written.get("instructions", []), strict=False)
    found = {}
    for position, (step, then, now) in enumerate(rows):
        if undrafted(then) != undrafted(now):
            break
        if step.reason == "unconfirmed":
            found[position] = step
        elif step.reason and step.exit_code != 0:
            break  # A later instruction may need what this one was kept from doing.
    return found


def undrafted(instruction: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in instruction.items() if key != "drafted"}


def _with_a_wrong_instruction(report: Report, wrong: Step) -> Report:
    missed = wrong.model_copy(update={"outcome": "miss", "reason": None})
    steps = tuple(missed if step.id == wrong.id else step for step in report.steps)
    labels = [s.label for s in steps if s.role == INSTRUCTION.name and s.outcome == "miss"]
    changes = {
        "steps": steps,
        "untested": tuple(each for each in report.untested if each.get("step") != wrong.id),
        "results": report.results | {"docs": {"wrong_instructions": labels}},
    }
    return report.model_copy(update=changes)


def _finished_rulings(rows: list[dict[str, Any]]) -> tuple[Ruling, ...]:
    finished = []
    for row in rows:
        with suppress(InputError):  # It is still being typed.
            finished.append(Ruling.read(row, name=editing.NAME))
    return tuple(finished)
