"""What is redacted stays out, through retests and in versions that are already published."""

import pytest
from django.core.files.base import ContentFile

from reviews.models import Withholding
from reviews.publishing.errors import Forbidden
from reviews.publishing.verbs import retraction
from reviews.tool_reviews.verbs import uploads
from scoring.formats import InputError
from tests.support.subject import FILES, SECRET, finding, on
from tests.support.team import signed_in, start_up_after_an_upgrade, step
from tests.support.text import words

NEW = "pk4Hd8Vb62RtUwYe"
APP = FILES["src/app.py"]
TOKEN = finding("f1", f'token = "{SECRET}"', "src/app.py:6", redacted=True)
BESIDE = finding("f2", "return 1 / count", "src/app.py:7")

RETESTS = {
    "in place": {"src/app.py": APP.replace(SECRET, NEW)},
    "further down": {"src/app.py": "# More\n" * 9 + APP.replace(SECRET, NEW)},
    "under a new name": {"src/app.py": APP.replace(f'token = "{SECRET}"', f"key = load('{NEW}')")},
    "in a renamed file": {"src/app.py": None, "src/main.py": APP.replace(SECRET, NEW)},
    "below its neighbour": {
        "src/app.py": APP.replace(f'    token = "{SECRET}"\n', "") + f'    token = "{NEW}"\n'
    },
}


@pytest.mark.parametrize("files", RETESTS.values(), ids=RETESTS)
def test_a_token_that_changes_stays_withheld(subject, files):
    subject.edit({"findings": [TOKEN, BESIDE]})
    subject.publish()
    subject.retest(files)
    subject.republish()
    public = subject.public()
    assert "return 1 / count" in public and NEW not in public and SECRET not in public


def test_the_place_stays_withheld_through_further_retests_until_an_editor_frees_it(subject, desk):
    subject.edit({"findings": [TOKEN, BESIDE]})
    for token in ("first0Other1Token", NEW):
        subject.retest({"src/app.py": APP.replace(SECRET, token)})
    assert NEW not in subject.copy.frozen.text
    assert [n.field for n in subject.edit({"why": f"It uses {NEW}."}).blockers] == ["why"]
    assert "Stop withholding it" in desk.get(f"/desk/reviews/{subject.review.pk}/findings/").text
    assert subject.edit({"hides.f1": None}).blockers == []


def test_a_redacted_findings_file_is_not_named_among_those_read(subject, client):
    subject.edit({"findings": [TOKEN], "audit.files_read": ["src/app.py", "src/retry.py"]})
    page = words(client.get(subject.publish().public_url))
    assert "src/app.py" not in subject.public()
    assert "src/retry.py Not named, as evidence in it is withheld: 1 file" in page


def test_redacting_what_is_published_offers_to_withhold_it(subject, team, client):
    file = ContentFile(f"log: {SECRET}".encode(), name="log.txt")
    [kept] = uploads.attach(file=file, **on(subject.review, team.editor)).draft.attachments
    public = f"attachments.{kept.id}.public"
    subject.edit({"findings": [TOKEN | {"redacted": False}], public: True})
    review = subject.publish()
    first, url = review.live.approval.sha256, review.public_url
    assert (
        SECRET in subject.public(1) and client.get(f"{url}files/{kept.sha256}").status_code == 200
    )

    subject.edit({"findings.f1.redacted": True, public: False})
    subject.republish()
    assert [n.field for n in subject.copy.warnings if "version 1" in n.message] == ["withhold"]
    desk = signed_in(team.approver)
    assert "Shows what is redacted" in desk.get(f"/desk/reviews/{review.pk}/publish/").text

    asked = {"versions": [1], "reason": "It showed a token."}
    with pytest.raises(Forbidden):
        retraction.withhold(**asked, **step(review, team.editor))
    with pytest.raises(InputError, match="which is redacted"):
        retraction.withhold(versions=[1], reason=f"Had {SECRET}", **step(review, team.approver))
    for _ in range(2):
        desk.post(f"/desk/documents/{review.pk}/withhold/", asked)
    start_up_after_an_upgrade()

    assert Withholding.objects.count() == 1 and subject.copy.exposed == []
    statuses = [client.get(url + end).status_code for end in ("", "v1/", "v1/receipt.json")]
    assert statuses == [200, 410, 410]
    assert client.get(f"{url}files/{kept.sha256}").status_code == 404
    assert SECRET not in subject.public() + subject.public(1)
    for page in (words(client.get(url)), words(client.get(f"{url}v1/"))):
        assert "It showed a token." in page and first in page and "Read version 1" not in page
    listed = client.get(f"/api/v1/reviews/{review.slug}/").json()["history"][0]
    assert (listed["withheld"]["reason"], listed["approval"]["sha256"]) == (asked["reason"], first)


