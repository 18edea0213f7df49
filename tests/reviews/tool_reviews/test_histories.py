"""Reviews taken through random histories, beside a plain record of what is true of them."""

import hashlib
import random
from itertools import count

import pytest

from reviews.publishing.errors import Refused
from reviews.publishing.verbs import retraction
from reviews.tool_reviews.content import origins
from tests.support.subject import finding, findings_file, junit, timings
from tests.support.team import step

pytestmark = pytest.mark.slow

SEEDS = 5
STEPS = 45
BUGS = ["connect(HOME_SERVER)", "return total / count", "while True: retry()"]


class History:
    """Every token and every measured value is new, so the record can tell where each came from."""

    def __init__(self, subject, seed):
        self.subject, self.chance, self.numbers = subject, random.Random(seed), count(101)
        self.tokens, self.bugs, self.padding = [], list(BUGS), 0
        self.files, self.taken, self.carried, self.is_redacted = [], {}, set(), False
        subject.edit(dict.fromkeys(("runs", "docs", "claim_checks")))
        self.rotate_the_token()
        self.reimport_the_findings()
        subject.edit({"findings.f9": finding("f9", f'key = "{self.tokens[0]}"', title="A key")})

    def commit(self):
        lines = [f"setting_{n} = {n}" for n in range(self.padding)]
        lines += [*self.bugs[:1], f'key = "{self.tokens[-1]}"', *self.bugs[1:]]
        files = {"src/app.py": "\n".join(lines) + "\n", "BUILD": str(next(self.numbers))}
        self.pinned = self.subject.retest(files)

    def rotate_the_token(self):
        self.tokens.append(f"tk{self.chance.getrandbits(64):x}Q{next(self.numbers)}")
        self.commit()

    def move_the_lines(self):
        self.padding = self.chance.randrange(6)
        self.commit()

    def mend_a_bug(self):
        if self.bugs[1:]:
            self.bugs.remove(self.chance.choice(self.bugs))
        self.commit()

    def redact(self):
        self.is_redacted = True
        self.subject.edit({"findings.f9.redacted": True})

    def reimport_the_findings(self):
        title = f"Defect {self.chance.randrange(2)}"
        found = [finding(str(n), bug, title=title) for n, bug in enumerate(self.bugs)]
        self.subject.upload(findings_file(*found))

    def any_finding(self):
        return self.chance.choice(self.subject.copy.draft.findings)

    def retitle(self):
        self.subject.edit(
            {f"findings.{self.any_finding().id}.title": f"Defect {next(self.numbers)}"}
        )

    def dismiss_or_restore(self):
        row = self.any_finding()
        can_stand = row.dismissed and (row.quote in self.bugs or self.tokens[-1] in row.quote)
        self.subject.edit({f"findings.{row.id}.dismissed": None if can_stand else "No."})

    def carry(self):
        row, to = self.any_finding(), self.chance.choice(["docs", "exfil"])
        try:
            self.subject.carry(row.id, to)
            self.carried.add((row.id, to))
        except Refused:
            assert row.dismissed

    def note(self, value, data=None):
        self.taken[str(value)] = (data and hashlib.sha256(data.encode()).hexdigest(), self.pinned)
        return value

    def import_a_new_file(self):
        n = next(self.numbers)
        if self.chance.randrange(2):
            data, uses = timings(tool=[n], rival=[1]), ["performance", "runs"]
            self.note(n, data)
        else:
            data, uses = junit(n, 1000 - n), ["check", "packet"]
            self.note(f"{n} of 1000 tests passed", data)
            self.note(f"{n / 10:g}", data)
        self.files.append((data, uses))
        self.drop(data, uses)

    def import_an_old_file(self):
        if self.files:
            self.drop(*self.chance.choice(self.files))

    def drop(self, data, uses):
        self.subject.upload(data, use=self.chance.choice(uses), claim="c1")

    def type_a_measurement(self):
        """As the desk's forms do, this sends the old rows back without their origins."""
        n, content = self.note(next(self.numbers)), origins.bare(self.subject.copy.content)
        safety = content.get("safety", {}).get("findings", [])
        typed = [
            {"runs": [*content.get("runs", []), {"passed": True, "value": n}]},
            {"performance.subject": n, "performance.baseline": 1},
            {
                "checks.c1": [
                    *content.get("claim_checks", []),
                    {"outcome": "hit", "observed": str(n)},
                ]
            },
            {"safety.findings": [*safety, {"kind": "other", "note": str(n)}]},
        ]
        self.subject.edit(self.chance.choice(typed))

    def publish(self):
        subject = self.subject
        subject.edit({"verdict": "UNPROVEN"})
        review = subject.republish() if subject.review.live else subject.publish()
        published = review.live.approval.revision.data
        self.check_charges(published)
        self.check_origins(published["results"])
        if self.is_redacted:
            assert review.live.number not in subject.copy.exposed
            if exposed := subject.copy.exposed:
                asked = step(review, subject.team.approver)
                retraction.withhold(versions=exposed, reason="A token.", **asked)
            public = "".join(subject.public(number) for number in range(review.live.number + 1))
            assert [token for token in self.tokens if token in public] == []

    def check_charges(self, published):
        shown = {row["id"]: row["title"] for row in published.get("audit", {}).get("findings", [])}
        results = published["results"]
        safety = results.get("safety", {}).get("findings", [])
        charged = {
            "docs": results.get("docs", {}).get("wrong_instructions", []),
            "exfil": [row["note"] for row in safety if row["kind"] == "exfil"],
        }
        for section, notes in charged.items():
            due = [shown[key] for key, to in self.carried if to == section and key in shown]
            assert sorted(notes) == sorted(due)

    def check_origins(self, results):
        timed = results.get("performance", {})
        packet = timed.get("packet_from", {})
        safety = results.get("safety", {}).get("findings", [])
        for value, origin in [
            *((row["value"], row) for row in results.get("runs", [])),
            *((row["observed"], row) for row in results.get("claim_checks", [])),
            *((row["note"], row) for row in safety if row["kind"] == "other"),
            (timed.get("subject"), timed),
            (timed.get("packet_score"), packet if "origin" in packet else timed | packet),
        ]:
            if value is not None:
                key = value if isinstance(value, str) else f"{float(value):g}"
                said = origin.get("source"), origin.get("commit", self.pinned)
                assert said == self.taken[key], key


ACTS = [
    *(History.rotate_the_token, History.move_the_lines, History.mend_a_bug, History.redact),
    *(History.reimport_the_findings, History.retitle, History.dismiss_or_restore),
    *[History.carry, History.import_a_new_file, History.import_an_old_file] * 2,
    *[History.type_a_measurement, History.publish] * 3,
]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_nothing_public_is_secret_dismissed_or_wrongly_credited(subject, seed):
    history = History(subject, seed)
    for act in [*history.chance.choices(ACTS, k=STEPS), History.redact, History.publish]:
        print(act.__name__)
        act(history)
