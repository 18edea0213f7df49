"""Looking a published review up by what it is of."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.evidence.snapshots.parts import check_folder
from reviews.publishing.listings.subjects import package_value, repository_value
from scoring.formats import InputError


@pytest.mark.database
def test_a_repository_is_found_however_it_is_spelt_and_only_once_published(team, client):
    review = team.published(repo="https://github.com/Acme/Tool", tags=["fast"])
    team.published(title="Another", repo="https://github.com/acme/tool-two")
    team.draft(title="A draft", repo="https://github.com/acme/tool")

    def found(**asked):
        return [each["slug"] for each in client.get("/api/v1/scores/", asked).json()["results"]]

    for address in (
        "git@github.com:acme/tool.git",
        "git+ssh://git@github.com/acme/tool.git",
        "www.github.com/acme/tool/",
        "https://github.com/acme/tool/blob/main/README.md",
    ):
        assert found(repository=address) == [review.slug], address
    address = "github.com/acme/tool"
    for more in ({"tag": "fast", "ordering": "-score"}, {"min_score": 10}, {"q": "tool"}):
        assert found(repository=address, **more) == [review.slug]
    for more in ({"tag": "slow"}, {"min_score": 99}, {"package": "npm:tool"}):
        assert found(repository=address, **more) == []
    for asked in ({"repository": "tool"}, {"package": "cargo:tool"}):
        assert client.get("/api/v1/scores/", asked).status_code == 400


@given(st.lists(st.sampled_from([*"a/.:@_ ", "pypi:", "https://", "..", "\0"])).map("".join))
def test_any_text_is_refused_or_has_one_spelling(text):
    for spelt in (package_value, repository_value, check_folder):
        with suppress(InputError):
            value = spelt(text)
            assert spelt(value) == value
