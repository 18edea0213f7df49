"""What the Lab tab and the public page make of a run's doubts, with a real sandbox."""

import json
import re
from html import unescape

import pytest
from django.utils import timezone

from reviews.lab import content
from reviews.lab.engine.recipe import Source
from reviews.lab.engine.trying import bench_of
from reviews.lab.verbs import confirming, packets, protocols, running
from reviews.models import LabRun, Listing
from reviews.tool_reviews.verbs.editing import save_content
from reviews.tool_reviews.verbs.examples import add_examples
from tests.reviews.lab.test_reviews import COUNT, PACKET, TIMING, Lab
from tests.support.lab import INSTALL, check, require_a_lab
from tests.support.team import send, signed_in, with_token
from tests.support.text import words

pytestmark = pytest.mark.slow


@pytest.fixture
def lab(subject):
    require_a_lab()
    return Lab(subject)


@pytest.fixture
def tab(lab):
    return f"/desk/reviews/{lab.review.pk}/lab/"


def guess(text, run):
    return f"[[instructions]]\ntext = '{text}'\nrun = '{run}'\ndrafted = true\n"


def saved(lab):
    return protocols.source_of(protocols.of(lab.subject.copy.review)).protocol


def test_a_disclosure_and_a_readmes_fault_need_no_new_run(lab, tab, desk, client):
    calls_home = check("getent hosts updates.made-up.invalid; true")
    counted = check("tool", "verify = 'wc -w'\nexpect = { at_least = 2 }")
    guesses = guess("First", "tool; false") + guess("Second", "tool; exit 3")
    run = lab.run(INSTALL + calls_home + counted + guesses)
    page = words(desk.get(tab))
    assert "does nothing would pass 1 check" in page and page.count("The README is at fault") == 2

    # An edit may have mended the second, so its failure can no longer be held against the README.
    lab.write(INSTALL + COUNT + guesses.replace("exit 3", "true"))
    blame = f"{tab}runs/{run.pk}/blame/"
    assert desk.post(blame, {"step_id": "instruction-2"}).status_code == 409
    for why in ("Somewhere.", "The README says so."):
        assert desk.post(blame, {"step_id": "instruction-1"}).status_code == 302
        desk.post(f"{tab}disclose/", {"subject": "updates.made-up.invalid", "why": why})
    assert [each.why for each in saved(lab).disclosed] == ["The README says so."]
    lab.write(protocols.of(lab.review).text.replace("drafted = true", ""))

    copy = lab.confirm(run)
    assert copy.draft.docs.wrong_instructions == ("First",)
    assert copy.draft.safety.findings == ()
    record = confirming.record_of(run)
    assert "exit 3" in record.recipe.protocol.text and "817" not in record.recipe.protocol.text
    page = client.get(lab.subject.publish().public_url)
    assert 'href="#step-check-1"' in page.text and page.text.count('id="step-check-1"') == 1
    assert words(page).count("does nothing would pass this check too") == 1
    assert "without the tool, gave exit code 0 and printed: 2" in words(page)
    again = confirming.record_of(lab.run(record.recipe.protocol.text))
    assert record.report.differences(again.report) == []
    assert record.report.untested == again.report.untested


def test_a_failed_install_says_why_and_offers_a_fix(lab, tab, desk, client):
    run = lab.run(INSTALL + "starts = 'tool && cat ~/settings'\n" + COUNT)
    proposal = desk.get(tab).text.partition('id="proposal"')[2].partition("</section>")[0]
    assert "“Starting the tool” failed" in proposal and "No such file" in proposal
    assert "Rocky Score" not in proposal and "Confirm the run" not in proposal
    lab.confirm(run)
    page = words(client.get(lab.subject.publish().public_url))
    assert "never installed" in page and "Nothing of the kind" not in page
    assert "never installed" in Listing.objects.get().comparable

    for _ in range(2):
        desk.post(f"{tab}fix/", {"run": "touch ~/settings", "note": "Made its settings"})
    assert lab.confirm(lab.run()).draft.install.manual_fixes == ("Made its settings",)
    assert "Nothing of the kind was seen" in words(desk.get(tab))

    api, confirm = (
        with_token(lab.team.editor),
        f"drafts/{lab.review.slug}/lab/runs/{run.pk}/confirm/",
    )
    assert "newer run" in send(api, "POST", confirm).text
    assert send(api, "POST", confirm, {"over_newer": True}).status_code == 200
    assert lab.subject.copy.content["lab"]["run"] == run.pk


