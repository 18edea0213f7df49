"""A working copy, and the one way that its content changes."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import Any, Generic, Self, TypeVar

from reviews.models import Document, Publication, Revision, Role, User
from reviews.publishing.content import grounds
from reviews.publishing.content.diff import Comparison, differences
from reviews.publishing.content.frozen import NOTE_NEEDED, Frozen
from reviews.publishing.content.grounds import Reliance
from reviews.publishing.content.outline import PLAIN, C, Change, Outline, join
from reviews.publishing.errors import Clash, Conflict, Refused
from reviews.publishing.kinds import kind_of
from reviews.publishing.pages import prose
from reviews.publishing.verbs import withheld
from reviews.publishing.verbs.common import content_changed, locked, require, step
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
    def signed_revision(self) -> Revision | None:
        """The revision under review or, if the working copy holds nothing newer, the live one."""
        document = self.document
        is_settled = document.state == Document.State.SETTLED
        return document.live.readable if is_settled and document.live else document.revision

    @property
    def signed(self) -> Any:
        """What is, or would be, signed: never scored again, even if the rules have moved since."""
        return (self.signed_revision or self.frozen).data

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

    def retyped(self, content: C) -> C:
        """What a person's changes come to, once all are made."""
        return content

    @property
    def exposed(self) -> list[int]:
        """The readable versions that show something which is now to be kept from readers."""
        return []

    @property
    def secrets(self) -> Sequence[str]:
        """The texts that it keeps from readers."""
        return ()

    @cached_property
    def copies(self) -> list[Publication]:
        """The readable versions of other documents that repeat one of them."""
        return withheld.copies_of(self.document)

    @classmethod
    def parts(cls, data: Any) -> Iterable[tuple[str, Any]]:
        """All of a revision, by the field that each part comes from."""
        return [(join(key), value) for key, value in data.items()]

    @classmethod
    def own_words(cls, data: Any) -> Iterable[str]:
        """What its editors wrote in a revision, which other documents may go on to quote."""
        return ()

    @classmethod
    def public_files(cls, data: Any) -> Iterable[str]:
        """The hashes of the files that readers can download with a revision."""
        return ()

    @cached_property
    def reliances(self) -> list[Reliance]:
        """Its words that rest on something which may change."""
        return []

    def shared_blockers(self, data: Any) -> list[Notice]:
        """What blocks every kind: words that have lost their ground, and text that is withheld."""
        return [
            *grounds.doubts(self.document.rests_on, self.reliances),
            *withheld.blockers(self.document, data),
        ]

    def record_grounds(self, before: Iterable[Reliance] = ()) -> None:
        """Note what its words rest on, given those before the edit. The caller saves."""
        recorded = self.document.rests_on
        self.document.rests_on = grounds.recorded_after(recorded, before, self.reliances)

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
                if (changed := copy._applied(content, change, current)) is None:
                    conflicts.append(Conflict(change.path, current, change.value))
                else:
                    content = changed
            if conflicts:
                raise Clash(conflicts, cls.outline)
            detail = ", ".join(cls.outline.label(change.path) for change in changes)
            return copy.replace(copy.retyped(content), "edited", detail, actor, now)

    @classmethod
    def rewrite(
        cls,
        document_id: int,
        revise: Callable[[C], C],
        verb: str,
        detail: str,
        actor: User | None,
        now: datetime,
    ) -> Self:
        """Replace the content with what `revise` makes of it, under the document's lock."""
        with locked(document_id):
            copy = cls.get(document_id)
            return copy.replace(revise(copy.content), verb, detail, actor, now)

    def would_hold(self, change: Change, content: C | None = None) -> Any:
        """The field as a change would store it, if nobody else had touched it."""
        return self.outline.get(
            self.tidy(self.changed(content or self.content, change)), change.path
        )

    def _applied(self, content: C, change: Change, current: Any) -> C | None:
        typed = partial(self.outline.typed, change.path)
        if typed(current) == typed(change.was):
            return self.changed(content, change)
        if typed(yours := self.would_hold(change, content)) == typed(current):
            return content
        both = self.outline.merged(change.path, change.was, current, yours)
        return None if both is None else self.changed(content, Change(change.path, current, both))

    def replace(self, new: C, verb: str, detail: str, actor: User | None, now: datetime) -> Self:
        """Store new content, while the document is locked. The same content writes nothing."""
        after = type(self)(self.document, self.tidy(new))
        if after.content != self.content:
            after.record_grounds(self.reliances)
            after.save(self.content, verb, detail, actor, now)
        return after


def confirm_still_holds(
    *, document_id: int, path: str, fingerprint: str, actor: User, now: datetime
) -> None:
    """Say that a field's words hold for what they now rest on. The blocker has the fingerprint."""
    require(actor, Role.EDITOR)
    with locked(document_id) as document:
        copy = kind_of(document).working_copy.get(document_id)
        reliance = next((each for each in copy.reliances if each.field == path), None)
        if reliance is None or reliance.fingerprint != fingerprint:
            raise Refused("That has changed again since you read it. Load the page again.")
        if any(grounds.doubts(document.rests_on, [reliance])):
            document.rests_on[path] = reliance.ground
            name = copy.outline.name_in(copy.content, path)
            step(document, "confirmed that it still holds", name, actor=actor, now=now)


def note_blockers(document: Document, data: Mapping[str, object]) -> list[Notice]:
    """Only a first publication can do without a note for readers."""
    return [NOTE_NEEDED] if document.live_id and "change" not in data else []


def unshown_images(text: str, field: str, own: Collection[str] = ()) -> list[Notice]:
    """A warning for each image in a Markdown field that is not one of the document's `own`."""
    said = "The image “{}” will not be shown. Only a review’s own public attachments are, by name."
    others = dict.fromkeys(name for name in prose.images(text) if name not in own)
    return [Notice(said.format(name[:100]), field) for name in list(others)[:5]]
