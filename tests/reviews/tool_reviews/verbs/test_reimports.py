"""A file that is dropped again, corrected or not, changes just what it should."""

import json

import pytest
from django.core.files.base import ContentFile

from scoring.formats import InputError
from tests.support.subject import FILES, SECRET, finding, findings_file, import_file, timings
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


TOKEN = f'token = "{SECRET}"'
CALL = "socket.create_connection(HOME)"


def scan_of(snippet, line):
    region = {"startLine": line, "endLine": line + snippet.count("\n")}
    region["snippet"] = {"text": snippet}
    place = {"artifactLocation": {"uri": "src/app.py"}, "region": region}
    result = {"ruleId": "key", "message": {"text": "A key"}}
    result["locations"] = [{"physicalLocation": place}]
    run = {"tool": {"driver": {"name": "gitleaks"}}, "results": [result]}
    return json.dumps({"version": "2.1.0", "runs": [run]})


@pytest.mark.parametrize("is_scan", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((f"{CALL}\n    {TOKEN}", 5), (CALL, 5)),
        ((TOKEN, 6), ("token =", 6)),
        ((SECRET, 6), (f"{CALL}\n    {TOKEN}", 5)),
        ((f"{CALL}\n    {TOKEN}", 5), (f"{TOKEN}\n    return 1 / count", 6)),
    ],
    ids=["shorter", "without the secret", "longer", "shifted"],
)
def test_a_redacted_finding_that_is_quoted_anew_counts_once(subject, is_scan, first, second):
    def file(quote, line):
        return scan_of(quote, line) if is_scan else findings_file(finding("a", quote))

    subject.upload(file(*first))
    subject.edit({"findings.f1.unaccepted": None})
    neighbour = finding("f9", "import socket")
    before = subject.edit({"findings.f1.redacted": True, "findings.f9": neighbour})
    after = subject.upload(file(*second))
    assert subject.upload(file(*second)).content == after.content
    corrected, _ = after.draft.findings
    assert corrected.id == "f1" and corrected.redacted and second[0] in corrected.quote
    assert subject.states == ["kept", "kept"]
    assert after.quotes.report["total"] == before.quotes.report["total"]
    assert set(after.quotes.redaction.secrets) >= set(before.quotes.redaction.secrets)
    text = FILES["src/app.py"]
    was, now = (copy.quotes.redaction.hidden_lines("src/app.py", text) for copy in (before, after))
    assert now >= was
    subject.publish()
    assert SECRET not in subject.public()


def test_a_carried_finding_that_is_quoted_anew_counts_once_and_its_neighbour_is_new(subject):
    subject.upload(findings_file(finding("a", CALL)))
    subject.carry("f1")
    corrected = finding("b", "create_connection", title="Retitled")
    copy = subject.upload(findings_file(finding("a", "return 1 / count"), corrected))
    assert [(each.id, each.title) for each in copy.draft.findings] == [
        ("f1", "Retitled"),
        ("f2", "Defect a"),
    ]


def test_without_a_snapshot_a_corrected_quote_is_known_by_its_text(team):
    review = team.draft()
    import_file(team, review, findings_file(finding("a", f"{CALL} {TOKEN}")))
    team.edit(review, {"findings.f1.redacted": True})
    rows = [finding("a", "return 1 / count"), finding("a", f"{TOKEN} # shifted")]
    copy = import_file(team, review, findings_file(*rows))
    assert [(each.quote, each.redacted) for each in copy.draft.findings] == [
        (rows[1]["quote"], True),
        (rows[0]["quote"], False),
    ]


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
