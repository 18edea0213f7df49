"""Reviews to compare, and round-ups of them."""

from django.utils import timezone

from reviews.publishing.content.outline import Change
from reviews.roundups import verbs
from reviews.roundups.verbs import WorkingRoundup
from tests.support.team import CORRECTION

UNSAFE = {
    "v2": {"safe": {"verdict": "no", "why": "It uploads."}},
    "safety": {"findings": [{"kind": "exfil", "note": "It uploads your history."}]},
}
PICK = {"review": "a", "kind": "pick", "label": "Best for most", "why": "It did every task."}


def packet(**done):
    tasks = [{"task": task, "points": 1, "done": ok} for task, ok in done.items()]
    return {"performance": {"packet": tasks}}


def draft(team, **content):
    content = {"question": "Which packer?", "reviews": ["a", "b"], "calls": [PICK]} | content
    return verbs.create_roundup(content=content, actor=team.editor, now=timezone.now())


def edit(team, roundup, values):
    copy = WorkingRoundup.get(roundup.pk)
    changes = [Change(path, copy.outline.get(copy.content, path), v) for path, v in values.items()]
    return verbs.edit_roundup(
        roundup_id=roundup.pk, changes=changes, actor=team.editor, now=timezone.now()
    )


def correct(team, review, values):
    team.edit(review, values | {"change": CORRECTION})
    team.vouch(review)
    return team.publish(review)
