"""A real `rocky serve` on loopback, with its own home and database."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import requests

PASSWORD = "a long enough phrase"

# Run in the site's own process: makes one account for each role, and prints their API tokens.
_CAST = f"""
from django.utils import timezone
from reviews.models import User
from reviews.team.verbs.people import create_token
for role in ("editor", "approver", "admin"):
    user = User.objects.create_user(
        f"{{role}}@example.org", {PASSWORD!r}, name=f"The {{role.title()}}", role=role
    )
    print(role, create_token(name="tests", actor=user, now=timezone.now()))
"""
_EXAMPLES = """
from reviews.tool_reviews.verbs.examples import add_examples
add_examples(actor=None, now=timezone.now())
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


@dataclass
class RunningSite:
    url: str
    env: dict
    log: Path
    process: subprocess.Popen

    @property
    def setup_link(self):
        return re.search(r"http\S+/join/\S+", self.log.read_text())[0]

    def kill_worker(self, queue):
        asked = ["pgrep", "-P", str(self.process.pid), "-f", f"queues={queue}"]
        [worker] = subprocess.run(asked, capture_output=True, text=True).stdout.split()
        os.kill(int(worker), signal.SIGKILL)

    def rocky(self, *words, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "rocky", *map(str, words)],
            env=self.env | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def shell(self, code):
        return self.rocky("manage", "shell", "--no-imports", "--command", code)

    def add_cast(self, *, examples=False):
        """Returns an API token for each role. Each signs in as ROLE@example.org."""
        said = self.shell(_CAST + _EXAMPLES if examples else _CAST)
        return dict(line.split() for line in said.splitlines())

    def api(self, method, path, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return requests.request(
            method, f"{self.url}/api/v1/{path}", headers=headers, timeout=60, **options
        )

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return requests.get(f"{self.url}/healthz", timeout=10).ok
        except requests.RequestException:
            return False


@cache
def _migrated_sqlite():
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        env |= {"DJANGO_SETTINGS_MODULE": "rocky.settings", "ROCKY_HOME": home}
        command = [sys.executable, "-m", "rocky", "manage", "migrate", "--verbosity=0"]
        subprocess.run(command, env=env, check=True)
        return Path(home, "rocky.sqlite3").read_bytes()


def migrated_home(home):
    """Make a home with an empty SQLite database, and spare its first command the migrations."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "rocky.sqlite3").write_bytes(_migrated_sqlite())
    return home


@contextmanager
def running_site(folder, *arguments, from_nothing=False, **variables):
    """On PostgreSQL when the tests are, and otherwise on SQLite."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with fresh_database() as database:
        env = os.environ | database | {"ROCKY_HOME": str(folder / "home"), "ROCKY_URL": url}
        env |= {"DJANGO_SETTINGS_MODULE": "tests.site_settings", "ROCKY_SWEEP_SECONDS": "1"}
        env |= variables
        if not (from_nothing or "DATABASE_URL" in env):
            migrated_home(folder / "home")
        log = folder / "serve.log"
        with log.open("w") as output:
            command = [sys.executable, "-m", "rocky", "serve", "--port", str(port), *arguments]
            process = subprocess.Popen(command, env=env, stdout=output, stderr=output, cwd=folder)
        try:
            site = RunningSite(url, env, log, process)
            wait_for(site.answers, "the site")
            yield site
        finally:
            process.terminate()
            process.wait(30)


@contextmanager
def fresh_database():
    """The variables that name an empty database."""
    if not (server := os.environ.get("DATABASE_URL")):
        yield {}
        return
    import psycopg

    name = f"rocky_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield {"DATABASE_URL": urlsplit(server)._replace(path=f"/{name}").geturl()}
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
