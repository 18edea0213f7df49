import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from reviews.models import ApiToken, Document, Site, User
from reviews.team.verbs import people
from tests.support.site import PASSWORD
from tests.support.team import signed_in

pytestmark = [pytest.mark.django_db, pytest.mark.database]

JOINING = {"name": "The Newcomer", "email": "New@example.org", "password": PASSWORD}


def shown_once(response):
    return re.search(r'value="([^"]+)"', response.text)[1]


def test_the_setup_link_makes_the_first_account_once(client):
    replaced, link = (people.setup_link(now=timezone.now()) for _ in range(2))
    assert client.get(replaced).status_code == 404
    assert "too short" in client.post(link, JOINING | {"use": "solo", "password": "short"}).text
    assert client.post(link, JOINING | {"use": "solo", "examples": "on"}).url == "/desk/"
    assert (User.objects.get().role, Site.current().solo, Document.objects.count()) == (
        "admin",
        True,
        12,
    )
    assert Client().post(link, JOINING | {"use": "team"}).status_code == 404
    assert people.setup_link(now=timezone.now()) is None


def test_an_invitation_gives_its_own_role_and_address_and_expires(admin, client):
    asked = {"email": "invited@example.org", "role": "approver"}
    link = shown_once(signed_in(admin).post("/desk/team/invite/", asked))
    token = link.split("/")[-2]
    assert people.open_invitation(token=token, now=timezone.now() + timedelta(days=8)) is None
    client.post(link, JOINING | {"role": "admin"})
    assert User.objects.filter(**asked).exists()


def test_nobody_signs_up_uninvited(client):
    client.post("/accounts/signup/", {"email": "a@example.org", "password1": PASSWORD})
    assert not User.objects.exists()


def test_guessing_a_password_is_throttled(editor, client):
    for _ in range(5):
        client.post("/accounts/login/", {"login": editor.email, "password": "a wrong guess"})
    response = client.post("/accounts/login/", {"login": editor.email, "password": PASSWORD})
    assert "Too many failed login attempts" in response.text


@pytest.mark.parametrize("by_mail", [True, False])
def test_a_password_is_reset_by_mail_or_by_an_admins_link(
    editor, admin, client, mailoutbox, by_mail
):
    if by_mail:
        client.post("/accounts/password/reset/", {"email": editor.email})
        link = re.search(r"http\S+/key/\S+", mailoutbox[0].body)[0]
    else:
        link = shown_once(signed_in(admin).post(f"/desk/team/people/{editor.pk}/reset-link/"))
    new = "another long phrase"
    client.post(client.get(link).url, {"password1": new, "password2": new})
    assert (
        Client().post("/accounts/login/", {"login": editor.email, "password": new}).url == "/desk/"
    )


def test_a_token_is_stored_hashed_and_only_its_owner_revokes_it(desk, admin):
    token = shown_once(desk.post("/desk/account/tokens/", {"name": "CI"}))
    caller = Client(headers={"Authorization": f"Bearer {token}"})
    assert token not in str(ApiToken.objects.values().get())
    revoke = f"/desk/account/tokens/{ApiToken.objects.get().token_key}/revoke/"
    signed_in(admin).post(revoke)
    assert caller.get("/api/v1/drafts/").status_code == 200
    desk.post(revoke)
    assert caller.get("/api/v1/drafts/").status_code == 401


def change(by, person, **fields):
    asked = {"name": person.name, "role": person.role, "is_active": "on"} | fields
    return signed_in(by).post(f"/desk/team/people/{person.pk}/", asked)


@pytest.mark.parametrize("fields", [{"is_active": ""}, {"role": "approver"}], ids=str)
def test_an_admins_links_end_for_good_with_their_role(admin, editor, fields):
    leaving = User.objects.create_user("leaving@example.org", PASSWORD, name="L", role="admin")
    desk = signed_in(leaving)
    links = [
        shown_once(desk.post("/desk/team/invite/", {"email": "b@example.org", "role": "admin"})),
        shown_once(desk.post(f"/desk/team/people/{editor.pk}/reset-link/")),
        shown_once(signed_in(admin).post(f"/desk/team/people/{leaving.pk}/reset-link/")),
    ]

    def working():
        return ['type="password"' in Client().get(link, follow=True).text for link in links]

    assert working() == [True] * 3
    assert change(admin, leaving, **fields).url == "/desk/team/"
    assert working() == [False] * 3
    change(admin, leaving)
    assert working() == [False] * 3


def test_an_old_page_cannot_give_a_role_back(admin, approver):
    seen = approver.standing
    change(admin, approver, is_active="")
    assert change(admin, approver, name="Renamed", seen=seen).status_code == 409
    assert not User.objects.get(pk=approver.pk).is_active
