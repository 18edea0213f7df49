import json
import re

import pytest

from reviews.models import Listing
from reviews.publishing.verbs import retraction
from reviews.roundups.pages.table import Table
from tests.support.roundups import UNSAFE, packet
from tests.support.team import CORRECTION, step

pytestmark = pytest.mark.database

TIE = {"tasks": [{"task": "One", "with": True, "without": True}]}


def compared(client, query):
    answer = client.get(f"/api/v1/compare/?{query}").json()
    return answer | {"reviews": {each["slug"]: each for each in answer["reviews"]}}


def test_the_numbers_of_a_comparison(team, client):
    team.published(slug="a", ab=TIE, **packet(Ignores=False, Packs=True))
    team.published(slug="b", docs=None, safety={"findings": []}, **packet(**{"packs.": True}))
    found = compared(client, "r=a&r=b&w.safety=3&w.claim=0")
    keys = ("score", "range", "like_for_like", "yours", "ab")
    assert {slug: [each[key] for key in keys] for slug, each in found["reviews"].items()} == {
        "a": [73, [48, 82], 70, 63, None],
        "b": [90, [60, 93], 87, 92, "better"],
    }
    assert (found["common"], found["notes"]) == (["claim", "performance", "reliability"], [])
    assert found["tasks"] == [
        {"task": "Ignores", "done": {"a": False, "b": None}},
        {"task": "Packs", "done": {"a": True, "b": True}},
    ]
    assert compared(client, "r=a&r=b")["reviews"]["a"]["yours"] is None
    page = client.get("/compare/?r=a&r=b&w.safety=3").text
    assert page.count("Not a Rocky Score") == 2
    agreed = re.findall(r'class="agreed"><th scope="row"><span>(\w+)', page)
    assert {"Packs", "Claims"} <= set(agreed) and not {"Ignores", "Docs"} & set(agreed)


def test_the_cap_holds_and_a_partial_score_is_on_no_page(team, client):
    team.published(slug="unsafe", category="C/C++", **UNSAFE)
    wrong = {"wrong_instructions": ["One", "Two"]}
    team.published(slug="pending", category="C/C++", verdict="UNPROVEN", docs=wrong)
    found = compared(client, "r=unsafe&r=pending&w.docs=2")["reviews"]
    keys = ("range", "like_for_like", "yours")
    assert [[each[key] for key in keys] for each in found.values()] == [
        [[44, 44], 44, 44],
        [None, None, None],
    ]
    assert found["pending"]["partial_score"] == 73
    for url in ("/compare/?r=pending&r=unsafe&w.docs=1", "/categories/c/c++/", "/compare/choose/"):
        page = client.get(url).text
        assert "Made-up Tool" in page and not re.search(r"\b73\b", page)
    page = client.get("/categories/C/C++/").text
    assert page.index("/reviews/unsafe/") < page.index("/reviews/pending/")


@pytest.mark.parametrize("base", ["/compare/", "/api/v1/compare/"])
def test_what_cannot_be_compared(team, client, base):
    for slug in "ab":
        team.published(slug=slug)
    team.draft(slug="draft")
    expected = {
        **{f"r=a&r={other}": 404 for other in ("draft", "nothing", "%00", "x" * 900)},
        **{f"r=a&r=b&w.safety={weight}": 400 for weight in ("11", "-1", "nan", "1e2", "a")},
        **dict.fromkeys(["r=a", "r=a&r=a", "r=a&r=b&w.speed=1"], 400),
        "&".join(f"r={slug}" for slug in "abcdefg"): 400,
        "r=a&r=b&w.safety=&w.docs=0.5": 200,
    }
    assert {query: client.get(f"{base}?{query}").status_code for query in expected} == expected


def test_a_weight_is_read_as_any_other_number_is(team, client):
    for slug in "ab":
        team.published(slug=slug)
    for half in ("0.5", ".5", "0,5", "5e-1"):
        assert compared(client, f"r=a&r=b&w.claim={half}")["reviews"]["a"]["yours"] == 76
        assert 'value="0.5"' in client.get(f"/compare/?r=a&r=b&w.claim={half}").text


def test_a_retracted_review_is_left_out_with_a_note(team, client):
    reviews = {slug: team.published(slug=slug, title=slug.upper()) for slug in "abc"}
    for gone, left in [("c", "ab"), ("b", "a"), ("a", "")]:
        retraction.retract(note="Wrong tool.", **step(reviews[gone], team.approver))
        note = f"The review of {gone.upper()} was retracted, and is left out."
        found = compared(client, "r=a&r=b&r=c")
        assert (list(found["reviews"]), found["notes"][0]) == (list(left), note)
        page = client.get("/compare/?r=a&r=b&r=c")
        assert page.status_code == 200 and note in page.text
        assert page.text.count('<th scope="col">') == len(left)
    assert found["common"] == []


def test_a_category_gets_no_capitals_of_ours(team, client):
    team.published(category="CI/CD tools")
    assert "<h1>Side by side: ci/cd tools</h1>" in client.get("/categories/CI/CD tools/").text


def test_it_says_where_reviews_differ_and_keeps_versions_of_a_packet_apart(team):
    team.published(slug="a", category="packers", **packet(Packs=True))
    team.published(slug="b", category="linters", **packet(Packs=False))
    a, b = (json.loads(row.comparable) for row in Listing.objects.order_by("slug"))
    assert [note.split(",")[0] for note in Table([a, b]).notes] == [
        "These reviews are of different categories"
    ]
    table = Table([a | {"packet": "1" * 64}, b | {"packet": "2" * 64, "weights": "other"}])
    assert len(table.notes) == 3
    assert [task["done"] for task in table.data()["tasks"]] == [
        {"a": True, "b": None},
        {"a": None, "b": False},
    ]


def test_a_category_is_paged_and_a_comparison_is_one_query(team, client, django_assert_num_queries):
    for number in range(9):
        team.published(slug=f"tool-{number}", category="Packers", title="<b>Tool</b>")
    first = client.get("/categories/packers/?w.docs=2").text
    onward = re.search(r'rel="next" href="([^"]+)"', first)[1].replace("&amp;", "&")
    second = client.get(f"/categories/packers/{onward}").text
    assert [page.count('<th scope="col">') for page in (first, second)] == [7, 2]
    assert "By your weights" in second and "<b>Tool</b>" not in first
    assert client.get("/categories/nothing/").status_code == 404
    with django_assert_num_queries(1):
        client.get("/compare/", {"r": [f"tool-{number}" for number in range(6)]})


@pytest.mark.parametrize("category", ["Two\nlines", "a/b?c#d", " Поиск 100% "])
def test_a_review_links_to_its_categorys_table_whatever_the_name(team, client, category):
    page = client.get(team.published(category=category).public_url).text
    link = re.search(r'href="(/categories/[^"]+)"', page)[1]
    assert "Made-up Tool" in client.get(link).text


def test_a_draft_of_an_update_is_in_no_table(team, client):
    a, _ = (team.published(slug=slug, category="packers") for slug in "ab")
    team.edit(a, {"title": "Zanzibar", "why": "Zanzibar", "change": CORRECTION})
    team.approve(a)
    urls = ["/compare/?r=a&r=b", "/api/v1/compare/?r=a&r=b", "/categories/packers/"]
    assert ["Zanzibar" in client.get(url).text for url in urls] == [False] * 3
    team.publish(a)
    assert ["Zanzibar" in client.get(url).text for url in urls] == [True] * 3
