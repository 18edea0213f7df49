import re

import pytest

from reviews.models import Review
from reviews.publishing.listings import words
from tests.support.roundups import UNSAFE

pytestmark = pytest.mark.database

REVIEWS = {
    "cpp": {"title": "C++ Weaver"},
    "cs": {"title": "C# Weaver"},
    "plain": {"title": "C Weaver", "body": "It casts a wide net, at example.net."},
    "dotnet": {"title": ".NET Loom"},
    "node": {"title": "Node.js", "body": "It has a linter. Libraries are checked."},
    "ftp": {"title": "files-to-prompt", "repo": "https://example.org/made/files-to-prompt"},
    "boat": {"title": "Łódka", "byline": "Søren Straße"},
    "zh": {"title": "搜索工具"},
    "zh-apart": {"title": "搜一下索"},
    "ko": {"title": "검색을 위한 도구"},
    "ko-apart": {"title": "색 검"},
    "hi": {"title": "किताब"},
    "hi-apart": {"title": "ब ता कि"},
    "ru": {
        "title": "Поисковик",
        "claim_checks": [{"claim": "c1", "outcome": "hit", "observed": "Aardvarks"}],
    },
    "risky": {"title": "Just", **UNSAFE},
}
FINDS = {
    **{"C++": "cpp", "c#": "cs", "C weaver": "plain", ".NET": "dotnet", "Ｃ＋＋": "cpp"},
    **dict.fromkeys(["nodejs", "node.js", "lint", "linting", "library"], "node"),
    **dict.fromkeys(["filestoprompt", "http://example.org/made/files-to-prompt.git"], "ftp"),
    **dict.fromkeys(["lodka", "ŁÓDKA", "soren", "strasse"], "boat"),
    **{"搜索": "zh", "검색": "ko", "किताब": "hi", "поиск": "ru", "aardvark": "ru"},
    **dict.fromkeys(["unsafe", "history", "just", "sends data"], "risky"),
    **dict.fromkeys(["索搜", "' & ! :* \\", '"x" OR NEAR(', "receipt"]),
}


def test_what_is_typed_finds_that_review_alone(team, client, settings):
    settings.SEARCHES_PER_MINUTE = 0
    slugs = {
        team.published(slug=f"r{n}", **each).slug: key
        for n, (key, each) in enumerate(REVIEWS.items())
    }

    def found(typed):
        scores = client.get("/api/v1/scores/", {"q": typed}).json()["results"]
        cards = re.findall(r'href="/reviews/([\w-]+)/"', client.get("/", {"q": typed}).text)
        assert cards == [each["slug"] for each in scores]
        return " ".join(map(slugs.get, cards)) or None

    assert {typed: found(typed) for typed in FINDS} == FINDS


def test_a_review_with_more_words_than_an_index_takes_is_still_found(team, client):
    claims = [
        {"id": f"c{n}", "text": " ".join(f"w{n}x{m}yzabcd" for m in range(600))}
        for n in range(1, 120)
    ]
    team.published(title="Wombat", claims=claims)
    assert len(client.get("/api/v1/scores/?q=wombat").json()["results"]) == 1


def test_a_dotted_name_is_found_with_and_without_its_dot():
    indexed = words.indexed("Tool", ["For ASP.NET. It reads .gitignore."], []).split()
    for typed in (".net", "asp.net", ".gitignore", "gitignore"):
        assert set(words.asked(typed)) <= set(indexed)


@pytest.mark.parametrize(
    ("title", "slug"),
    {
        "Поисковик": "poiskovik",
        "日本語ツール": "ribenyutsuru",
        "Łódka": "lodka",
        "C#": "csharp",
        "C++": "cplusplus",
        ".NET": "dotnet",
        "Node.js": "node-js",
        "?": "review",
    }.items(),
)
def test_an_address_is_made_from_any_name(db, title, slug):
    assert Review.free_slug(title) == slug
