"""The answer to a save brings up to date only what its page has, for every field of the desk."""

import html
import json
import re

from reviews.publishing.kinds import kind_of
from tests.support import roundups
from tests.support.audits import WORKS, Lab
from tests.support.subject import finding, findings_file, timings

FORM = re.compile(
    r'<form[^>]*data-autosave[^>]*hx-post="([^"]+)".*?name="path" value="(.*?)"', re.S
)


def ids_in(text, having=""):
    tags = re.findall(r"<\w+\s[^>]*>", text)
    return {key for tag in tags if having in tag for key in re.findall(r'\sid="([^"]+)"', tag)}


def missing_targets(desk, document):
    """Each part that a field's answer names and its page lacks, and how many fields were asked."""
    missing, fields = [], 0
    for tab in kind_of(document).tabs:
        page = desk.get(f"{document.get_absolute_url()}{tab}/").text
        for url, path in FORM.findall(page):
            answer = desk.get(html.unescape(url), {"path": html.unescape(path)})
            assert answer.status_code == 200, (tab, path)
            absent = ids_in(answer.text, having="hx-swap-oob") - ids_in(page)
            missing += [(tab, path, key) for key in absent]
            fields += 1
    return missing, fields


def test_every_field_of_a_review_a_round_up_and_an_audit(subject, team, desk, monkeypatch):
    subject.upload(findings_file(finding("f1", "return 1 / count")))
    subject.upload(timings(tool=[1, 2], other=[3, 4]))
    unlisted = {"claim": "It is not in the ledger", "outcome": "hit"}
    subject.upload(json.dumps({"slug": subject.review.slug, "claim_checks": [unlisted]}))
    for slug in "ab":
        team.published(slug=slug)
    monkeypatch.setenv("ROCKY_DX_BUBBLEWRAP", "no-such-bubblewrap")
    audit = Lab(team, subject.forge).published(WORKS, name="acme/audited")
    for document in (subject.review, roundups.draft(team), audit):
        missing, fields = missing_targets(desk, document)
        assert (missing, fields > 1) == ([], True)
