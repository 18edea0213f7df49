"""A made-up tool's repository, and a review of it."""

import json

from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from reviews.tool_reviews.verbs import editing, snapshots, uploads
from reviews.tool_reviews.verbs.proposals import Importing
from tests.support.team import CORRECTION, run_jobs

SECRET = "sk9Zx7Qw41LmNopQ"
FILES = {
    "README.md": "# Skill Pack\n\nA pack of skills for agents.\n\nIt runs fully offline.\n\n"
    "It ships 817 ready-made skills.\n",
    "docs/privacy.md": "As the README says, it runs fully offline.\n",
    "src/app.py": "import socket\n\n\ndef start():\n    socket.create_connection(HOME)\n"
    f'    token = "{SECRET}"\n    return 1 / count\n',
    "src/retry.py": f"# was {SECRET}\nwhile True: retry()\n",
    "pyproject.toml": '[project]\nname = "skill-pack"\n'
    'description = "Skills for agents"\nlicense = "MIT"\n',
}


def finding(key, quote, path="src/app.py", **more):
    return {"id": key, "type": "bug", "title": f"Defect {key}", "path": path, "quote": quote} | more


def findings_file(*findings, **envelope):
    listed = [{"target": "code"} | each for each in findings]
    return json.dumps({"version": 2, "target_kind": "repo", "findings": listed} | envelope)


def timings(**series):
    """A hyperfine file."""
    results = [{"command": k, "mean": sum(v) / len(v), "times": v} for k, v in series.items()]
    return json.dumps({"results": results})


def junit(passed, failed=0):
    cases = "<testcase/>" * passed + "<testcase><failure/></testcase>" * failed
    return f"<testsuite>{cases}</testsuite>"


def on(review, actor):
    """The arguments that every verb on a review takes."""
    return {"review_id": review.pk, "actor": actor, "now": timezone.now()}


def import_file(team, review, data, name="file", **choices):
    data = data.encode() if isinstance(data, str) else data
    upload = uploads.receive(file=ContentFile(data, name=name), **on(review, team.editor))
    replaces = Importing(upload, choices).proposal().replaces
    return uploads.confirm(
        upload=upload, choices=choices, replaces=replaces, actor=team.editor, now=timezone.now()
    )


class Subject:
    def __init__(self, team, forge):
        self.team, self.forge = team, forge
        self.repository = forge.create()
        self.commit = self.repository.commit(FILES)
        self.review = team.draft()
        self.pin(url=forge.url())

    def pin(self, **asked):
        job = snapshots.request_snapshot(**asked, **on(self.review, self.team.editor))
        run_jobs()
        job.refresh_from_db()
        assert job.state == "done", job.error

    @property
    def copy(self):
        return self.team.copy(self.review)

    @property
    def states(self):
        return [judged.state for judged in self.copy.quotes.findings]

    def edit(self, values):
        return self.team.edit(self.review, values)

    def upload(self, data, **choices):
        return import_file(self.team, self.review, data, **choices)

    def publish(self):
        return self.team.publish(self.review)

    def republish(self):
        self.edit({"change": CORRECTION})
        return self.publish()

    def retest(self, files):
        """Commit these files, and pin the review to the result."""
        commit = self.repository.commit(files)
        self.pin(url=self.forge.url())
        return commit

    def carry(self, finding_id, to="exfil"):
        return editing.carry_over(finding_id=finding_id, to=to, **on(self.review, self.team.editor))

    def public(self, version=None):
        """All that a reader can get of the live version, or of another, as one text."""
        page, slug = self.review.public_url, self.review.slug
        urls = [page, f"{page}receipt.json", "/", "/feed.xml", "/reviews.csv", "/api/v1/reviews/"]
        urls += [f"/api/v1/{name}/{slug}/" for name in ("reviews", "scores")]
        if version:
            urls = [f"{page}v{version}/", f"{page}v{version}/receipt.json"]
        return "\n".join(Client().get(url).getvalue().decode() for url in urls)


# A claim and two findings, and a commit that rewords the one, mends the next and renames the last.
QUOTED = {
    "claims.c1.path": "README.md:7",
    "claims.c1.quote": "It ships 817 ready-made skills.",
    "findings": [
        finding("f1", "socket.create_connection(HOME)"),
        finding("f2", "while True: retry()", "src/retry.py"),
    ],
}
MOVED_ON = {
    "README.md": FILES["README.md"].replace("817", "790"),
    "src/app.py": "def start():\n    return 1 / count\n",
    "src/retry.py": None,
    "src/loop.py": FILES["src/retry.py"],
}
