"""A working copy, and what every edit of one has in common."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from reviews.models import Document, Publication, Revision, Role, User
from reviews.publishing.content import grounds
from reviews.publishing.content.changes import apply_changes
from reviews.publishing.content.diff import RevisionDiff, differences
from reviews.publishing.content.frozen import NOTE_NEEDED, Frozen
from reviews.publishing.content.grounds import Reliance
from reviews.publishing.content.outline import PLAIN, C, Change, Outline, join
from reviews.publishing.errors import Refused
from reviews.publishing.kinds import kind_of
from reviews.publishing.pages import prose
from reviews.publishing.verbs import withheld
from reviews.publishing.verbs.common import content_changed, locked, require, save_and_log
from scoring.scorecard.locks import Notice

D = TypeVar("D", bound=Document)
W = TypeVar("W", bound="WorkingCopy[Any, Any]")


class WorkingCopy(Generic[D, C]):
    """A document with its content. A kind gives `model`, `tidy` and `frozen`, and may give more.

    Unless `of` says otherwise, the content is the model's JSON column `fields`.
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

    @classmethod
    @contextmanager
    def locked(cls, document_id: int) -> Iterator[Self]:
        """Read a working copy in a transaction in which nobody else can change it."""
        with locked(document_id):
            yield cls.get(document_id)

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
        """The data that is, or would be, signed. A stored revision is never scored again."""
        return (self.signed_revision or self.frozen).data

    @classmethod
    def compare(cls, before: Any, after: Any) -> RevisionDiff:
        found = list(differences(before, after, outline=cls.outline))
        return RevisionDiff(found, found)

    def tidy(self, content: C) -> C:
        """New content as it would be stored, so that equal content compares equal.

        Raises `InputError` if it is invalid.
        """
        raise NotImplementedError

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
        """The fields whose words rest on something that may change."""
        return []

    def shared_blockers(self, data: Any) -> list[Notice]:
        """The blockers of every kind: words whose ground has changed, and withheld text."""
        return [
            *grounds.doubts(self.document.rests_on, self.reliances),
            *withheld.blockers(self.document, data),
        ]

    def settle(self) -> None:
        """Mark the working copy as equal to what is live. Called in the publishing transaction."""
        self.document.fields.pop("change", None)  # type: ignore[attr-defined]
        self.document.save(update_fields=["fields"])


def edit_plain_document(
    copy_type: type[W], document_id: int, changes: Sequence[Change], actor: User, now: datetime
) -> W:
    """Change fields of a kind that keeps all of its content in `fields`, and has no more rules."""
    require(actor, Role.EDITOR)
    with copy_type.locked(document_id) as before:
        outline = before.outline
        content = apply_changes(
            before.content, changes, outline, put=outline.apply, tidy=before.tidy
        )
        after = copy_type(before.document, before.tidy(content))
        if after.content != before.content:
            after.document.fields = after.content
            record_edit(before, after, "edited", outline.labels(changes), actor, now)
        return after


def record_edit(
    before: W, after: W, action: str, detail: str, actor: User | None, now: datetime
) -> None:
    """Save and log a locked document whose content has changed. Any signature on it is void."""
    document = after.document
    document.rests_on = grounds.recorded_after(document.rests_on, before.reliances, after.reliances)
    content_changed(document, action, detail, actor=actor, now=now)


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
            save_and_log(document, "confirmed that it still holds", name, actor=actor, now=now)


def note_blockers(document: Document, data: Mapping[str, object]) -> list[Notice]:
    """Ask for a note for readers, unless this is the first publication."""
    return [NOTE_NEEDED] if document.live_id and "change" not in data else []


def unshown_images(text: str, field: str, own: Collection[str] = ()) -> list[Notice]:
    """A warning for each image in a Markdown field that is not one of the document's `own`."""
    message = (
        "The image “{}” will not be shown. Only a review’s own public attachments are, by name."
    )
    others = dict.fromkeys(name for name in prose.images(text) if name not in own)
    return [Notice(message.format(name[:100]), field) for name in list(others)[:5]]