@pytest.mark.parametrize("action", ["retract", "withhold"])
def test_the_live_version_can_be_taken_down_with_its_title(team, client, action):
    review = team.published(title=f"Leaks {SECRET}", slug="leaky", why=f"It holds {SECRET}.")
    asked = {"note": "A leak.", "withhold": 1, "reason": "A leak.", "versions": 1}
    signed_in(team.approver).post(f"/desk/documents/{review.pk}/{action}/", asked)
    urls = [f"/reviews/leaky/{end}" for end in ("", "v1/", "receipt.json", "v1/receipt.json")]
    urls += ["/api/v1/reviews/leaky/", "/feed.xml", "/reviews/leaky/badge.svg"]
    assert [url for url in urls if SECRET in client.get(url).text] == []
    assert "This was retracted" in client.get(urls[0]).text

    team.edit(review, {"title": "Mended", "why": "Fine."})
    team.edit(review, {"change": {"kind": "correction", "note": "Without the token."}})
    assert team.publish(review).live.number == 3
    assert [url for url in urls if SECRET in client.get(url).text] == []


def test_no_excerpt_shows_where_a_redacted_finding_is(subject, client):
    far = finding("f3", "It runs fully offline.", "README.md:5")
    read = ["src/app.py", "README.md"]
    subject.edit({"findings": [TOKEN, BESIDE, far], "audit.files_read": read})
    report = subject.publish().live.approval.revision.data["audit"]
    shown = [[line["line"] for line in each.get("context", [])] for each in report["findings"]]
    assert shown == [[], [7], [5]]
    # Leaving out the file that its neighbour is in would point at that file.
    assert report["files_read"] == read and "files_withheld" not in report
    assert 'data-line="6"' not in client.get(subject.review.public_url).text


@pytest.mark.parametrize(
    ("path", "text", "blocks"),
    [
        ("findings.f1.title", "A token in src/app.py", True),
        ("findings.f1.title", "App.py holds a token", True),
        ("findings.f1.title", "A token on line 6", True),
        ("findings.f1.title", "The app holds a token", False),
        ("findings.f2.title", "Like src/app.py:6, it is careless", True),
        ("findings.f2.title", "It divides by zero in src/app.py:7", False),
        ("body", "See lines 5-8 of `app.py`.", True),
        ("body", "See https://forge.invalid/a/blob/main/src/app.py#L6.", True),
        ("body", "See `src/app.py`, line 6.", True),
        ("body", "See src/app.py:60 and myapp.py:6.", False),
    ],
)
def test_words_that_say_where_it_is_block_publishing(team, path, text, blocks):
    copy = team.edit(team.draft(findings=[TOKEN, BESIDE]), {path: text})
    assert [notice.field for notice in copy.blockers] == [path.removesuffix(".title")] * blocks


def test_a_version_whose_title_says_where_it_is_counts_as_showing_it(team):
    review = team.published(findings=[TOKEN | {"title": "A token"}, BESIDE | {"title": "A bug"}])
    team.edit(review, {"findings.f1.title": "The token"})
    assert team.copy(review).exposed == []
    named = team.published(findings=[TOKEN | {"path": "a.py:1", "title": "A token in app.py"}])
    assert team.edit(named, {"findings.f1.path": "src/app.py:6"}).exposed == [1]
