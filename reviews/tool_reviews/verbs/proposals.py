"""What importing a file would do to a review, given its editor's choices."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from reviews.models import Upload
from reviews.publishing import blobs
from reviews.publishing.content import diff
from reviews.publishing.content.outline import join
from reviews.tool_reviews.content import ReviewContent, draft, origins, paths
from reviews.tool_reviews.content.comparison import compare_drafts
from reviews.tool_reviews.imports.base import ImportFormat, Question, Reading, Uploaded
from reviews.tool_reviews.imports.registry import FORMATS, opened, read_dropped, recognise
from reviews.tool_reviews.imports.series import SeriesReading, Timing
from reviews.tool_reviews.imports.trials.reading import TrialReading
from reviews.tool_reviews.verbs import checking
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.findings.tree import Tree
from scoring.formats import InputError, jsontext
from scoring.formats.jsontext import fingerprint
from scoring.scorecard.wording import SUBSCORES

Choices = Mapping[str, str]
_OTHER_UPLOADS = 20
_RELATED_UPLOADS = 5
_SMALL_UPLOAD = 5 * 1024**2


@dataclass(frozen=True)
class Proposal:
    before: WorkingReview
    after: WorkingReview

    @property
    def replaces(self) -> str:
        return replaced(self.before.content, self.after.content)

    @property
    def differences(self) -> list[diff.Difference]:
        return compare_drafts(self.before.content, self.after.content)

    @property
    def moves(self) -> dict[str, tuple[int | None, int | None]]:
        """The sub-scores, and the score, that would change: before and after."""
        old, new = (copy.card.data() for copy in (self.before, self.after))
        old, new = (card["subscores"] | {"score": card["score"]} for card in (old, new))
        return {key: (old[key], new[key]) for key in old if old[key] != new[key]}

    @property
    def named_moves(self) -> list[tuple[str, int | None, int | None]]:
        return [(SUBSCORES.get(key, "Rocky Score"), *pair) for key, pair in self.moves.items()]


class Importing:
    """One upload and what its editor chose to use it for."""

    def __init__(self, upload: Upload, choices: Choices) -> None:
        jsontext.check_storable(dict(choices))
        self.upload = upload
        self.source = upload.sha256
        self.choices = choices
        self.copy = WorkingReview.get(upload.review_id)
        file = opened(blobs.read(upload.sha256), name=upload.name)
        self.draft = self.copy.draft
        self.reading = recognise(file)
        self.encoding = file.encoding

    @property
    def uses(self) -> tuple[str, ...]:
        return tuple(self.reading.uses)

    @property
    def questions(self) -> list[tuple[Question, str]]:
        """What the format asks, each with its answer so far."""
        asked = self.reading.questions(self)
        if (commit := self._earlier.get(self.source)) and not self.format.secret:
            commits = {
                "earlier": f"The earlier commit, {commit[:7]}",
                "now": "The pinned commit too",
            }
            asked = [*asked, Question("taken", "It was taken on", commits, "earlier")]
        return [(q, self.choices.get(q.name) or q.default) for q in asked]

    @property
    def format(self) -> ImportFormat:
        return FORMATS[self.reading.format]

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
        timed = ["", *(name for name, each in FORMATS.items() if each.timed)]
        others = self.copy.review.uploads.filter(format__in=timed, size__lt=_SMALL_UPLOAD)
        for upload in [self.upload, *others.exclude(pk=self.upload.pk)[:_OTHER_UPLOADS]]:
            reading = self.reading if upload == self.upload else _reading(upload)
            if isinstance(reading, SeriesReading):
                for number, series in enumerate(reading.series, start=1):
                    found[f"{upload.pk}-{number}"] = Timing(series, upload.sha256)
        return found

    @cached_property
    def related(self) -> list[Uploaded]:
        others = self.copy.review.uploads.filter(format=self.reading.format)
        latest = others.exclude(pk=self.upload.pk).order_by("-pk")[:_RELATED_UPLOADS]
        readings = [(self.upload, self.reading), *((each, _reading(each)) for each in latest)]
        return [
            Uploaded(str(upload.pk), upload.name, upload.sha256, reading)
            for upload, reading in readings
            if reading
        ]

    @cached_property
    def sides(self) -> tuple[str, str]:
        """The keys of the subject and the baseline, which is never guessed among several."""
        keys = list(self.timings)
        subject = self.choices.get("subject") or keys[0]
        own = [key for key in keys if self.timings[key].source == self.source]
        others = [key for key in (own if own[1:] else keys) if key != subject]
        baseline = self.choices.get("baseline") or ("" if others[1:] else (others or keys)[0])
        if not {subject, baseline or subject} <= set(keys):
            raise InputError(f"subject and baseline: should each be one of {', '.join(keys)}")
        return subject, baseline

    @property
    def compared(self) -> tuple[Timing, Timing]:
        subject, baseline = self.sides
        if not baseline and self.use != "runs":
            raise InputError("Choose the baseline: the series to compare the tool with.")
        return self.timings[subject], self.timings[baseline or subject]

    @property
    def warnings(self) -> list[str]:
        return [*self.reading.warnings, *self.reading.cautions(self)]

    def proposal(self) -> Proposal:
        after = self.applied_to(self.copy.content)
        return Proposal(self.copy, WorkingReview(self.copy.review, self.copy.tidy(after)))

    def applied_to(self, content: ReviewContent) -> ReviewContent:
        known = {a["sha256"] for a in content.get("attachments", []) if a["format"] != "other"}
        content = self._dated(content, draft.tidy(self.reading.applied_to(content, self)))
        used = jsontext.dumps(content)
        for upload in [self.upload, *(other for other in self._uploads if other.sha256 in used)]:
            if upload.sha256 not in known:
                format = self.reading.format
                content = with_attachment(content, upload.name, upload.sha256, upload.size, format)
        return draft.tidy(content)

    def _dated(self, before: ReviewContent, after: ReviewContent) -> ReviewContent:
        """Mark a file's measurements with the commit that the file was first uploaded for."""
        earlier = dict(self._earlier)
        reviewed = origins.reviewed(before)
        if retaken := self.choices.get("taken") == "now":
            earlier.pop(self.source, None)

        def date(name: str, each: origins.Taken) -> origins.Taken:
            files = [each.origin.get(key, "") for key in ("source", "baseline_source")]
            if self.source not in files:
                return each
            own = {k: v for k, v in each.origin.items() if not (retaken and k == "commit")}
            commit = next((earlier[file] for file in files if file in earlier), None)
            return each.of(({"commit": commit} if commit else {}) | own)

        after = origins.revised(after, date)
        if self.source in earlier:
            after = _with_places_of(before, after)
        return _superseding(after, self.source, reviewed)

    @cached_property
    def _earlier(self) -> dict[str, str]:
        """The commit of each file that the review had before it moved to the present one."""
        content = self.copy.content
        known = {t.origin.get("source", ""): t.origin.get("commit") for t in origins.every(content)}
        known |= dict(self.copy.review.uploads.exclude(commit="").values_list("sha256", "commit"))
        reviewed = origins.reviewed(content)
        return {file: at for file, at in known.items() if file and at and at not in reviewed}

    @cached_property
    def _uploads(self) -> list[Upload]:
        """The other files that a comparison may draw its second series or side from."""
        if isinstance(self.reading, SeriesReading):
            sources = {timing.source for timing in self.compared}
        elif isinstance(self.reading, TrialReading):
            sources = {file.source for file in self.related}
        else:
            return []
        return list(Upload.objects.filter(review=self.copy.review, sha256__in=sources))


