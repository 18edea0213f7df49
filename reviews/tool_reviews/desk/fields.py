"""The fields of a review's workspace, by path."""

from typing import Any

from django import forms
from django.http import QueryDict

from reviews.evidence.readers.column import read_column
from reviews.publishing.content.frozen import ChangeKind
from reviews.publishing.desk import fields
from reviews.publishing.desk.fields import Choice, Flag, Lines, Number, Text, choices_of
from reviews.tool_reviews.content.records import FINDING_TYPES, REPLY_STATUSES
from scoring.formats import InputError
from scoring.scorecard import results, verdicts, wording


class Runs(Text):
    def parse(self, text: str) -> Any:
        return read_column(text) or None

    def spell(self, value: Any) -> str:
        def line(run: dict[str, Any]) -> str:
            result = {True: "pass", False: "fail", None: ""}[run.get("passed")]
            if "value" not in run:
                return result
            return f"{wording.figure(run['value'])} {result}".removesuffix(" pass")

        return "\n".join(map(line, value))


class Values(Text):
    def parse(self, text: str) -> Any:
        runs = read_column(text)
        if not all(run["passed"] and "value" in run for run in runs):
            raise InputError("This takes numbers only, one to a line.")
        return [run["value"] for run in runs]

    def spell(self, value: Any) -> str:
        return "\n".join(map(wording.figure, value))


class Packet(forms.Field):
    """A category's tasks, to tick. They are saved with their points, as they stood when run."""

    widget = fields.Inputs("tool_reviews/desk/widgets/packet.html")

    def clean(self, value: QueryDict) -> Any:
        if not (done := value.getlist("done")) and "checked" not in value:
            return None
        tasks = zip(value.getlist("task"), value.getlist("points"), strict=False)
        return [
            {"task": task, "points": Number().clean(points), "done": str(index) in done}
            for index, (task, points) in enumerate(tasks)
        ]

    def prepare_value(self, value: Any) -> dict[str, Any]:
        done = {task.get("done") for task in value or []}
        return {"tasks": value, "checked": done == {False}, "filled": True in done}


class CarriedFrom(Text):
    """The id of the finding that a row was carried over from, so that rewording keeps the tie."""

    def __init__(self) -> None:
        super().__init__(type="hidden")

    def prepare_value(self, value: Any) -> str:
        return value if value and value.startswith("finding:") else ""


class Hazards(fields.Rows):
    def clean(self, value: QueryDict) -> list[dict[str, Any]] | None:
        """A row that was emptied still sends its hidden id, and is no row."""
        rows = super().clean(value) or []
        return [row for row in rows if row.keys() != {"origin"}] or None


_BETTER = {"lower": "Lower is better", "higher": "Higher is better"}
_DONE = {"true": "Done", "false": "Not done"}
_TARGETS = {
    "repo": "A repository", "pr": "A pull request", "branch": "A branch",
    "review": "A code review", "skill": "An agent skill", "agent": "An agent",
    "prompt": "A prompt", "docs": "Documentation",
}  # fmt: skip
_ANSWERS = dict.fromkeys(wording.QUESTIONS, choices_of(verdicts.Value))
_ANSWERS["works"] = _ANSWERS["works"] | {"unproven": "Unproven"}

_CHECK: dict[str, forms.Field] = {
    "outcome": Choice("Outcome", choices_of(results.Outcome), "Untested"),
    "kind": Choice("Kind of check", choices_of(results.CheckKind), "Kind…"),
    "observed": Text("What you observed", placeholder="What you observed"),
}
_HAZARD: dict[str, forms.Field] = {
    "kind": Choice("Kind", wording.SAFETY_KINDS, "Kind…"),
    "note": Text("What it does", placeholder="What it does"),
    "origin": CarriedFrom(),
}
_TASK: dict[str, forms.Field] = {
    "task": Text("Task", placeholder="Task"),
    "with": Choice("With the tool", _DONE, "With…"),
    "without": Choice("Without it", _DONE, "Without…"),
    "alternative": Text("Used instead", placeholder="Used instead"),
    "note": Text("Note", placeholder="Note"),
}

