"""Text that an agent obeys, searched for four things that an editor should see.

These are patterns. They accuse nobody, and other wording can pass.
"""

from reviews.lab.engine.passages.search import MAX_CHARACTERS, Passage, passages_in
from reviews.lab.engine.passages.trees import flagged_passages

__all__ = ["MAX_CHARACTERS", "Passage", "flagged_passages", "passages_in"]
