"""Each measurement is credited to where it came from, and to the commit that it was taken on."""

import json

from reviews.tool_reviews.verbs import rows
from tests.support.subject import finding, junit, on, timings
from tests.support.text import words

CALL = finding("f1", "socket.create_connection(HOME)", title="It phones home")
LOOP = finding("f2", "while True: retry()", "src/retry.py", title="It phones home")
TIMES = timings(tool=[1, 1.1], rival=[2, 2.1])


def score(copy, key):
    return copy.card.data()["subscores"][key]


def page_of(subject, client):
    review = subject.republish() if subject.review.live else subject.publish()
    return words(client.get(review.public_url))


def test_a_carried_finding_is_charged_once_and_only_while_it_stands(subject, client):
    subject.edit({"findings": [CALL]})
    assert score(subject.carry("f1"), "safety") == 70
    subject.edit({"findings.f1.title": "It calls a server"})
    copy = subject.carry("f1")
    assert [row.note for row in copy.draft.safety.findings] == ["It calls a server"]

    assert score(subject.edit({"findings.f1.dismissed": "It is documented."}), "safety") is None
    subject.publish()
    assert "calls a server" not in subject.public()
    assert score(subject.edit({"findings.f1.dismissed": None}), "safety") == 70
    assert "From the finding “It calls a server”" in page_of(subject, client)
    assert score(subject.edit({"findings.f1": None}), "safety") is None


def test_two_findings_with_one_title_are_both_charged(subject):
    subject.edit({"findings": [CALL, LOOP], "docs": None})
    for key in ("f1", "f2"):
        subject.carry(key)
        copy = subject.carry(key, "docs")
    assert (score(copy, "safety"), score(copy, "docs")) == (40, 60)
    copy = subject.edit({"findings.f2.dismissed": "A test."})
    assert (score(copy, "safety"), score(copy, "docs")) == (70, 80)


def test_a_dismissal_brings_back_a_clean_check_and_leaves_typed_rows(subject):
    subject.edit({"findings": [CALL], "safety.findings": []})
    subject.carry("f1")
    subject.carry("f1", "docs")
    copy = subject.edit({"findings.f1.dismissed": "No."})
    assert score(copy, "safety") == 100
    assert copy.draft.docs.wrong_instructions == ("--init does not exist",)


def test_typing_beside_a_carried_row_keeps_its_tie(subject):
    subject.edit({"findings": [CALL]})
    subject.carry("f1")
    rows = [{"kind": "exfil", "note": "Calls out at start", "origin": "finding:f1"}]
    subject.edit({"safety.findings": [*rows, {"kind": "exfil", "note": "Telemetry"}]})
    left = subject.edit({"findings.f1.dismissed": "No."}).draft.safety.findings
    assert [row.note for row in left] == ["Telemetry"]


def test_a_row_in_like_words_does_not_inherit_an_origin(subject):
    subject.edit({"findings": [CALL], "docs": None})
    subject.carry("f1")
    subject.carry("f1", "docs")
    row = {"kind": "exfil", "note": "It phones home to a second server"}
    subject.edit({"safety.findings": [row], "docs.wrong_instructions": [row["note"]]})
    content = subject.edit({"findings.f1.dismissed": "No."}).content
    assert content["safety"] == {"findings": [row]}
    assert content["docs"] == {"wrong_instructions": [row["note"]]}


def test_what_a_retest_did_not_measure_again_is_marked_wherever_it_shows(subject, team, client):
    team.published(slug="other")
    subject.retest({"NEWS": "New"})
    subject.edit({"runs": [{"passed": True, "value": 2}]})
    review = subject.publish()
    mark = "taken on an earlier commit"
    page = words(client.get(review.public_url))
    assert f"hit {mark}, {subject.commit[:7]}" in page
    assert f"--init does not exist {mark}" in page
    assert f"against 5.33 {mark}" in page
    assert words(client.get("/")).count(mark) == 1
    table = client.get(f"/compare/?r={review.slug}&r=other").text
    assert table.count("<small>Taken on an earlier commit</small>") == 3

    earlier = {key: [subject.commit] for key in ("claim", "docs", "ab")}
    for name in ("reviews", "scores"):
        assert client.get(f"/api/v1/{name}/{review.slug}/").json()["earlier"] == earlier
    compared = client.get(f"/api/v1/compare/?r={review.slug}&r=other").json()["reviews"]
    assert [each.get("earlier") for each in compared] == [earlier, None]


