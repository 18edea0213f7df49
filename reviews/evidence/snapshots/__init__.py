"""Pinned copies of a subject's files, taken without running anything of the subject's."""

from reviews.evidence.snapshots.about import About, describe
from reviews.evidence.snapshots.addresses import FORGES, Address, check_url, identity, permalink
from reviews.evidence.snapshots.archives import unpack
from reviews.evidence.snapshots.clones import Clone, Place, fetch_clone
from reviews.evidence.snapshots.folders import pack
from reviews.evidence.snapshots.given import take_file
from reviews.evidence.snapshots.limits import LIMITS, Limits, Progress
from reviews.evidence.snapshots.local import open_clone, open_snapshot, read_provenance
from reviews.evidence.snapshots.repositories import fetch, newest_commit, pasted_ref
from reviews.evidence.snapshots.subjects import Subject
from reviews.evidence.snapshots.writer import Snapshot
