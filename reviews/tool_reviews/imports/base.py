"""What an import format is: how to read its files, and what they do to a review."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pydantic import model_validator

from reviews.tool_reviews.content import Json, ReviewContent
from reviews.tool_reviews.content.draft import Draft
from reviews.tool_reviews.imports.archive import Archive
from scoring.findings.payload import parse_findings_file
from scoring.findings.tree import Tree
from scoring.formats import jsontext
from scoring.formats.schema import Format
from scoring.formats.text import decoded

if TYPE_CHECKING:
    from reviews.tool_reviews.imports.series import Timing


class Foreign(Format):
    """The part of another tool's JSON that Rocky uses. Its other keys are never kept."""

    @model_validator(mode="before")
    @classmethod
    def _used_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        used = (field.alias or name for name, field in cls.__pydantic_fields__.items())
        return {key: data[key] for key in used if key in data}


@dataclass(frozen=True, kw_only=True)
class Record:
    def data(self) -> dict[str, Any]:
        """The value as JSON data, with every key, `None` too."""
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.data() if isinstance(value, Record) else value


class File:
    """A file of any format, which is decoded and parsed once however many look at it."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self.data = data
        self.archive = Archive(data, name) if data.startswith(b"PK\3\4") else None
        self.text, self.encoding = ("", "") if self.archive else decoded(data, name=name)
        self.opening = self.text.lstrip()[:1]

    @cached_property
    def json(self) -> dict[str, Any]:
        """Empty unless the file is a JSON object."""
        return jsontext.read(self.text, name=self.name) if self.opening == "{" else {}

    def json_with(self, *keys: str) -> dict[str, Any] | None:
        """The object, if it has one of these keys. A model may have put it in a Markdown fence."""
        fenced = re.match(rf'(?s)\s*```.*?"({"|".join(keys)})"\s*:', self.text)
        found = parse_findings_file(self.data, name=self.name) if fenced else self.json
        return found if isinstance(found, dict) and found.keys() & keys else None


@dataclass(frozen=True)
class Question:
    """A menu on the page that shows what a file would do."""

    name: str
    label: str
    options: Mapping[str, str]
    default: str = ""


@dataclass(frozen=True)
class Uploaded:
    """One of a review's uploads, as it was read."""

    key: str
    name: str
    source: str
    reading: "Reading"


class Importing(Protocol):
    """A file on its way into a review, with its editor's choices."""

    source: str
    """The file's hash, which each measurement from it should carry."""
    choices: Mapping[str, str]
    draft: Draft

    @property
    def use(self) -> str: ...

    @property
    def tree(self) -> Tree | None: ...

    @property
    def compared(self) -> tuple["Timing", "Timing"]:
        """The tool's series and the baseline's, either of which may be another file's."""

    @property
    def related(self) -> list[Uploaded]:
        """This file, and then the review's latest others of the same format."""


class Reading(Record):
    """What was read from one file: a frozen dataclass that has a `format` and `warnings`."""

    format: str
    warnings: tuple[str, ...]
    uses: ClassVar[Mapping[str, str]] = {}
    """What it can become, if there is a choice."""

    @property
    def summary(self) -> str:
        return ""

    def questions(self, importing: Importing) -> list[Question]:
        return []

    def cautions(self, importing: Importing) -> list[str]:
        """The warnings that depend on the review."""
        return []

    def applied_to(self, content: ReviewContent, importing: Importing) -> ReviewContent:
        """The working copy with this in it. Raises `InputError` if the choices do not fit."""
        raise NotImplementedError


@dataclass(frozen=True)
class ImportFormat:
    name: str
    """Its readings' `format`, which attachments store: never change it."""
    label: str
    read: Callable[[File], Reading | None]
    """`None` for a file of another format, and `InputError` for a bad one of this."""
    tab: str = "measurements"
    """Where the editor sees the result."""
    secret: bool = False
    """Whether it holds quotes as their tool wrote them, secrets and all."""
    own: bool = False
    """Whether it is one of Rocky's, which have commands of their own in place of `rocky read`."""
    timed: bool = False
    """Whether it holds series of timings, which can be compared with those of other files."""
    archived: bool = False
    """Whether its files can be ZIP archives. No other format is asked about one."""


def from_json(
    fits: Callable[[Json], bool], read: Callable[[Json, str], Reading]
) -> Callable[[File], Reading | None]:
    """The `read` of a format whose files are JSON objects."""
    return lambda file: read(file.json, file.name) if fits(file.json) else None