def test_a_verb_is_untested_until_it_is_filled_in_or_ruled_out(lab, tab, desk):
    lab.write(INSTALL)
    asked = {"note": "First.", "replaces": None, "actor": lab.team.approver, "now": timezone.now()}
    packets.add_version(source=Source(text=PACKET), **asked)
    for category, packet in [("packers", "packers"), ("other", ""), ("counters", "counters")]:
        lab.subject.edit({"category": category})
        assert saved(lab).packet == packet
    assert "Fill in “count”" in words(desk.get(tab))
    running.run_for_all(name="counters", actor=lab.team.approver, now=timezone.now())
    report = lab.worked().report
    assert "performance" not in report["results"]
    assert [each["reason"] for each in report["untested"]] == ["missing_verb"]

    desk.post(f"{tab}protocol/", {"path": "protocol.cannot.count", "was": "null", "value": "on"})
    assert "Fill in “count”" not in words(desk.get(tab))
    assert lab.confirm(lab.run()).card.parts["performance"].measured.value == 0

    lab.write("packet = 'secret-scanners'\n" + INSTALL)
    lab.subject.edit({"category": "packers"})
    assert saved(lab).packet == "secret-scanners"


def test_the_readme_suggests_a_packet_and_its_verb(lab, tab, desk):
    readme = "Packs a folder into one prompt.\n\n## Usage\n\n```sh\ntool path/to/folder\n```\n"
    manifest = "[project]\nname = 'tool'\n[project.scripts]\ntool = 'tool:main'\n"
    lab.subject.retest({"README.md": readme, "pyproject.toml": manifest})
    lab.subject.edit({"category": None})
    assert "Use the packet “packers”" in words(desk.get(tab))
    desk.post(f"{tab}packet/", {"name": "packers"})
    assert lab.subject.copy.draft.category == "packers"
    page = words(desk.get(tab))
    assert 'The README suggests tool "$1"' in page and "Use the packet" not in page
    desk.post(f"{tab}verb/", {"verb": "pack", "command": 'tool "$1"'})
    assert saved(lab).verbs == {"pack": 'tool "$1"'}


def test_a_try_is_kept_with_what_the_editor_picked_and_never_as_a_failure(lab, tab, desk):
    def tried(command):
        running.try_command(command=command, **lab.asked)
        return f"{tab}runs/{lab.worked().pk}/"

    lab.write("setup = 'touch sample.txt'\n" + INSTALL)
    run = tried("echo Heading; tool")
    assert "It starts in a folder with sample.txt" in words(desk.get(tab))
    for line, said in [("Heading", "would pass this too"), ("<b>818 skills", "would not pass")]:
        assert said in words(desk.post(f"{run}pick/", {"contains": line}))
    assert desk.post(f"{run}keep/", {"claim": "c1"}).status_code == 400
    desk.post(f"{run}keep/", {"claim": "c1", "at_least": "817"})

    run = tried("echo Traceback; exit 2")
    assert desk.post(f"{run}keep/", {"claim": "c1", "contains": "Traceback"}).status_code == 400
    desk.post(f"{run}keep/", {"claim": "c1"})
    bench_of(lab.review.pk).close()
    assert "The protocol has a check of it" in words(desk.get(tab.replace("/lab/", "/claims/")))
    assert [each.outcome for each in lab.confirm(lab.run()).draft.claim_checks] == ["hit", "miss"]


def test_a_busy_timing_is_taken_again_alone(lab, tab, desk, monkeypatch):
    with monkeypatch.context() as busy:
        busy.setattr("reviews.lab.engine.quiet.Gauge.take", lambda *_: None)
        run = lab.run(INSTALL + check("echo $RANDOM$RANDOM") + TIMING)
    assert "Take the timing again" in words(desk.get(tab))
    api, runs = with_token(lab.team.editor), f"drafts/{lab.review.slug}/lab/runs/"
    desk.post(f"{tab}runs/{run.pk}/retake/")
    assert send(api, "POST", f"{runs}{run.pk}/retake/").json()["id"] == LabRun.objects.first().pk
    again = lab.worked()
    assert again.report["steps"][:2] == run.report["steps"][:2] and not again.report["untested"]
    assert len(lab.confirm(again).draft.runs) == 2
    for each in (run, again):
        assert send(api, "POST", f"{runs}{each.pk}/retake/").status_code == 409


