from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from reviews.models import Event, Review
from tests.support.subject import finding

pytestmark = pytest.mark.database


def test_a_row_that_release_1_carried_over_is_tied_to_its_finding(team):
    review = team.draft(
        repo="https://GitHub.com/Acme/Tool.git",
        findings=[finding("f1", "x = 1")],
        safety={"findings": [{"kind": "exfil", "note": n} for n in ("Typed", "Defect f1")]},
        docs={"wrong_instructions": ["Defect f1", "Typed"]},
    )
    Review.objects.update(repository="")
    carried = {"verb": "carried a finding over", "detail": "Defect f1", "at": timezone.now()}
    Event.objects.create(document=review, **carried)
    migration = import_module("reviews.migrations.0005_link_carried_findings")
    migration.fill(apps, connection.schema_editor())
    assert Review.objects.get().repository == "github.com/acme/tool"
    work = team.edit(review, {"findings.f1.dismissed": "No."}).draft
    assert [*(row.note for row in work.safety.findings), *work.docs.wrong_instructions] == [
        "Typed"
    ] * 2


def test_a_charge_that_release_1_left_for_a_dismissed_finding_is_dropped(team):
    review = team.draft(findings=[finding("f1", "x = 1"), finding("f2", "y = 2")])
    charges = [
        {"kind": "exfil", "note": f"Defect {key}", "origin": f"finding:{key}"}
        for key in ("f1", "f2")
    ]
    Review.objects.update(fields=Review.objects.get().fields | {"safety": {"findings": charges}})
    review.findings.filter(key="f1").update(dismissed="No.")
    migration = import_module("reviews.migrations.0012_mend_first_release_reviews")
    migration.mend(apps, connection.schema_editor())
    assert [row.note for row in team.copy(review).draft.safety.findings] == ["Defect f2"]
