"""Who may send how much. `test_web.py` has the servers that hold them to it."""

import pytest
from django.conf import settings
from django.db import OperationalError

from reviews.models import User
from rocky import bodies

UPLOADS = [
    "/desk/reviews/",
    "/desk/reviews/1/snapshot/",
    "/desk/reviews/1/uploads/",
    "/desk/reviews/1/sources/",
    "/desk/reviews/1/attachments/",
    "/desk/reviews/1/lab/fixtures/",
    "/desk/new-packet/",
    "/desk/packets/search/",
]


@pytest.fixture
def megabytes(team, client, rf):
    """How much the editor's session may send to a path."""
    client.force_login(team.editor)
    rf.cookies = client.cookies
    return lambda path: bodies.limit_for(rf.post(path)).size // bodies.MB


def test_each_form_with_a_file_takes_uploads(megabytes):
    assert {path: megabytes(path) for path in UPLOADS} == dict.fromkeys(UPLOADS, 2_000)


def test_a_session_counts_for_nothing_in_the_api(megabytes):
    assert megabytes("/api/v1/drafts/any/lab/fixtures/") == 1


@pytest.mark.parametrize(
    ("change", "allowed"), [({"role": ""}, 10), ({"is_active": False}, 1), ({"password": "new"}, 1)]
)
def test_a_session_gives_no_more_than_its_account_still_has(team, megabytes, change, allowed):
    User.objects.filter(pk=team.editor.pk).update(**change)
    assert megabytes("/desk/reviews/") == allowed


def test_an_outage_is_not_taken_for_being_signed_out(db, rf, monkeypatch):
    def fail(self):
        raise OperationalError("the database went away")

    monkeypatch.setattr(bodies.SessionStore, "load", fail)
    rf.cookies[settings.SESSION_COOKIE_NAME] = "a" * 32
    assert bodies.limit_for(rf.post("/desk/reviews/")).refusal.status_code == 503