FIELDS: dict[str, forms.Field] = {
    "title": Text("Name of the tool"),
    "slug": Text("Address", "The end of the review’s URL. Fixed once published."),
    "description": Text("What it is", placeholder="One line, in neutral words"),
    "category": Text("Category", "It picks the weights and any packet.", list="categories"),
    "licence": Text("Licence"),
    "repo": Text("Repository", placeholder="https://"),
    "commit": Text("Commit"),
    "tags": fields.Commas("Tags", "With commas between them."),
    "keywords": fields.Commas("Keywords", "Other words that readers may search for."),
    "tested_with.version": Text("Version"),
    "tested_with.date": Text("Date", type="date"),
    "tested_with.setting": Text("Setting", placeholder="System, runtime, hardware"),
    "claims.*.text": Text("Claim"),
    "claims.*.headline": Flag("Headline claim"),
    "claims.*.quote": Text("Their exact words", rows=2),
    "claims.*.path": Text("File and line", placeholder="README.md:12"),
    "claims.*.url": Text("Address", placeholder="https://"),
    "claims.*.seen": Text("Seen on", type="date"),
    "claims.*.pasted": Text(
        "The text of that page", "The quote is checked against it. It stays private.", rows=3
    ),
    "checks.*": fields.Rows("Checks", _CHECK, "Add another check"),
    "findings.*.title": Text("What is wrong"),
    "findings.*.type": Choice("Type", FINDING_TYPES, "Choose…"),
    "findings.*.quote": Text("Quote", rows=2),
    "findings.*.path": Text("File and line", placeholder="src/app.py:88"),
    "findings.*.claim": Text("Explanation", rows=2),
    "findings.*.cluster": Text("Cause", "Findings of one type and cause count once."),
    "findings.*.redacted": Flag("Redact: it counts, but its quote is not published"),
    "findings.*.dismissed": Text(
        "Dismiss it, because…", placeholder="Give a reason to set it aside"
    ),
    "audit.kind": Choice("What was audited", _TARGETS, "A repository (default)"),
    "audit.files_read": Lines(
        "Files read", "One path to a line. With no code here, it is unfinished.", rows=3
    ),
    "attachments.*.caption": Text("Caption"),
    "attachments.*.public": Flag("Public: readers can download it"),
    "maintainer.told": Text("Told on", type="date"),
    "maintainer.replied": Text("Replied on", type="date"),
    "maintainer.reply": Text("Their reply", "It is published beside the review.", rows=4),
    "replies.*.status": Choice("Status", REPLY_STATUSES, "Choose…"),
    "replies.*.reply": Text("Our reply", rows=2),
    "performance.subject": Number("The tool"),
    "performance.baseline": Number("The baseline"),
    "performance.unit": Text("Unit", placeholder="s, MB, req/s"),
    "performance.better": Choice("Direction", _BETTER, "Lower (default)"),
    "performance.baseline_name": Text("What the baseline is"),
    "performance.packet": Packet(label="Packet: tick the tasks that it did", required=False),
    "install.fails_as_written": Choice("As written", {"false": "It worked", "true": "It failed"}),
    "install.minutes": Number("Minutes it took"),
    "install.manual_fixes": Lines("Manual fixes", "One to a line.", rows=2),
    "install.undeclared_accounts": Lines("Undeclared accounts or keys", "One to a line.", rows=2),
    "runs": Runs(
        "Runs",
        "Paste a column of numbers, one run to a line. Write “fail” beside a run that failed, "
        "or just “pass” or “fail” where there is no number.",
        rows=5,
    ),
    "docs.wrong_instructions": fields.Checked(
        Lines(
            "README instructions that were wrong or missing", rows=2, placeholder="One to a line"
        ),
        "I followed the README and found none",
    ),
    "safety.findings": fields.Checked(
        Hazards("Safety findings", _HAZARD, "Add another finding"),
        "I checked its safety and found nothing",
    ),
    "safety.scanner.tp": Number("True positives"),
    "safety.scanner.fn": Number("False negatives"),
    "safety.scanner.fp": Number("False positives"),
    "safety.scanner.tn": Number("True negatives"),
    "ab.metric": Text("What you measured", placeholder="Tasks solved, minutes taken"),
    "ab.better": Choice("Direction", _BETTER, "Choose…"),
    "ab.with": Values("With the tool", "One value to a line.", rows=5),
    "ab.without": Values("Without the tool", "One value to a line.", rows=5),
    "ab.tasks": fields.Rows("Tasks", _TASK, "Add another task"),
    "usefulness": Text(
        "Usefulness",
        "What the A/B means for a user. With no A/B, start with “Unproven”: "
        "the review is then published with its grade pending.",
        rows=2,
    ),
    "verdict": fields.Radios("Overall verdict", choices_of(verdicts.Overall), "Clear"),
    "why": Text("Why", "Readers see this first.", rows=2),
    **{
        f"v2.{k}.verdict": fields.Radios(q, _ANSWERS[k], "Clear")
        for k, q in wording.QUESTIONS.items()
    },
    "v2.*.why": Text("Why", placeholder="In one line"),
    "provenance_notes": Text("Provenance notes", "What the history shows.", rows=3),
    "summary": Text("Summary", "It opens the page, and shows in lists and feeds.", rows=3),
    "body": Text(
        "The review",
        "Markdown. ![Its words](name.png) shows a public attachment. HTML is shown as text.",
        rows=16,
    ),
    "byline": Text("Byline"),
    "disclosure": Text("Disclosure", "Any tie to the tool or its makers.", rows=2),
    "change.kind": Choice("Kind of change", choices_of(ChangeKind), "Choose…"),
    "change.note": Text("Note for readers", "It is approved and published with the rest.", rows=2),
}
