"""The ways to make a step: from a quote, a documented command or a manifest."""

from collections.abc import Sequence
from typing import Any

from reviews.execution.planning.plan import Phase, Quote, Step, Substitution
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import Project

# The checkout, packed as npm would publish it. The runner makes it when a step asks for it.
PACKAGE = '"$PACKAGE"'

FROM_A_MANIFEST = "No document gives this command; it is the usual one for such a manifest."


def from_quote(
    phase: Phase,
    quote: Quote,
    *,
    folder: str,
    changes: Sequence[Substitution | None] = (),
    **fields: Any,
) -> Step:
    command = quote.text
    substitutions = [change for change in changes if change]
    for each in substitutions:
        command = each.applied_to(command)
    if folder != ".":
        substitutions.append(Substitution(kind="folder", new=folder))
        fields["folder"] = folder
    fields["substitutions"] = substitutions
    # A field that was never set stays out of the stored plan.
    given = {name: value for name, value in fields.items() if value}
    return Step(phase=phase, command=command, quote=quote, **given)


def as_told(phase: Phase, told: Instruction, *, folder: str | None = None, **fields: Any) -> Step:
    fields.setdefault("placeholders", told.placeholders)
    if told.quote.text != told.command:
        prompt = Substitution(kind="prompt", old=">", new="")
        fields["changes"] = [prompt, *fields.get("changes", ())]
    return from_quote(phase, told.quote, folder=folder or told.folder, **fields)


def from_manifest(
    phase: Phase, command: str, entry: Quote | None, *, folder: str = ".", **fields: Any
) -> Step:
    """The command for a manifest's entry. If the entry could not be quoted, it is a guess."""
    if entry is None:
        return Step(phase=phase, command=command, folder=folder, **fields)
    change = Substitution(kind="manifest", old=entry.text, new=command)
    return from_quote(phase, entry, folder=folder, changes=[change], **fields)


def npm_script(phase: Phase, project: Project, name: str, **fields: Any) -> Step:
    manager = project.node_manager
    # `bun test` is Bun's own test runner, and not the package's script.
    has_shorthand = name in ("start", "test") and manager != "bun"
    command = f"{manager} {name}" if has_shorthand else f"{manager} run {name}"
    return from_manifest(phase, command, project.quote("package.json", rf'"{name}" *:'), **fields)


def npm_dependencies(phase: Phase, project: Project) -> list[Step]:
    if not (project.node and (project.node.groups or project.node.private)):
        return []
    entry = project.quote("package.json", r'"((devD|d)ependencies|workspaces|private)"')
    return [from_manifest(phase, f"{project.node_manager} install", entry)]
