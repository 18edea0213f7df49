"""The recipes of `docs/extending.md`, followed to the letter in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]

USE = """
from django.test import Client
from reviews.models import Memo, User
from tests.support.subject import import_file
from tests.support.team import Team
team = Team(*(User.objects.create_user(f"{r}@example.org", role=r) for r in ("editor", "approver")))

review = team.draft(category="sponsored")
assert [notice.field for notice in team.copy(review).blockers] == ["disclosure"]

assert import_file(team, review, '{"install_minutes": 3}').draft.install.minutes == 3

client = Client(headers={"Host": "localhost"})
client.force_login(team.editor)
tab = client.post("/desk/memos/", {"title": "House style"}).url + "text/"
assert "Submit for approval" in client.get(tab).text
for value, status in [("Be *brief*.", 200), ("Be long.", 409)]:
    typed = {"path": "body", "was": "null", "value": value}
    assert client.post(f"{tab}save/", typed).status_code == status
team.publish(Memo.objects.get())
for path in ("/memos/house-style/", "/memos/house-style/v1/"):
    assert "<em>brief</em>" in client.get(path).text
for path in ("/desk/?queue=published", "/?q=brief", "/feed.xml"):
    assert "House style" in client.get(path).text
"""


def follow(page, root):
    for name, language, code in re.findall(r"`([\w/.]+)`:\n\n```(\w+)\n(.*?)```", page, re.DOTALL):
        path = root / name
        if language == "diff":
            old, new = (
                "\n".join(line[1:] for line in code.splitlines() if line[0] != other)
                for other in "+-"
            )
            assert path.read_text().count(old) == 1, name
            code = path.read_text().replace(old, new)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code)


def test_a_blocker_a_format_and_a_kind_are_added_as_the_manual_says(tmp_path):
    for folder in ("reviews", "rocky", "scoring", "templates", "tests/support"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tests/__init__.py").touch()
    follow((ROOT / "docs/extending.md").read_text(encoding="utf-8"), tmp_path)
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    env |= {"DJANGO_SETTINGS_MODULE": "rocky.settings", "ROCKY_HOME": str(tmp_path / "home")}
    env |= {"PYTHONPATH": str(tmp_path)}
    for words in (["makemigrations"], ["migrate"], ["shell", "--no-imports", "-c", USE]):
        command = [sys.executable, "-m", "rocky", "manage", *words]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
