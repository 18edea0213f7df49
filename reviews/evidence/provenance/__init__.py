"""Facts from a git history, and never a verdict. Authors are counted and not named."""

from reviews.evidence.provenance.authors import Commit
from reviews.evidence.provenance.facts import summarise
