import pytest
from django.core.management import call_command

from tests.support.team import READY, send, with_token

pytestmark = pytest.mark.database


@pytest.fixture
def api(editor):
    return with_token(editor)


def test_a_review_goes_from_nothing_to_published(api, approver, client):
    made = send(api, "POST", "drafts/", {"content": {"title": "By API"}})
    assert (made.status_code, made.json()["blockers"][0]["field"]) == (201, "verdict")
    assert send(api, "POST", "drafts/by-api/submit/").json()["blockers"]

    measured = {key: READY[key] for key in ("claim_checks", "runs", "docs", "ab")}
    assert (
        send(api, "PUT", "drafts/by-api/measurements/", {"results": measured}).json()["score"][
            "score"
        ]
        == 80
    )
    changes = [{"path": key, "was": None, "value": READY[key]} for key in ("verdict", "why")]
    assert send(api, "PATCH", "drafts/by-api/", {"changes": changes}).json()["blockers"] == []

    signed = {"sha256": send(api, "POST", "drafts/by-api/submit/").json()["sha256"]}
    assert send(api, "POST", "drafts/by-api/approve/", signed).status_code == 403
    assert send(api, "POST", "drafts/by-api/publish/", signed).status_code == 409
    assert (
        send(with_token(approver), "POST", "drafts/by-api/approve/", signed).json()["state"]
        == "approved"
    )
    assert send(api, "POST", "drafts/by-api/publish/", signed).json()["is_live"]
    assert client.get("/api/v1/scores/by-api/").json()["grade"] == "B+"
    assert api.get("/api/v1/drafts/by-api/history/").json()["results"][0]["verb"] == "published"


def test_measurements_replace_only_what_the_caller_has_seen(api, team):
    url = f"drafts/{team.draft().slug}/measurements/"
    results = {"runs": [{"passed": False}]}
    [conflict] = send(api, "PUT", url, {"results": results}).json()["conflicts"]
    assert conflict == {"path": "runs", "current": READY["runs"], "yours": results["runs"]}
    done = send(api, "PUT", url, {"results": results, "was": {"runs": conflict["current"]}})
    assert done.json()["score"]["subscores"]["reliability"] == 0


def test_decimals_come_back_as_they_were_written(api):
    body = '{"content": {"install": {"minutes": 9.9999999999999999990}}}'
    made = api.post("/api/v1/drafts/", body, content_type="application/json")
    assert '"minutes":9.9999999999999999990' in made.text
    assert made.json()["score"]["subscores"]["install"] == 100


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('{"content": {', "ends too soon"),
        ("[]", "should be an object"),
        ('{"contnet": {}}', "the nearest known key is 'content'"),
        ('{"content": {"runs": [{"passed": true, "value": NaN}]}}', "NaN"),
        ('{"content": {"score": 100}}', "unknown key 'score'"),
        ('{"content": {"example": true}}', "cannot be typed"),
        ('{"content": {"title": "\\ud800"}}', "half of a surrogate pair"),
        ('{"content": {"title": "' + "x" * 301 + '"}}', "at most 300 characters"),
    ],
)
def test_a_bad_request_says_what_is_wrong(api, body, said):
    response = api.post("/api/v1/drafts/", body, content_type="application/json")
    assert (response.status_code, said in response.json()["detail"]) == (400, True), response.text


def test_the_schema_is_valid_and_served(db, client, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")
    assert "/api/v1/scores/{slug}/" in client.get("/api/v1/schema/").json()["paths"]


@pytest.mark.parametrize("name", ["scores", "reviews", "audits", "drafts", "audit-drafts"])
def test_a_list_names_the_filters_that_it_does_not_know(api, name):
    [warning] = api.get(f"/api/v1/{name}/?garde=A").json()["warnings"]
    assert "garde" in warning and not api.get(f"/api/v1/{name}/").json().get("warnings")


def test_a_published_review_is_settled_and_has_no_blocker(api, team):
    draft = api.get(f"/api/v1/drafts/{team.published().slug}/").json()
    assert (draft["state"], draft["blockers"]) == ("settled", [])
    shapes = api.get("/api/v1/schema/").json()["components"]["schemas"]
    assert "`settled`" in shapes["Draft"]["properties"]["state"]["description"]


def test_every_example_body_in_the_reference_is_accepted(api, team):
    schema, tried = api.get("/api/v1/schema/").json(), 0
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            for example in body.get("examples", {}).values():
                if path.startswith("/api/v1/drafts/") and "_id}" not in path:
                    slug = send(api, "POST", "drafts/", {"content": {"title": "T"}}).json()["slug"]
                    url = path.removeprefix("/api/v1/").format(slug=slug)
                    answer = send(api, method.upper(), url, example["value"])
                    is_too_soon = answer.status_code == 409 and "conflicts" not in answer.json()
                    assert answer.status_code in (200, 201, 202, 403) or is_too_soon, answer.text
                    tried += 1
    assert tried >= 4
