"""What the Lab tab shows."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from django import forms
from django.urls import reverse
from django.utils.text import Truncator

from reviews.lab import content
from reviews.lab.desk import fields
from reviews.lab.engine import editing, leads, rows
from reviews.lab.engine.formats import ROW_FORMS, Packet
from reviews.lab.engine.protocol import parse
from reviews.lab.engine.report import Observation, Step
from reviews.lab.engine.settings import lab_settings, missing_programs, offered_services
from reviews.lab.engine.steps.registry import kinds
from reviews.lab.pages.run import RunView
from reviews.lab.verbs import confirming, packets, protocols
from reviews.models import LabProtocol, LabRun
from reviews.publishing import blobs
from reviews.publishing.content.outline import join
from reviews.publishing.desk.fields import Choice
from reviews.publishing.desk.saving import FieldForm
from reviews.publishing.errors import Refused
from reviews.publishing.kinds import Context, Params
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError


@dataclass
class Forms:
    """A protocol's fields. Some depend on the review's claims and on the site's packets."""

    copy: WorkingReview
    protocol: LabProtocol

    @cached_property
    def data(self) -> dict[str, Any]:
        return parse(self.protocol.text, name=editing.NAME)

    @cached_property
    def claims(self) -> dict[str, str]:
        """Each claim's text by its id. One that only the protocol names goes by its id."""
        checks = self.data.get("checks", [])
        named = {check["claim"]: check["claim"] for check in checks if "claim" in check}
        return named | {c.id: Truncator(c.text).chars(90) for c in self.copy.draft.claims}

    @cached_property
    def packet(self) -> Packet | None:
        return packets.named(self.protocol.packet).source.packet if self.protocol.packet else None

    @property
    def verbs(self) -> dict[str, str]:
        """Each verb with what it must do."""
        contracts = self.packet.verbs if self.packet else {}
        return dict.fromkeys(self.data.get("verbs", {}), "") | contracts

    @property
    def lacking(self) -> list[str]:
        """Why a run cannot start, or would not be fair to the tool."""
        unfinished = editing.unfinished(self.protocol.text)
        notes = [f"The protocol is unfinished: {each}." for each in unfinished[:5]]
        for verb in sorted(self.verbs.keys() - self.data.get("verbs", {}).keys()):
            notes.append(
                f"Say how the tool does “{verb}”. Until then, tasks that need it count as not done."
            )
        return notes

    @property
    def panels(self) -> list[str]:
        return [kind.desk_template for kind in kinds() if kind.desk_template]

    def field(self, keys: list[str]) -> forms.Field:
        match keys:
            case ["packet"]:
                return Choice("Packet", {name: name for name in packets.every()}, "None")
            case ["verbs", name]:
                return fields.command(f"How the tool does “{name}”", self.verbs.get(name, ""))
            case [name, _] if rows.is_a_row(keys):
                return self._tables[name]
            case [name] if name in self._tables and name not in ROW_FORMS:
                return self._tables[name]
        if (found := fields.FIELDS.get(".".join(keys))) is None:
            raise InputError("The protocol has no such field.")
        return found

    def count(self, name: str) -> int:
        """How many rows a list has."""
        return len(self.data.get(name, []))

    def form(self, *keys: str) -> FieldForm:
        path = join(protocols.PATH, *keys)
        query = {"rows_seen": self.count(keys[0])} if rows.is_a_row(list(keys)) else None
        url = reverse("desk:lab-field", args=[self.copy.review.pk], query=query)
        stored = editing.part(self.data, list(keys)) if keys else self.protocol.text
        return FieldForm(self.field(list(keys)), path, stored, url)

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """Every form, under a name that a template can spell."""
        inputs: dict[str, Any] = {}
        for path in ("packet", *fields.FIELDS, *self._tables):
            if path in ROW_FORMS:
                inputs[path] = self._row_forms(path)
            elif path:
                inputs[path.replace(".", "_")] = self.form(*path.split("."))
        return inputs

    @property
    def verb_forms(self) -> list[FieldForm]:
        return [self.form("verbs", verb) for verb in self.verbs]

    @cached_property
    def _tables(self) -> dict[str, forms.Field]:
        return {k.name: fields.TableField(k.form, self.claims) for k in kinds() if k.form}

    def _row_forms(self, name: str) -> list[tuple[FieldForm, str | None]]:
        """Each row's form and title."""
        key = ROW_FORMS[name].title_key
        found = []
        for index, row in enumerate(self.data.get(name, [])):
            title = self.claims.get(row.get(key)) if key == "claim" else row.get(key)
            found.append((self.form(name, str(index)), title))
        return found


def context(copy: WorkingReview, params: Params) -> Context:
    missing = missing_programs(lab_settings())
    if not (pin := protocols.pin_of(copy.review)):
        return {"missing": missing}
    runs = copy.review.lab_runs.select_related("job").filter(purpose=LabRun.Purpose.PROTOCOL)
    run = runs.first()
    if not (run and (run.report or run.job.is_open)):
        run = runs.filter(finished_at__isnull=False).first()
    shown = Forms(copy, protocols.of(copy.review))
    claim = next((each for each in copy.draft.claims if each.id == params.get("claim")), None)
    return {
        "missing": missing,
        "lab": shown,
        "run": run,
        "as_text": "text" in params,
        "opened": params.get("open"),
        "testing": claim,
        "leads": _leads(pin["archive"]),
        "services": _services(),
        **(_finished(copy, run, shown, params) if run and run.report else {}),
    }


def tried(run: LabRun) -> Context:
    report = run.report or {}
    return {
        "run": run,
        "steps": [Step.model_validate(each) for each in report.get("steps", [])],
        "observations": [
            Observation.model_validate(each) for each in report.get("observations", [])
        ],
    }


def _finished(copy: WorkingReview, run: LabRun, shown: Forms, params: Any) -> Context:
    record = confirming.record_of(run)
    replace = params.getlist("replace")
    found: Context = {"found": RunView(record.recipe, record.report.with_claims(shown.claims))}
    with suppress(Refused):
        found["is_outdated"] = protocols.recipe_of(shown.protocol).data() != record.recipe.data()
    try:
        found["proposal"] = confirming.proposal(copy, record, replace)
    except Refused as refusal:
        return found | {"problem": refusal}
    rivals = content.rival_measurements(copy.content, record.report.results)
    return found | {"rivals": [(key, content.REPLACEABLE[key], key in replace) for key in rivals]}


def _services() -> list[str]:
    with suppress(InputError):  # A run that asks for one says what is wrong with the file.
        return list(offered_services())
    return []


@lru_cache(maxsize=64)
def _leads(archive: str) -> dict[str, list[leads.Lead]]:
    return leads.leads(blobs.tree(archive))