def test_a_speed_claim_goes_from_test_it_to_the_page(lab, tab, desk, client, monkeypatch):
    lab.subject.edit({"claims.c2": {"text": "It is 10-20x as fast as counting by hand"}})
    assert "?claim=c2#timing" in desk.get(tab.replace("/lab/", "/claims/")).text
    panel = desk.get(f"{tab}?claim=c2").text.partition('id="timing"')[2].partition("</form>")[0]
    assert 'value="c2" selected' in panel and re.search('times_faster" value="10"', panel)

    timing = "[timing]\nrun = 'tool; echo 0.1'\nbaseline = 'echo 1.2'\nprinted = true\n"
    timing += "repeats = 2\nclaim = 'c2'\ntimes_faster = 10\n"
    with monkeypatch.context() as busy:
        busy.setattr("reviews.lab.engine.quiet.Gauge.take", lambda *_: None)
        run = lab.run(INSTALL + COUNT + timing)
    assert {"claim": "c2", "reason": "busy", "step": "speed-1"} in run.report["untested"]
    desk.post(f"{tab}runs/{run.pk}/retake/")
    again = lab.worked()
    assert (again.report["untested"], again.report["weak"]) == ([], ["c2"])
    assert [each.kind for each in lab.confirm(again).draft.claim_checks] == ["exact", "speed"]
    page = client.get(lab.subject.publish().public_url)
    assert page.text.count('id="step-speed-1"') == 1
    for said in ("12 times as fast", "compared with echo 1.2", "Rocky did not measure them"):
        assert said in words(page)

    lab.subject.edit({"claims.c2.text": "It is 30x as fast"})
    assert "checks.c2" in [notice.field for notice in lab.subject.copy.blockers]
    lab.subject.edit({"claims.c2": None})
    assert saved(lab).timing.claim is None and saved(lab).timing.printed


def test_the_first_labs_reviews_are_stale_and_show_no_busy_seconds(lab, desk, client, monkeypatch):
    run = lab.run(INSTALL + COUNT + TIMING + "baseline = 'true'")
    lab.confirm(run)
    lab.subject.publish()
    assert lab.review.title not in words(desk.get("/desk/?queue=stale"))

    # The record as version 1 of the lab left it, and published as that version allowed.
    record = confirming.record_of(run).data()
    del record["report"]["lab_version"]
    record["report"]["timing"]["busy"] = "The machine was busy."
    record["report"]["results"]["performance"] |= {"subject": 4321, "baseline": 1}
    copy = lab.subject.copy
    old = content.applied(copy.content, content.Record.model_validate(record), ())
    copy = save_content(copy, old, "confirmed a lab run", "", lab.team.editor, timezone.now())
    assert "too busy" in copy.blockers[0].message
    monkeypatch.setattr("reviews.lab.extension.Lab.blockers", lambda *_: ())
    review = lab.subject.republish()
    assert "slow-but-works" in review.live.approval.revision.data["score"]["tags"]

    queue = words(desk.get("/desk/?queue=stale"))
    assert "An earlier version of the lab took" in queue and "Retest on" not in queue
    listing = Listing.objects.get()
    page = words(client.get(review.public_url))
    assert "An earlier version of the lab took" in page and "Seconds for each" not in page
    for shown in (page, listing.card, str(json.loads(listing.comparable)["cells"])):
        assert not re.search("slow-but-works|4,?321", shown)


def test_the_tab_stays_small_at_the_most_checks(lab, tab, desk):
    claims = {f"claims.k{n}": {"text": f"It does the thing numbered {n} well"} for n in range(200)}
    lab.subject.edit(claims)
    run = lab.run(INSTALL + check("seq 2000"))
    [installed, checked] = run.report["steps"]
    steps = [checked | {"id": f"check-{n}", "claim": f"k{n}"} for n in range(200)]
    [result] = run.report["results"]["claim_checks"]
    run.report["results"]["claim_checks"] = [result | {"claim": f"k{n}"} for n in range(200)]
    run.report["steps"] = [installed, *steps]
    run.save()
    lab.write(INSTALL + "".join(check(f"seq 2000 # {n}", claim=f"k{n}") for n in range(200)))
    page = desk.get(tab)
    assert len(page.content) < 300_000
    urls = [unescape(url) for url in re.findall(r'hx-get="([^"]+)"', page.text)]
    [transcript] = [url for url in urls if url.endswith("/check-199/")]
    [form] = [url for url in urls if "checks.199" in url]
    assert "1999" in desk.get(transcript).text and "seq 2000 # 199" in desk.get(form).text


def test_whoever_adds_the_examples_lands_on_a_queue_with_satchel(admin):
    add_examples(actor=admin, now=timezone.now())
    assert "Satchel" in words(signed_in(admin).get("/desk/"))
