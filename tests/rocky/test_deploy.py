"""Settings for a site behind a proxy that ends TLS."""

import sys

import pytest
import requests
from django.core import checks

from tests.support.site import free_port, running_site

pytestmark = pytest.mark.slow

PUBLIC = "https://reviews.example.org"


def test_a_site_behind_a_proxy(tmp_path):
    variables = {"ROCKY_URL": PUBLIC, "DJANGO_SETTINGS_MODULE": "rocky.settings"}
    options = "--workers=1", "--only", "web"
    with running_site(tmp_path, *options, from_nothing=True, **variables) as site:
        assert "no issues" in site.rocky("manage", "check", "--deploy", "--fail-level=WARNING")

        def get(path, host="reviews.example.org", scheme="https"):
            headers = {"Host": host, "X-Forwarded-Proto": scheme, "X-Forwarded-For": "127.0.0.1"}
            return requests.get(site.url + path, headers=headers, allow_redirects=False, timeout=60)

        login = get("/accounts/login/")
        assert login.status_code == 200 and "Secure" in login.headers["Set-Cookie"]
        assert "max-age=31536000" in login.headers["Strict-Transport-Security"]
        assert get("/", scheme="http").headers["Location"] == f"{PUBLIC}/"
        assert get("/", host="elsewhere.example.org").status_code == 400
        assert get("/healthz", host="127.0.0.1", scheme="http").json() == {
            "status": "degraded",
            "database": "ok",
            "broker": "ok",
            "worker": "down",
        }

        site.env["DATABASE_URL"] = f"postgres://rocky@127.0.0.1:{free_port()}/rocky"
        with pytest.raises(AssertionError, match=r"^rocky: cannot use the database: .* refused"):
            site.rocky("serve", "--only", "beat")


@pytest.mark.parametrize("url", ["reviews.example.org", "ftp://example.org", f"{PUBLIC}/rocky"])
def test_an_address_that_cannot_work_is_caught(settings, url):
    settings.SITE_URL = url
    assert [problem.id for problem in checks.run_checks(tags=["rocky"])] == ["rocky.E001"]


def test_a_missing_extra_is_named(settings, monkeypatch):
    settings.CELERY_BROKER_URL = "redis://127.0.0.1"
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "storages.backends.s3.S3Storage"}
    }
    assert checks.run_checks(tags=["rocky"]) == []
    monkeypatch.setitem(sys.modules, "redis", None)
    monkeypatch.setitem(sys.modules, "storages", None)
    hints = [problem.hint for problem in checks.run_checks(tags=["rocky"])]
    assert hints == ["Install rocky[redis].", "Install rocky[s3]."]
