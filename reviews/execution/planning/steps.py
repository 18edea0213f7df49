"""The ways to make a step, and the caveats that keep one from firing a gate."""

from collections.abc import Sequence
from typing import Any

from reviews.execution.planning.plan import Phase, Quote, Step, Substitution
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import Project

# The checkout, packed as npm would publish it. The runner makes it when a step asks for it.
PACKAGE = '"$PACKAGE"'

FROM_A_MANIFEST = "No document gives this command; it is the usual one for such a manifest."
FROM_AN_ARCHIVE = "This is a published archive, which may lack files that the repository has."
FROM_A_SENTENCE = "The command is mentioned in a sentence, and may not be meant to run alone."
FOR_ANOTHER_TOOL = "This installer may expect a project of the reader's own."
OF_A_WORKSPACE = "The package is one of a workspace, whose other members may not be published yet."
PART_OF_MORE = "The example may depend on others, or be part of a larger program."
MAY_SHOW_AN_ERROR = "The example speaks of an error, and may be meant to show one."
WITH_A_SAMPLE = "It is given our made-up sample, which may not be of the kind that it reads."
NEEDS_ITS_CI = "Its job in CI has services, settings or steps that we leave out."


def from_quote(
    phase: Phase,
    quote: Quote,
    *,
    folder: str,
    change: Substitution | None = None,
    changes: Sequence[Substitution] = (),
    **fields: Any,
) -> Step:
    command, substitutions = quote.text, list(filter(None, (change, *changes)))
    for each in substitutions:
        command = each.applied_to(command)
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
    manager = project.node_manager
    command = f"{manager}{' run' * (manager == 'bun' or name not in ('start', 'test'))} {name}"
    return from_manifest(phase, command, project.quote("package.json", rf'"{name}" *:'), **fields)


def npm_dependencies(phase: Phase, project: Project) -> list[Step]:
    if not (project.node and (project.node.groups or project.node.private)):
        return []
    entry = project.quote("package.json", r'"((devD|d)ependencies|workspaces|private)"')
    return [from_manifest(phase, f"{project.node_manager} install", entry)]
