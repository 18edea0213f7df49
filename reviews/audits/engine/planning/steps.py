"""The ways to make a step, and the caveats that keep one from firing a gate."""

from typing import Any

from reviews.audits.engine.instructions import Instruction
from reviews.audits.engine.plan import Phase, Quote, Step, Substitution
from reviews.audits.engine.project import Project

# The checkout, packed as npm would publish it. The runner makes it when a step asks for it.
PACKAGE = '"$PACKAGE"'

FROM_A_MANIFEST = "No document gives this command; it is the usual one for such a manifest."
FROM_AN_ARCHIVE = "This is a published archive, which may lack files that the repository has."
FROM_A_SENTENCE = "The command is mentioned in a sentence, and may not be meant to run alone."
FOR_ANOTHER_TOOL = "This installer may expect a project of the reader's own."


def from_quote(
    phase: Phase, quote: Quote, *, folder: str, change: Substitution | None = None, **fields: Any
) -> Step:
    command, substitutions = (
        (change.applied_to(quote.text), [change]) if change else (quote.text, [])
    )
    if folder != ".":
        substitutions.append(Substitution(kind="folder", new=folder))
        fields["folder"] = folder
    fields["substitutions"] = substitutions
    given = {name: value for name, value in fields.items() if value}
    return Step(phase=phase, command=command, quote=quote, **given)


def as_told(phase: Phase, told: Instruction, *, folder: str | None = None, **fields: Any) -> Step:
    fields.setdefault("placeholders", told.placeholders)
    return from_quote(phase, told.quote, folder=folder or told.folder, **fields)


def from_manifest(
    phase: Phase, command: str, entry: Quote | None, *, folder: str = ".", **fields: Any
) -> Step:
    """The command for a manifest's entry. If the entry could not be quoted, it is a guess."""
    if entry is None:
        return Step(phase=phase, command=command, folder=folder, **fields)
    change = Substitution(kind="manifest", old=entry.text, new=command)
    return from_quote(phase, entry, folder=folder, change=change, **fields)


def npm_script(phase: Phase, project: Project, name: str, **fields: Any) -> Step:
    command = f"npm {name}" if name in ("start", "test") else f"npm run {name}"
    return from_manifest(phase, command, project.quote("package.json", rf'"{name}" *:'), **fields)


def npm_dependencies(phase: Phase, project: Project) -> list[Step]:
    if not (project.node and project.node.groups):
        return []
    entry = project.quote("package.json", r'"(devD|d)ependencies"')
    return [from_manifest(phase, "npm install", entry)]
