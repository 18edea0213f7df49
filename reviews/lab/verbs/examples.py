"""Example reviews that are ready for a first run: a made-up tool, its claims and a protocol."""

from datetime import datetime
from importlib.resources import files
from pathlib import Path

from reviews.evidence.snapshots import open_snapshot
from reviews.lab.engine.recipe import Source
from reviews.models import LabProtocol, Review
from reviews.tool_reviews.verbs import editing, snapshots
from scoring.formats import jsontext

FOLDER = Path(str(files("reviews.lab") / "examples"))


def add_examples(now: datetime) -> int:
    return sum(_add(review.parent, now) for review in sorted(FOLDER.glob("*/review.json")))


def _add(folder: Path, now: datetime) -> int:
    content = jsontext.loads((folder / "review.json").read_text(encoding="utf-8"))
    if Review.objects.filter(slug=content["slug"]).exists():
        return 0
    review = editing.add_review(content | {"example": True}, actor=None, now=now)
    with open_snapshot(folder / "tool") as snapshot:
        snapshots.pin_from_this_machine(slug=review.slug, snapshot=snapshot, now=now)
    source = Source(text=(folder / "protocol.toml").read_text(encoding="utf-8"))
    LabProtocol.objects.create(review=review, text=source.text, packet=source.protocol.packet)
    return 1