def test_a_retest_that_mends_a_finding_lifts_its_charge(subject):
    subject.edit({"findings": [CALL]})
    subject.carry("f1")
    subject.retest({"src/app.py": "def start():\n    pass\n"})
    assert score(subject.copy, "safety") is None


def test_an_old_file_stays_of_its_own_commit_however_often_it_is_dropped(subject, client):
    subject.edit(dict.fromkeys(("runs", "docs", "ab", "claim_checks")))
    subject.edit({"verdict": "UNPROVEN"})
    subject.upload(TIMES)
    subject.retest({"NEWS": "New"})
    earlier = f"Taken on an earlier commit, {subject.commit[:7]}"
    for use in ("performance", "runs"):
        subject.upload(TIMES, use=use)
    assert page_of(subject, client).count(earlier) == 2
    subject.upload(timings(tool=[1, 1.2], rival=[2, 2.1]))
    subject.upload(TIMES, use="runs", taken="now")
    assert earlier not in page_of(subject, client)


def test_a_new_report_replaces_the_old_commits_and_is_not_labelled_as_it(subject):
    subject.edit({"claim_checks": None, "runs": None})
    uses = [{"use": "check", "claim": "c1"}, {"use": "packet"}, {"use": "run"}]
    for choices in uses:
        subject.upload(junit(0, 2), **choices)
    subject.retest({"NEWS": "New"})
    for choices in uses:
        copy = subject.upload(junit(2), **choices)
    assert [score(copy, key) for key in ("claim", "performance")] == [100, 100]
    results = copy.frozen.data["results"]
    measured = [results[key] for key in ("claim_checks", "performance", "runs")]
    assert len(results["runs"]) == 1 and subject.commit not in json.dumps(measured, default=str)


def test_a_typed_check_of_an_earlier_commit_is_pointed_out_until_it_is_taken_again(subject, team):
    subject.retest({"NEWS": "New"})
    copy = subject.upload(junit(2), use="check", claim="c1")
    assert "checks.c1" in [notice.field for notice in copy.warnings]
    copy = rows.mark_retaken(path="checks.c1", **on(subject.review, team.editor))
    assert "checks.c1" not in [notice.field for notice in copy.warnings]
    assert copy.draft.runs[0].commit == subject.commit


def test_a_packet_score_is_not_credited_to_later_timings(subject, client):
    [report] = subject.upload(junit(3, 1), use="packet").draft.attachments
    _, times = subject.upload(TIMES).draft.attachments
    page = page_of(subject, client)
    assert f"From a private file {report.id}" in page and times.id not in page


def test_a_retyped_count_is_no_longer_from_a_file(subject, client):
    counts = {"tp": 9, "fn": 1, "fp": 0, "tn": 10}
    subject.upload(json.dumps({"slug": subject.review.slug, "safety": {"scanner": counts}}))
    assert "From a private file" in page_of(subject, client)
    subject.edit({"safety.scanner.tp": 8})
    assert "From a private file" not in page_of(subject, client)


def test_renaming_a_unit_keeps_the_file_and_retyping_a_time_does_not(subject):
    source = subject.upload(TIMES).draft.performance.source
    assert subject.edit({"performance.unit": "seconds"}).draft.performance.source == source
    assert subject.edit({"performance.subject": 5}).draft.performance.source is None


def test_nobody_can_type_that_a_row_came_from_a_finding_or_an_audit(subject):
    subject.edit({"findings": [CALL]})
    row = {"kind": "exfil", "note": "Made up"}
    typed = [row | {"origin": "finding:f1"}, row | {"origin": "audit:1", "ran": "true"}]
    assert subject.edit({"safety.findings": typed}).content["safety"]["findings"] == [row, row]
