"""The keys that every protocol and packet has, and their limits. `formats` adds each kind's."""

import re
import tomllib
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from scoring.findings.searchable import LINE_END
from scoring.formats import InputError, jsontext
from scoring.formats.schema import Format, Lower, Number, invalid
from scoring.formats.text import decode
from scoring.scorecard import fields as f

MAX_CHARACTERS = 200_000
F = TypeVar("F", bound=Format)


def _command(text: str) -> str:
    if not text.strip():
        raise f.unfinished("is blank")
    return text


def _verb(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,39}", name):
        raise invalid("should be a name of letters, digits, _ and -")
    return name


Command = Annotated[str, StringConstraints(max_length=8_000), AfterValidator(_command)]
Script = Annotated[str, StringConstraints(max_length=60_000)]
Verb = Annotated[str, AfterValidator(_verb)]
Verbs = Annotated[dict[Verb, Command], Field(max_length=20)]
Seconds = Annotated[Number, Field(gt=0, le=3_600)]
Repeats = Annotated[int, Field(strict=True, ge=1, le=100)]
Texts = Annotated[
    tuple[Annotated[f.Line, Field(min_length=1)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    Field(max_length=100),
]
Section = Literal["claim", "performance", "install", "reliability", "docs", "safety", "ab"]


class Expectation(Format):
    exit: Annotated[int, Field(strict=True, ge=0, le=255)] = 0
    contains: Texts = ()
    lacks: Texts = ()
    equals: f.Line | None = None
    at_least: Number | None = None
    at_most: Number | None = None
    seconds_at_most: f.Positive | None = None
    megabytes_at_most: f.Positive | None = None
    offline: StrictBool = False


class CommandSpec(Format):
    """A command, and what it must show."""

    run: Command
    expect: Expectation = Expectation()
    timeout: Seconds = Decimal(120)
    server: f.Name = ""
    """The name of the server that it runs beside."""


class VerifiedSpec(CommandSpec):
    """With `verify`, the expectation is about what that prints in the clean sandbox."""

    verify: Command | None = None


class Fix(Format):
    run: Command
    note: f.Written


class Install(Format):
    build: tuple[Command, ...] = Field((), max_length=10)
    """Makes of the snapshot what a registry has ready, which no reader has to do."""
    steps: tuple[Command, ...] = Field(max_length=40)
    fixes: tuple[Fix, ...] = Field((), max_length=20)
    starts: Command | None = None
    drafted: StrictBool = False
    """It is Rocky's guess at how to install the tool, so its failure blames nobody."""
    timeout: Seconds = Decimal(600)


class Clean(Format):
    """What a baseline or a `verify` needs."""

    steps: tuple[Command, ...] = Field((), max_length=40)
    timeout: Seconds = Decimal(600)


class Ruling(Format):
    """What an editor says of a host, a file, or a flagged passage at `path:line`."""

    subject: f.Line
    why: f.Written
    quote: f.Line | None = None
    """The passage's words, so that it is open again once they change."""


class BaseProtocol(Format):
    version: Literal[1]
    packet: f.Name = ""
    setup: Script = ""
    install: Install
    clean: Clean = Clean()
    verbs: Verbs = {}
    cannot: tuple[Verb, ...] = Field((), max_length=20)
    disclosed: tuple[Ruling, ...] = Field((), max_length=400)
    upheld: tuple[Ruling, ...] = Field((), max_length=200)
    services: tuple[f.Slug, ...] = Field((), max_length=10)
    max_requests: Annotated[int, Field(strict=True, ge=1, le=100_000)] | None = None

    @property
    def wanted_services(self) -> list[str]:
        return list(self.services)

    @model_validator(mode="after")
    def _limits_its_services(self) -> Self:
        if self.services and not self.max_requests:
            raise f.unfinished("max_requests: is missing, and services need it")
        return self


class Baseline(Format):
    name: f.Name
    verbs: Verbs = {}


class BasePacket(Format):
    version: Literal[1]
    name: Annotated[f.Slug, Field(min_length=1)]
    description: f.Line = ""
    categories: tuple[Lower[f.Label], ...] = Field((), max_length=20)
    setup: Script = ""
    clean: Clean = Clean()
    required: tuple[Lower[Section], ...] = ()
    verbs: Verbs = {}
    baseline: Baseline | None = None

    def needs(self, command: str) -> set[str]:
        """The verbs of this packet that a command calls."""
        return called(command, self.verbs)


def called(command: str, verbs: Iterable[str]) -> set[str]:
    """Those of the verbs that a command calls."""
    start = r"(?:^|[;&|(`{!\n]|\b(?:if|then|elif|else|while|until|do|time)\s)\s*(?:\w+=\S*\s+)*"
    return {verb for verb in verbs if re.search(rf"{start}{verb}(?![\w./=-])", command)}


def read_text(path: Path) -> str:
    """Read enough of a file for `parse` to refuse it if it is too long."""
    with path.open("rb") as file:
        return LINE_END.sub("\n", decode(file.read(4 * MAX_CHARACTERS + 4), name=str(path)))


def parse(text: str, *, name: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name}: longer than the limit of {MAX_CHARACTERS:,} characters")
    try:
        data = tomllib.loads(text, parse_float=Decimal)
    except RecursionError:
        raise InputError(f"{name}: it is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{name}: this is not TOML: {error}") from None
    jsontext.check_storable([text, data])
    return data


def read(format: type[F], text: str, *, name: str) -> F:
    return format.read(parse(text, name=name), name=name)
