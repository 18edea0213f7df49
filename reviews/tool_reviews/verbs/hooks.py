"""Where a feature that reviews cannot import takes part in their steps."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from reviews.evidence.snapshots import Snapshot
from reviews.models import Document, Review, User
from reviews.tool_reviews.content.quotes.drift import Drift
from scoring.scorecard.locks import Notice

if TYPE_CHECKING:
    from reviews.tool_reviews.verbs.working_copy import WorkingReview

BLOCKERS: list[Callable[["WorkingReview"], Iterable[Notice]]] = []
RETESTED: list[Callable[["WorkingReview", User | None, datetime], None]] = []
"""Called under the review's lock, once it has moved to other files."""
WATCHED: list[Callable[[Document, Snapshot], list[Drift]]] = []
"""Given the files of a new commit, each says what else is known to have changed."""
EXAMPLES: list[Callable[[datetime], int]] = []
"""Each adds its example reviews if they are missing, and returns how many."""
CHECKED: list[Callable[[Review], Iterable[str]]] = []
"""Each gives the ids of the claims for which it holds a check of its own."""
CLAIMS_REMOVED: list[Callable[[Review, Collection[str], User | None, datetime], None]] = []
"""Called under the review's lock, with the ids of the claims that an edit has removed."""
