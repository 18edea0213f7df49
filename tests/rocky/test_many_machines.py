"""Two web processes and two workers on real PostgreSQL and Redis, with a bucket between them."""

import hashlib
import signal
from datetime import UTC, datetime, timedelta

import pytest
import requests

from tests.support.cluster import health, running_cluster
from tests.support.servers import s3_bucket
from tests.support.site import PASSWORD, wait_for
from tests.support.team import READY

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with s3_bucket() as bucket, running_cluster(tmp_path_factory.mktemp("site"), **bucket) as site:
        yield site


@pytest.fixture(scope="module")
def tokens(cluster):
    return cluster.webs[0].add_cast()


def test_a_review_passes_through_every_machine(cluster, tokens):
    one, two = cluster.webs

    def post(web, path, role, **body):
        response = web.api("POST", f"drafts/{path}", tokens[role], json=body)
        assert response.ok, response.text
        return response.json()

    post(one, "", "editor", content=READY | {"slug": "tool"})
    sha256 = post(two, "tool/submit/", "editor")["sha256"]
    post(one, "tool/approve/", "approver", sha256=sha256)
    assert two.api("GET", "scores/tool/").status_code == 404
    soon = datetime.now(UTC) + timedelta(seconds=3)
    assert post(two, "tool/publish/", "approver", sha256=sha256, at=soon.isoformat())["publish_at"]

    wait_for(lambda: one.api("GET", "scores/tool/").ok, "the publication")
    wait_for(cluster.jobs_ended, "the mail")
    assert [web.api("GET", "scores/tool/").json()["score"] for web in (one, two)] == [80, 80]
    ((published_at,),) = cluster.postgres.sql("SELECT at FROM reviews_publication")
    assert published_at >= soon
    assert sorted(cluster.mailbox.received) == [
        ("admin@example.org", "[Rocky] The Editor submitted “Made-up Tool”"),
        ("approver@example.org", "[Rocky] The Editor submitted “Made-up Tool”"),
        ("editor@example.org", "[Rocky] The Approver approved “Made-up Tool”"),
        ("editor@example.org", "[Rocky] The Approver published “Made-up Tool”"),
    ]


def test_a_login_on_one_machine_holds_on_the_other(cluster, tokens):
    one, two = cluster.webs
    with requests.Session() as browser:
        browser.get(f"{one.url}/accounts/login/")
        form = {"login": "editor@example.org", "password": PASSWORD}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        browser.post(f"{one.url}/accounts/login/", form)
        assert browser.get(f"{two.url}/desk/", allow_redirects=False).status_code == 200


def test_a_tree_stored_on_one_machine_is_read_on_another(cluster, tmp_path):
    (tmp_path / "README.md").write_text("Made up.")
    start = "from pathlib import Path; from reviews.publishing import blobs; "
    store = f"print(blobs.put_tree(Path({str(tmp_path)!r})), blobs.put(b'a'), blobs.put(b'a'))"
    tree, first, again = cluster.workers[0].shell(start + store).split()
    assert first == again == hashlib.sha256(b"a").hexdigest()
    web = cluster.webs[1]
    assert web.shell(f"{start}blobs.tree({tree!r}); print(blobs.read({first!r}))") == "b'a'\n"
    assert (web.log.parent / "web-2/trees" / tree / "README.md").read_text() == "Made up."
    assert not list(web.log.parent.glob("*/files"))


def test_health_names_the_part_that_is_down(cluster, tokens):
    web = cluster.webs[0]

    def parts():
        response = health(web)
        return response.status_code, response.json()

    wait_for(cluster.healthy, "a healthy site")
    assert parts() == (200, dict.fromkeys(["status", "database", "broker", "worker"], "ok"))

    cluster.redis.process.send_signal(signal.SIGSTOP)
    assert parts()[1]["broker"] == "down"
    cluster.redis.kill()
    wait_for(lambda: parts()[1]["worker"] == "down", "the sweeps to be missed")
    assert parts() == (
        200,
        {"status": "degraded", "database": "ok", "broker": "down", "worker": "down"},
    )
    cluster.redis.start()

    down = 503, {"status": "down", "database": "down", "broker": "ok", "worker": "unknown"}
    cluster.postgres.process.send_signal(signal.SIGSTOP)
    assert parts() == down
    cluster.postgres.kill()
    assert parts() == down
    cluster.postgres.start()
    # The other web process still holds connections from before the crash.
    assert all(cluster.webs[1].api("GET", "scores/").ok for _ in range(10))
    wait_for(cluster.healthy, "recovery")
