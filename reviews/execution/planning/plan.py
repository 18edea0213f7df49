"""One step of a plan, and the words that it came from."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, StrictBool, StringConstraints

from scoring.formats import InputError
from scoring.formats.schema import Format, invalid

MAX_STEPS = 40
MAX_COMMAND = 8000

# The folder of a step that runs in an empty project of the newcomer's own.
SCRATCH = "$SCRATCH"

Phase = Literal["install", "first_value", "build", "test"]
PHASES: tuple[Phase, ...] = get_args(Phase)
STEPS_PER_PHASE = MAX_STEPS // len(PHASES)
CONTRIBUTING: tuple[Phase, ...] = ("build", "test")
Language = Literal["shell", "python", "pycon", "javascript", "tsx"]
Code = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_COMMAND)
]


def _inside(folder: str) -> str:
    if folder.startswith("/") or ".." in PurePosixPath(folder).parts:
        raise invalid(f"should be a folder inside the checkout, or {SCRATCH}")
    return folder


class Quote(Format):
    path: str
    line: int = Field(ge=1)
    text: Code


class Substitution(Format):
    """A recorded difference between a quote and what is run.

    `placeholder`: `new` fills in `old`. `checkout`: the audited copy stands for a registry's.
    `folder`: the step runs in `new`. `manifest`: `new` is the command for the quoted entry.
    `alternative`: `old` is a second way to do the same, and is left out. `imports`: `new` comes
    first, as the example leaves it out. `interpreter`: `new` is `old` for one Python, not for many.
    `prompt`: the `>` that a shell shows before each further line of a command is left out.
    """

    kind: Literal[
        "placeholder", "checkout", "folder", "manifest", "alternative", "imports", "interpreter",
        "prompt",
    ]  # fmt: skip
    old: str = ""
    new: str

    def applied_to(self, command: str) -> str:
        if self.kind == "imports":
            return f"{self.new}\n{command}"
        if self.kind == "prompt":
            return re.sub(r"(?m)(?<=\n) *>( |$)", "", command)
        if self.kind == "folder" or not self.old:
            return command
        if self.kind == "placeholder":
            return command.replace(self.old, self.new)
        if self.kind == "alternative":
            return "".join(command.rsplit(self.old, 1)).strip()
        return re.sub(rf"(?<!\S){re.escape(self.old)}(?!\S)", lambda _: self.new, command)


class Step(Format):
    """One command or snippet.

    `caveat` says why a failure would not be the repository's. A step that `serves` passes once it
    answers on a port. A first-value step that `installs` settles the install gate too. A snippet
    that is `saved_as` a file is not run, and `typed` answers a command's prompts. The steps that
    share a `fallback` number are one more way through their journey, which is taken if no earlier
    way could be judged.
    """

    phase: Phase
    command: Code
    language: Language = "shell"
    folder: Annotated[str, StringConstraints(max_length=1000), AfterValidator(_inside)] = "."
    quote: Quote | None = None
    substitutions: tuple[Substitution, ...] = ()
    placeholders: tuple[str, ...] = ()
    caveat: str | None = None
    serves: StrictBool = False
    installs: StrictBool = False
    saved_as: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,99}$")] | None = None
    typed: Annotated[str, StringConstraints(max_length=1000)] | None = None
    fallback: int = Field(0, ge=0, le=MAX_STEPS, strict=True)

    @property
    def order(self) -> tuple[bool, int, int]:
        """Its place in a plan. The user's journey comes first, and has a single install."""
        way = 0 if self.phase == "install" else self.fallback
        return self.phase in CONTRIBUTING, way, PHASES.index(self.phase)

    @property
    def guessed(self) -> bool:
        """Whether the command does not follow from a quote by the recorded substitutions."""
        if self.quote is None:
            return True
        command = self.quote.text
        for substitution in self.substitutions:
            command = substitution.applied_to(command)
        return command != self.command

    @property
    def unfilled(self) -> tuple[str, ...]:
        return tuple(word for word in self.placeholders if word in self.command)

    @property
    def can_fire(self) -> bool:
        """Whether this is the repository's own instruction, run as it was meant."""
        folders = [change.new for change in self.substitutions if change.kind == "folder"]
        guessed_folder = self.folder != (folders[-1] if folders else ".")
        return not (self.guessed or self.unfilled or self.caveat or guessed_folder)

    @property
    def is_inferred_set_up(self) -> bool:
        """Whether it installs what a manifest declares, by a command that no document gives."""
        is_inferred = any(change.kind == "manifest" for change in self.substitutions)
        return is_inferred and bool(re.search(r"^(\S+ ){1,2}(install|sync)\b", self.command))

    def edited(self, **changes: object) -> Self:
        """A copy with other values, or `InputError`. A command that leaves its quote is a guess."""
        return self.read(self.data() | changes, name="step")

    def filled(self, placeholder: str, value: str) -> Self:
        """A copy with a placeholder filled in, which stays documented."""
        if placeholder not in self.unfilled:
            raise InputError(f"step: {placeholder!r} is not one of its unfilled placeholders")
        change = Substitution(kind="placeholder", old=placeholder, new=value)
        return self.edited(
            command=change.applied_to(self.command),
            substitutions=(*self.substitutions, change),
            placeholders=[word for word in self.placeholders if word != placeholder],
        )
