"""Files given to a review: read first, shown, and applied only when someone confirms."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.core.files import File

from reviews.evidence.sources import read_manifest
from reviews.models import Role, Upload, User
from reviews.publishing import blobs
from reviews.publishing.content import diff
from reviews.publishing.content.outline import join
from reviews.publishing.errors import Refused
from reviews.publishing.verbs.common import locked, log, require
from reviews.tool_reviews.content import ReviewContent, draft, paths
from reviews.tool_reviews.content.comparison import differences
from reviews.tool_reviews.imports.base import Question, Reading
from reviews.tool_reviews.imports.registry import NEVER_PUBLIC, check_size, read_dropped
from reviews.tool_reviews.imports.series import SeriesReading, Timing
from reviews.tool_reviews.verbs import checking, editing
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.findings.tree import Tree
from scoring.formats import InputError, jsontext
from scoring.formats.jsontext import fingerprint

_IMAGES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
Choices = Mapping[str, str]
_MOVED_ON = "The review has changed since you saw what this file would do. Look again."
_OTHER_UPLOADS = 20
_SMALL_UPLOAD = 5 * 1024**2


def receive(*, review_id: int, file: File[bytes], actor: User, now: datetime) -> Upload:
    """Keep a file that Rocky can read. The review itself does not change yet."""
    require(actor, Role.EDITOR)
    name, data = _read(file)
    read_dropped(data, name=name)
    sha256 = blobs.put(data)
    with locked(review_id) as document:
        upload, new = Upload.objects.get_or_create(
            review_id=review_id, sha256=sha256, defaults={"name": name, "size": len(data)}
        )
        if new:
            log(document, "uploaded a file", name, actor=actor, now=now)
    return upload


def confirm(
    *, upload: Upload, choices: Choices, replaces: str, actor: User, now: datetime
) -> WorkingReview:
    """Apply a file, all or nothing. `replaces` comes from the proposal that the editor saw."""
    require(actor, Role.EDITOR)
    importing = Importing(upload, choices)
    # Proposing once outside the transaction does all of the slow reading.
    seen = importing.proposal()

    def revise(content: ReviewContent) -> ReviewContent:
        unmoved = content == seen.before.content
        after = seen.after.content if unmoved else importing.applied_to(content)
        if after != content and replaced(content, after) != replaces:
            raise Refused(_MOVED_ON)
        return after

    return editing.rewrite(upload.review_id, revise, "imported a file", upload.name, actor, now)


def attach(*, review_id: int, file: File[bytes], actor: User, now: datetime) -> WorkingReview:
    """Attach a screenshot or a transcript as it is. It is private until it is marked public."""
    require(actor, Role.EDITOR)
    name, data = _read(file)
    try:
        format = "image" if image_type(data) else read_dropped(data, name=name).format
    except InputError:
        format = "other"
    # A scanner's report stays unpublishable however it arrives. The others are just files here.
    format = format if format in ("image", *NEVER_PUBLIC) else "other"
    return _attach(review_id, name, data, format, actor, now)


def add_sources(*, review_id: int, file: File[bytes], actor: User, now: datetime) -> WorkingReview:
    """Register texts from outside the snapshot, such as prompts, so that they can be quoted."""
    require(actor, Role.EDITOR)
    name, data = _read(file)
    read_manifest(data, name=name)
    return _attach(review_id, name, data, "sources", actor, now)


def file_name(file: File[bytes]) -> str:
    return "".join(filter(str.isprintable, file.name or "file"))[-200:]


def _read(file: File[bytes]) -> tuple[str, bytes]:
    name = file_name(file)
    check_size(file.size, name=name)
    if not (data := file.read()):
        raise InputError(f"{name}: the file is empty")
    return name, data


def _attach(
    review_id: int, name: str, data: bytes, format: str, actor: User, now: datetime
) -> WorkingReview:
    sha256 = blobs.put(data)

    def revise(content: ReviewContent) -> ReviewContent:
        return with_attachment(content, name, sha256, len(data), format)

    return editing.rewrite(review_id, revise, "attached a file", name, actor, now)


def image_type(start: bytes) -> str | None:
    """The media type of a picture that is safe to show in a page. SVG is not one.

    Django goes by a file's name, which cannot say whether it really is a picture.
    """
    if start[:4] == b"RIFF" and start[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for magic, kind in _IMAGES.items() if start.startswith(magic)), None)


@dataclass(frozen=True)
class Proposal:
    before: WorkingReview
    after: WorkingReview

    @property
    def replaces(self) -> str:
        return replaced(self.before.content, self.after.content)

    @property
    def differences(self) -> list[diff.Difference]:
        found = differences(self.before.content, self.after.content)
        bookkeeping = ("source", "baseline_source", "identity")
        return [
            difference
            for difference in found
            if (keys := paths.split(difference.path))[0] != "attachments"
            and keys[-1] not in bookkeeping
        ]

    @property
    def moves(self) -> dict[str, tuple[int | None, int | None]]:
        """The sub-scores, and the score, that would change: before and after."""
        old, new = (copy.card.data() for copy in (self.before, self.after))
        old, new = (card["subscores"] | {"score": card["score"]} for card in (old, new))
        return {key: (old[key], new[key]) for key in old if old[key] != new[key]}


class Importing:
    """One upload and what its editor chose to use it for."""

    def __init__(self, upload: Upload, choices: Choices) -> None:
        jsontext.check_storable(dict(choices))
        self.upload, self.source, self.choices = upload, upload.sha256, choices
        self.copy = WorkingReview.get(upload.review_id)
        self.draft, self.reading = self.copy.draft, _reading(upload)

    @property
    def uses(self) -> tuple[str, ...]:
        return tuple(self.reading.uses)

    @property
    def questions(self) -> list[tuple[Question, str]]:
        """What the format asks, each with its answer so far."""
        return [(q, self.choices.get(q.name) or q.default) for q in self.reading.questions(self)]

    @cached_property
    def tree(self) -> Tree | None:
        files = checking.StoredFiles(self.draft)
        return files.tree if files.pin else None

    @property
    def use(self) -> str:
        """With one series alone there is nothing to compare, so it is offered as runs."""
        lone = isinstance(self.reading, SeriesReading) and len(self.timings) == 1
        use = self.choices.get("use") or ("runs" if lone else next(iter(self.uses), ""))
        if self.uses and use not in self.uses:
            raise InputError(f"use: should be one of {', '.join(self.uses)}")
        return use

    @cached_property
    def timings(self) -> dict[str, Timing]:
        """The series to choose from, by key: this file's, then those of the review's others."""
        found = {}
        others = Upload.objects.filter(review=self.copy.review, size__lt=_SMALL_UPLOAD)
        for upload in [self.upload, *others.exclude(pk=self.upload.pk)[:_OTHER_UPLOADS]]:
            reading = self.reading if upload == self.upload else _reading(upload)
            if isinstance(reading, SeriesReading):
                for number, series in enumerate(reading.series, start=1):
                    found[f"{upload.pk}-{number}"] = Timing(series, upload.sha256)
        return found

    @cached_property
    def sides(self) -> tuple[str, str]:
        """The keys of the subject and the baseline."""
        keys = list(self.timings)
        subject = self.choices.get("subject") or keys[0]
        chosen = subject, self.choices.get("baseline") or keys[:2][-1]
        if not set(chosen) <= set(keys):
            raise InputError(f"subject and baseline: should each be one of {', '.join(keys)}")
        return chosen

    @property
    def compared(self) -> tuple[Timing, Timing]:
        return self.timings[self.sides[0]], self.timings[self.sides[1]]

    @property
    def warnings(self) -> list[str]:
        return [*self.reading.warnings, *self.reading.cautions(self)]

    def proposal(self) -> Proposal:
        after = self.applied_to(self.copy.content)
        return Proposal(self.copy, WorkingReview(self.copy.review, after))

    def applied_to(self, content: ReviewContent) -> ReviewContent:
        known = {a["sha256"] for a in content.get("attachments", []) if a["format"] != "other"}
        if self.upload.sha256 in known and not self.uses:
            return content
        content = self.reading.applied_to(content, self)
        used = jsontext.dumps(content)
        for upload in [self.upload, *(other for other in self._uploads if other.sha256 in used)]:
            if upload.sha256 not in known:
                format = self.reading.format
                content = with_attachment(content, upload.name, upload.sha256, upload.size, format)
        return draft.tidy(content)

    @cached_property
    def _uploads(self) -> list[Upload]:
        """The other files that a comparison may draw its second series from."""
        if not isinstance(self.reading, SeriesReading):
            return []
        sources = {timing.source for timing in self.compared}
        return list(Upload.objects.filter(review=self.copy.review, sha256__in=sources))


def _reading(upload: Upload) -> Reading:
    return read_dropped(blobs.read(upload.sha256), name=upload.name)


def with_attachment(
    content: ReviewContent, name: str, sha256: str, size: int, format: str
) -> ReviewContent:
    path = join("attachments", sha256[:12])
    row = paths.get(content, path) or {"name": name, "sha256": sha256, "size": size}
    if row.get("format", "other") == "other":
        row = row | {"format": format}
    return paths.put(content, path, row)


def replaced(before: ReviewContent, after: ReviewContent) -> str:
    """A hash of the values that a change would replace, and of nothing else."""
    changed = {key for key in {*before, *after} if before.get(key) != after.get(key)}
    return fingerprint({key: before.get(key) for key in changed - {"attachments"}})