def _with_places_of(before: ReviewContent, after: ReviewContent) -> ReviewContent:
    """Keep the quotes' present places, which a retest has updated since the file was written."""
    for rows in ("claims", "findings"):
        places = {(r["id"], r.get("quote")): r.get("path") for r in paths.get(before, rows) or []}
        placed = [
            row | {"path": places.get((row["id"], row.get("quote"))) or row.get("path")}
            for row in paths.get(after, rows) or []
        ]
        after = paths.put(after, rows, placed or None)
    return after


def _superseding(content: ReviewContent, source: str, reviewed: set[str | None]) -> ReviewContent:
    """Drop the checks and runs of other commits that this file's replace."""
    for name in ("claim_checks", "runs"):
        rows = [
            (each, each.value.get("claim"), each.origin.get("commit") in reviewed)
            for each in origins.split(content, name)
        ]
        brought = {(of, is_new) for each, of, is_new in rows if each.origin.get("source") == source}
        kept = [
            each
            for each, of, is_new in rows
            if each.origin.get("source", source) == source or (of, not is_new) not in brought
        ]
        content = origins.with_section(content, name, kept)
    return content


def _reading(upload: Upload) -> Reading | None:
    """Read an earlier upload, or return `None` if today's readers refuse it."""
    with suppress(InputError):
        return read_dropped(blobs.read(upload.sha256), name=upload.name)
    return None


def with_attachment(
    content: ReviewContent, name: str, sha256: str, size: int, format: str
) -> ReviewContent:
    path = join("attachments", sha256[:12])
    row = paths.get(content, path) or {"name": name, "sha256": sha256, "size": size}
    if row.get("format", "other") == "other":
        row = row | {"format": format}
    return paths.put(content, path, row)


def replaced(before: ReviewContent, after: ReviewContent) -> str:
    """Hash the values that a change would replace, to notice if they change before it is made."""
    changed = {key for key in {*before, *after} if before.get(key) != after.get(key)}
    return fingerprint({key: before.get(key) for key in changed - {"attachments"}})
