from tests.support.audits import WORKS
from tests.support.team import run_jobs, send, signed_in, with_token

DRAFT = "audit-drafts/acme-tool/"


def test_from_a_url_to_a_published_audit(lab, client, editor, approver):
    lab.forge.create().commit(WORKS)
    writer, signer = with_token(editor), with_token(approver)
    started = send(writer, "POST", "audit-drafts/", {"url": lab.forge.url()})
    assert (started.status_code, started.json()["job"]["status"]) == (202, "queued")
    run_jobs()

    was = send(writer, "GET", DRAFT).json()["plan"]
    shorter = {"steps": was["steps"][:1]}
    assert send(writer, "PUT", f"{DRAFT}plan/", {"was": was, "plan": shorter}).status_code == 200
    stale = send(writer, "PUT", f"{DRAFT}plan/", {"was": was, "plan": {"steps": []}})
    assert (stale.status_code, stale.json()["conflicts"][0]["current"]) == (409, shorter)
    assert send(writer, "POST", f"{DRAFT}run/").status_code == 202
    run_jobs()

    gate = {"outcome": "fail", "output": "It printed nothing and exited 3."}
    change = {"path": "gates.unexplained_error", "was": None, "value": gate}
    sha256 = send(writer, "PATCH", DRAFT, {"changes": [change]}).json()["sha256"]
    for who, name, status in [
        (writer, "submit", 200),
        (writer, "approve", 403),
        (signer, "approve", 200),
        (writer, "publish", 200),
    ]:
        assert send(who, "POST", f"{DRAFT}{name}/", {"sha256": sha256}).status_code == status
    published = client.get("/api/v1/audits/acme-tool/").json()
    assert published["verdict"] == "FAIL"
    assert published["history"][0]["approval"]["sha256"] == sha256


def test_drafts_need_a_token_with_a_role(lab, client, editor):
    lab.planned()
    session, former = signed_in(editor), with_token(editor)
    editor.role = ""
    editor.save()
    for method, path in [
        ("GET", "audit-drafts/"),
        ("POST", "audit-drafts/"),
        ("GET", DRAFT),
        ("PATCH", DRAFT),
        ("PUT", f"{DRAFT}plan/"),
        ("POST", f"{DRAFT}run/"),
    ]:
        answers = [send(who, method, path).status_code for who in (client, session, former)]
        assert answers == [401, 401, 403]
