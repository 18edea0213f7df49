"""Keeping what a trial has paid for, so that one which was interrupted goes on."""

import threading
from collections.abc import Sequence
from typing import Any

from django.db import connection

from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.trials.recordings import Recording, Store, Turn
from reviews.models import LabRun, TrialNote
from reviews.publishing import blobs
from scoring.formats import jsontext

# All that an attempt rests on, besides the tool's files.
_GROUNDWORK = ("packet", "setup", "install", "clean", "servers", "mcp", "trial")


class SiteStore(Store):
    """Its notes outlast a run, and serve any later one of the same trial until that finishes."""

    def __init__(self, run: LabRun) -> None:
        super().__init__()
        self._key = key_of(run)
        self._review_id = run.review_id or 0
        self._notes = notes_of(run)
        self._thread = threading.current_thread()

    def keep(self, recording: Recording) -> str:
        return blobs.put(recording.as_bytes())

    def earlier(self, name: str) -> tuple[Sequence[Turn], dict[str, Any] | None]:
        notes = list(self._notes.filter(attempt=name))
        ended = next((note.data for note in notes if note.has_ended), None)
        return [Turn.model_validate(note.data) for note in notes if not note.has_ended], ended

    def note_turn(self, name: str, turn: Turn) -> None:
        self._note(name, turn.data(), has_ended=False)
        if threading.current_thread() is not self._thread:
            connection.close()

    def note_end(self, name: str, ended: dict[str, Any]) -> None:
        self._note(name, ended, has_ended=True)
        self._notes.filter(attempt=name, has_ended=False).delete()

    def _note(self, name: str, data: dict[str, Any], *, has_ended: bool) -> None:
        TrialNote.objects.create(
            review_id=self._review_id, trial=self._key, attempt=name, data=data, has_ended=has_ended
        )


def key_of(run: LabRun) -> str:
    recipe = Recipe.model_validate(run.recipe)
    protocol = recipe.protocol.protocol.data()
    shared = [each and each.sha256 for each in (recipe.packet, recipe.task_set)]
    fixtures = [each.data() for each in recipe.protocol.fixtures]
    groundwork = [protocol.get(key) for key in _GROUNDWORK]
    return jsontext.fingerprint([run.purpose, run.snapshot, groundwork, shared, fixtures])


def notes_of(run: LabRun) -> Any:
    return TrialNote.objects.filter(review=run.review_id or 0, trial=key_of(run))


def forget_if_finished(run: LabRun) -> None:
    """Once a trial is in a report, the next run of it starts afresh."""
    if "trial" in (run.report or {}):
        notes_of(run).delete()
