"""Twenty at once against the running server, on whichever database the tests use."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.support.site import running_site
from tests.support.team import READY

pytestmark = [pytest.mark.slow, pytest.mark.database]

CROWD = 20


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("site"), "--only", "web") as site:
        site.tokens = site.add_cast()
        yield site


def call(site, method, path, role="editor", **body):
    return site.api(method, f"drafts/{path}", site.tokens[role], json=body)


def at_once(request):
    start = Barrier(CROWD)

    def go(number):
        start.wait()
        return request(number)

    with ThreadPoolExecutor(CROWD) as pool:
        return list(pool.map(go, range(CROWD)))


def draft(site, slug):
    return call(site, "POST", "", content=READY | {"slug": slug}).json()


def save(site, slug, path, value):
    return call(site, "PATCH", f"{slug}/", changes=[{"path": path, "was": None, "value": value}])


def test_saves_of_different_fields_all_land(site):
    draft(site, "many")
    answers = at_once(lambda n: save(site, "many", f"claims.n{n}", {"text": f"Claim {n}"}))
    assert [answer.status_code for answer in answers] == [200] * CROWD
    texts = {claim["text"] for claim in call(site, "GET", "many/").json()["content"]["claims"]}
    assert texts >= {f"Claim {n}" for n in range(CROWD)}


def test_of_saves_of_one_field_one_lands_and_the_rest_are_told(site):
    draft(site, "one")
    statuses = [
        answer.status_code for answer in at_once(lambda n: save(site, "one", "summary", str(n)))
    ]
    assert sorted(statuses) == [200] + [409] * (CROWD - 1)
    assert call(site, "GET", "one/").json()["content"]["summary"] == str(statuses.index(200))


def test_submissions_approvals_and_publications_each_happen_once(site):
    sha256 = draft(site, "once")["sha256"]
    for name, roles in [
        ("submit", ["editor"]),
        ("approve", ["approver", "admin"]),
        ("publish", ["editor"]),
    ]:
        answers = at_once(
            lambda n, name=name, roles=roles: call(
                site, "POST", f"once/{name}/", roles[n % len(roles)], sha256=sha256
            )
        )
        assert [answer.status_code for answer in answers] == [200] * CROWD
    verbs = [event["verb"] for event in call(site, "GET", "once/history/").json()["results"]]
    assert verbs == ["published", "approved", "submitted", "created"]


def test_a_save_racing_a_publication_is_never_published(site):
    sha256 = draft(site, "race")["sha256"]
    call(site, "POST", "race/submit/")
    call(site, "POST", "race/approve/", "approver", sha256=sha256)
    answers = at_once(
        lambda n: (
            save(site, "race", f"claims.n{n}", {"text": "Unapproved"})
            if n % 2
            else call(site, "POST", "race/publish/", sha256=sha256)
        )
    )
    assert {answer.status_code for answer in answers} <= {200, 409}
    assert "Unapproved" not in site.api("GET", "reviews/race/").text
    assert len(call(site, "GET", "race/").json()["content"]["claims"]) == 1 + CROWD // 2
