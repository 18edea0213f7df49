"""Signing in with GitHub and private audits, against the stand-in."""

import logging
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from celery import current_app
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.utils import timezone

from reviews.models import Audit, Journey, RepoToken, User
from reviews.publishing import blobs
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import approval, jobs, upkeep
from tests.support.projects import make_project
from tests.support.team import run_jobs, send, signed_in, step, with_token

# It prints all that it can find of its surroundings.
NOSY = make_project("env; cat /proc/*/cmdline; grep -r gho[_] . $$HOME; echo looked around")


def through_github(client, address, data=None):
    """Follow a redirect to the stand-in and back. Returns the scopes asked for, and the answer."""
    there = client.post(address, data)["Location"]
    back = requests.get(there, allow_redirects=False, timeout=10).headers["Location"]
    return parse_qs(urlsplit(there).query).get("scope", []), client.get(back)


def sign_in(client):
    return through_github(client, "/accounts/github/login/")


def granted(client, name="acme/secret"):
    client.post("/desk/audits/private/", {"name": name})
    audit = Audit.objects.get(title=name)
    assert "all of your private repositories" in client.get(audit.get_absolute_url()).text
    scopes, answer = through_github(client, f"{audit.get_absolute_url()}access/")
    assert (scopes, answer["Location"]) == (["repo"], audit.get_absolute_url())
    return audit


def whole_database():
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            rows += cursor.fetchall()
    return repr([rows, [session.get_decoded() for session in Session.objects.all()]])


def test_github_is_not_offered_until_it_is_set_up(client, desk):
    assert "GitHub" not in client.get("/accounts/login/").text
    assert "private repository" not in desk.get("/desk/audits/").text
    assert client.post("/accounts/github/login/").status_code == 404
    assert desk.post("/desk/audits/private/", {"name": "acme/secret"}).status_code == 409


def test_by_default_a_stranger_gets_no_account(stand_in, client, db):
    assert "Continue with GitHub" in client.get("/accounts/login/").text
    assert "by invitation" in sign_in(client)[1].text
    assert not User.objects.exists()


def test_signing_in_gives_no_role_and_takes_over_no_account(stand_in, client, admin, settings):
    settings.OPEN_PRIVATE_AUDITS = True
    stand_in.user["email"] = admin.email
    scopes, answer = sign_in(client)
    user = get_user(client)
    assert (scopes, answer["Location"]) == ([], "/desk/audits/")
    assert (user.role, user.email) == ("", "7@github.invalid")
    assert client.get("/desk/").status_code == 403
    assert "private repository" in client.get("/desk/audits/").text
    taken = client.post("/accounts/email/", {"action_add": "", "email": "new@example.org"})
    assert "cannot take another address" in taken.text
    assert not any(token in whole_database() for token in stand_in.tokens)


def test_an_editor_connects_github_and_then_signs_in_with_it(stand_in, client, desk, editor):
    through_github(desk, "/accounts/github/login/", {"process": "connect"})
    sign_in(client)
    assert get_user(client) == editor


def test_the_token_is_used_once_and_is_nowhere_afterwards(
    lab, sandbox, stand_in, settings, caplog, monkeypatch, django_capture_on_commit_callbacks
):
    settings.OPEN_PRIVATE_AUDITS = True
    caplog.set_level(logging.INFO)
    messages = []
    monkeypatch.setattr(current_app, "send_task", lambda *args, **more: messages.append(more))
    repository = stand_in.add_repository("acme/secret", NOSY, private=True)
    sign_in(client := Client())
    with django_capture_on_commit_callbacks(execute=True):
        audit = granted(client)
    [token] = [token for token, scopes in stand_in.tokens.items() if "repo" in scopes]
    assert RepoToken.objects.exists() and token not in whole_database()

    run_jobs()
    client.post(f"{audit.get_absolute_url()}run/")
    audit = lab.worked(audit)
    assert audit.commit == repository.commit
    assert "looked around\n" in audit.run.outcome["steps"][0]["output"]
    assert "PASS" in client.get(audit.get_absolute_url()).text
    assert not RepoToken.objects.exists() and not Journey.objects.exists()
    assert messages and token not in whole_database() + caplog.text + repr(messages)
    files = [path for path in settings.HOME.rglob("*") if path.is_file()]
    assert not any(token.encode() in path.read_bytes() for path in files)
    carried = [urlsplit(url).path for url, headers in stand_in.requests if token in repr(headers)]
    assert carried == ["/api/v3/user", "/api/v3/repos/acme/secret/tarball"]


@pytest.mark.parametrize("fate", ["fails", "is cancelled", "is never claimed", "is claimed late"])
def test_the_token_and_the_grant_go_when_its_download(
    fate, stand_in, desk, editor, django_capture_on_commit_callbacks
):
    audit = granted(desk)
    assert RepoToken.objects.exists() and stand_in.grant == {"repo"}
    with django_capture_on_commit_callbacks(execute=True):
        if fate == "fails":
            run_jobs()
        elif fate == "is cancelled":
            desk.post(f"{audit.get_absolute_url()}access/cancel/")
        elif fate == "is never claimed":
            upkeep.start_nightly_jobs(now=timezone.now() + timedelta(minutes=11))
        else:
            RepoToken.objects.update(expires_at=timezone.now())
            run_jobs()
    assert not RepoToken.objects.exists() and not stand_in.grant
    jobs.retry_job(job_id=audit.jobs.get().pk, actor=editor, now=timezone.now())
    run_jobs()
    assert "Give access again" in desk.get(audit.get_absolute_url()).text


