"""A file that is dropped again, corrected or not, changes just what it should."""

import json

import pytest
from django.core.files.base import ContentFile

from scoring.formats import InputError
from tests.support.subject import finding, findings_file, timings
from tests.support.text import words

SHEET = "claim,path,quote,outcome\n{},README.md:5,{},{}\n"


def titles(copy):
    return [each.title for each in copy.draft.findings]


def titled(first, second="Second"):
    quotes = {first: "return 1 / count", second: "socket.create_connection(HOME)"}
    return findings_file(*(finding(t, quote, title=t) for t, quote in quotes.items()))


def test_corrected_titles_land_and_so_does_the_first_file_again(subject):
    for title in ("A", "B", "A"):
        copy = subject.upload(titled(title))
        assert titles(copy) == [title, "Second"]
    assert [each.id for each in copy.draft.findings] == ["f1", "f2"]


def test_a_corrected_file_leaves_what_an_editor_changed_or_decided(subject):
    subject.upload(titled("A"))
    subject.edit({"findings.f1.title": "Mine", "findings.f2.dismissed": "No."})
    copy = subject.upload(titled("B", "Renamed"))
    assert (titles(copy), subject.states) == (["Mine", "Renamed"], ["kept", "dismissed"])


def test_a_corrected_quote_and_outcome_land_and_so_do_the_old_ones_again(subject):
    for quote, outcome in [("runs offline", "hit"), ("runs fully offline", "miss")] * 2:
        work = subject.upload(SHEET.format("Offline", quote, outcome)).draft
        assert [claim.quote for claim in work.claims[1:]] == [quote]
        assert [check.outcome for check in work.claim_checks[1:]] == [outcome]


def test_a_row_with_the_place_and_quote_of_a_claim_is_that_claim(subject):
    subject.edit({"claims.c1.path": "README.md:5", "claims.c1.quote": "It runs fully offline."})
    subject.edit({"checks.c1": None})
    work = subject.upload(SHEET.format("In other words", "It runs fully offline.", "miss")).draft
    assert [claim.text for claim in work.claims] == ["Ships 817 skills"]
    assert [(check.claim, check.outcome) for check in work.claim_checks] == [("c1", "miss")]


def test_a_scan_that_is_dropped_again_takes_the_new_type(subject):
    place = {"artifactLocation": {"uri": "src/app.py"}, "region": {"startLine": 7}}
    result = {
        "ruleId": "R1",
        "message": {"text": "Zero"},
        "locations": [{"physicalLocation": place}],
    }
    run = {"tool": {"driver": {"name": "lint"}}, "results": [result]}
    scan = json.dumps({"version": "2.1.0", "runs": [run]})
    for chosen in ("bug", "security_issue"):
        assert [each.type for each in subject.upload(scan, type=chosen).draft.findings] == [chosen]


def test_among_several_series_the_baseline_is_asked_for(subject, desk):
    times = timings(tool=[1], rival=[2], other=[3], plain=[4])
    with pytest.raises(InputError, match="Choose the baseline"):
        subject.upload(times)
    file = ContentFile(times.encode(), name="times.json")
    page = desk.post(f"/desk/reviews/{subject.review.pk}/uploads/", {"file": file}, follow=True)
    assert "The baseline Choose…" in words(page) and "Confirm the import" not in page.text
    last = [*page.context["importing"].timings][-1]
    assert subject.upload(times, baseline=last).draft.performance.baseline_name == "plain"
