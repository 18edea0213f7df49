"""A working copy, and the one way that its content changes."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from reviews.models import Document, Role, User
from reviews.publishing.content.diff import Comparison, differences
from reviews.publishing.content.frozen import NOTE_NEEDED, Frozen
from reviews.publishing.content.outline import PLAIN, C, Change, Outline
from reviews.publishing.errors import Clash, Conflict
from reviews.publishing.verbs.common import content_changed, locked, require
from scoring.scorecard.locks import Notice

D = TypeVar("D", bound=Document)


class WorkingCopy(Generic[D, C]):
    """A document with its content. A kind gives `model`, `tidy` and `frozen`, and may give more.

    Unless `of` and `save` say otherwise, the content is the model's JSON column `fields`.
    """

    model: type[D]
    outline: Outline = PLAIN

    def __init__(self, document: D, content: C) -> None:
        self.document = document
        self.content = content

    @classmethod
    def of(cls, document: Any, /) -> Self:
        return cls(document, document.fields)

    @classmethod
    def get(cls, document_id: int) -> Self:
        return cls.of(cls.model._default_manager.get(pk=document_id))

    @cached_property
    def frozen(self) -> Frozen:
        raise NotImplementedError

    @property
    def signed(self) -> Any:
        """What a signature would be on: the revision under review, even if the rules have moved."""
        return (self.document.revision or self.frozen).data

    @classmethod
    def compare(cls, before: Any, after: Any) -> Comparison:
        found = list(differences(before, after, outline=cls.outline))
        return Comparison(found, found)

    def tidy(self, content: C) -> C:
        """New content as it would be stored, so that equal content compares equal.

        Raises `InputError` if it is invalid.
        """
        raise NotImplementedError

    def admit(self, actor: User, changes: Sequence[Change], /) -> None:
        """Refuse a person who may not edit, or a field that nobody may."""
        require(actor, Role.EDITOR)

    def changed(self, content: C, change: Change) -> C:
        return self.outline.put(content, change.path, change.value)

    def save(self, before: C, verb: str, detail: str, actor: User | None, now: datetime) -> None:
        self.document.fields = self.content  # type: ignore[attr-defined]
        content_changed(self.document, verb, detail, actor=actor, now=now)

    def settle(self) -> None:
        """Note, inside the publishing transaction, that the working copy is now what is live."""
        self.document.fields.pop("change", None)  # type: ignore[attr-defined]
        self.document.save(update_fields=["fields"])

    @classmethod
    def edit(cls, document_id: int, changes: Sequence[Change], actor: User, now: datetime) -> Self:
        """Apply all of the changes or none. Raises `Clash` if a field is not as its writer saw."""
        with locked(document_id):
            copy = cls.get(document_id)
            copy.admit(actor, changes)
            content, conflicts = copy.content, []
            for change in changes:
                if (current := cls.outline.get(content, change.path)) == change.value:
                    continue
                changed = copy.changed(content, change)
                if current == change.was:
                    content = changed
                elif cls.outline.get(copy.tidy(changed), change.path) != current:
                    conflicts.append(Conflict(change.path, current, change.value))
            if conflicts:
                raise Clash(conflicts, cls.outline)
            detail = ", ".join(cls.outline.label(change.path) for change in changes)
            return copy.replace(content, "edited", detail, actor, now)

    def replace(self, new: C, verb: str, detail: str, actor: User | None, now: datetime) -> Self:
        """Store new content, while the document is locked. The same content writes nothing."""
        after = type(self)(self.document, self.tidy(new))
        if after.content != self.content:
            after.save(self.content, verb, detail, actor, now)
        return after


def note_blockers(document: Document, data: Mapping[str, object]) -> list[Notice]:
    """Only a first publication can do without a note for readers."""
    return [NOTE_NEEDED] if document.live_id and "change" not in data else []