def test_the_last_waiting_download_revokes_so_that_a_later_sign_in_gets_no_scope(stand_in, desk):
    through_github(desk, "/accounts/github/login/", {"process": "connect"})
    for name in ("acme/one", "acme/two"):
        stand_in.add_repository(name, private=True)
        granted(desk, name)
    sign_in(Client())
    run_jobs()
    assert [bool(audit.archive) for audit in Audit.objects.all()] == [True, True]
    assert stand_in.revoked == set(stand_in.tokens)
    sign_in(Client())
    assert list(stand_in.tokens.values())[-1] == ()


def test_a_grant_that_could_not_be_revoked_is_reported_and_goes_at_the_next_sign_in(
    stand_in, desk, client, settings
):
    through_github(desk, "/accounts/github/login/", {"process": "connect"})
    stand_in.add_repository("acme/secret", private=True)
    audit = granted(desk)
    secret, settings.GITHUB_CLIENT_SECRET = settings.GITHUB_CLIENT_SECRET, "mistyped"
    run_jobs()
    assert Audit.objects.get().archive and stand_in.grant == {"repo"}
    assert "could not revoke" in desk.get(f"{audit.get_absolute_url()}history/").text
    settings.GITHUB_CLIENT_SECRET = secret
    sign_in(client)
    assert get_user(client).is_authenticated and not stand_in.grant


def test_access_to_an_audit_that_was_deleted_meanwhile_is_revoked(stand_in, desk):
    desk.post("/desk/audits/private/", {"name": "acme/secret"})
    audit = Audit.objects.get()
    there = desk.post(f"{audit.get_absolute_url()}access/")["Location"]
    back = requests.get(there, allow_redirects=False, timeout=10).headers["Location"]
    desk.post(f"/desk/documents/{audit.pk}/delete/")
    assert stand_in.grant == {"repo"}
    assert desk.get(back).status_code == 404 and not stand_in.grant


def test_deleting_an_audit_whose_download_waits_revokes_the_grant(
    stand_in, desk, django_capture_on_commit_callbacks
):
    stand_in.add_repository("acme/secret", private=True)
    audit = granted(desk)
    assert stand_in.grant == {"repo"}
    with django_capture_on_commit_callbacks(execute=True):
        desk.post(f"/desk/documents/{audit.pk}/delete/")
    assert not stand_in.grant and not Audit.objects.exists()


def test_refusing_at_github_leaves_no_token(stand_in, desk):
    stand_in.denies_access = True
    desk.post("/desk/audits/private/", {"name": "acme/secret"})
    _, answer = through_github(desk, f"{Audit.objects.get().get_absolute_url()}access/")
    assert "given no access" in desk.get(answer["Location"]).text
    assert not RepoToken.objects.exists()


def test_a_private_audit_is_its_owners_alone(lab, stand_in, desk, editor, admin):
    stand_in.add_repository("acme/hush", private=True)
    audit = lab.run(lab.worked(granted(desk, "acme/hush")))
    boss, address = signed_in(admin), audit.get_absolute_url()
    assert "acme/hush" in desk.get("/desk/audits/").text
    for page in [address, f"{address}live/", f"/desk/jobs/{audit.run.job_id}/"]:
        assert boss.get(page).status_code == 404
    assert boss.post(f"{address}run/").status_code == 404
    lists = [
        "/desk/?queue=all",
        "/desk/audits/",
        "/desk/jobs/",
        "/desk/team/",
        "/admin/",
        "/board/",
    ]
    assert not any("hush" in boss.get(page).text for page in lists)
    for person in (editor, admin):
        assert send(with_token(person), "GET", "audit-drafts/").json()["results"] == []
    assert desk.post(f"{address}calibrate/", {"join": ""}).status_code == 409
    with pytest.raises(Refused, match="cannot be published"):
        approval.submit(**step(audit, editor))


def test_someone_with_no_role_gets_one_job_at_a_time(lab, stand_in, visitor, settings):
    settings.OPEN_PRIVATE_AUDITS = True
    guest, audits = signed_in(visitor), []
    for name in ("acme/one", "acme/two"):
        stand_in.add_repository(name, private=True)
        audits.append(lab.worked(granted(guest, name)))
    answers = [guest.post(f"{audit.get_absolute_url()}run/").status_code for audit in audits]
    assert answers == [302, 409]
    settings.OPEN_PRIVATE_AUDITS = False
    run_jobs()
    assert guest.post(f"{audits[1].get_absolute_url()}run/").status_code == 403


def test_only_its_owner_deletes_a_private_audit_and_its_files_go(stand_in, lab, desk, admin):
    stand_in.add_repository("acme/secret", NOSY, private=True)
    audit = lab.run(lab.worked(granted(desk)))
    url = f"/desk/documents/{audit.pk}/delete/"
    assert "Delete this audit" in desk.get(audit.get_absolute_url()).text
    assert signed_in(admin).post(url).status_code == 404 and blobs.exists(audit.archive)
    assert desk.post(url).url == "/desk/audits/"
    assert not blobs.exists(audit.archive)
    assert "acme/secret" not in whole_database()
