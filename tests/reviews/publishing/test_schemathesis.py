"""Requests generated from the OpenAPI schema, against the running server."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.site import running_site
from tests.support.team import READY

pytestmark = pytest.mark.slow

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


def test_no_generated_request_is_a_server_error(tmp_path):
    # With only the web process and no allowed host that exists, nothing is ever fetched.
    with running_site(tmp_path, "--only", "web", ROCKY_GIT_HOSTS="127.0.0.1:1") as site:
        token = site.add_cast(examples=True)["admin"]
        site.api("POST", "drafts/", token, json={"content": READY | {"slug": "tool"}})
        # Made-up slugs would all be 404s, so requests go to a draft and a publication that exist.
        (tmp_path / "schemathesis.toml").write_text(
            'parameters = { slug = "tool" }\n[[operations]]\n'
            'include-path-regex = "^/api/v1/(scores|reviews)/"\n'
            'parameters = { slug = "example-ferret" }\n'
        )
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/schema/"),
            *(f"--header=Authorization: Bearer {token}", f"--checks={CHECKS}"),
            *("--phases=fuzzing", "--max-examples=5", "--seed=1", "--suppress-health-check=all"),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6000:]
        assert "Traceback" not in site.log.read_text()
