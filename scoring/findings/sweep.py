"""One pass over a tree for any number of quotes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, islice

from ahocorasick_rs import BytesAhoCorasick, Implementation

from scoring.findings.matching import CURRENT, Matching
from scoring.findings.normalise import fold, squeeze
from scoring.findings.searchable import Searchable, Span
from scoring.findings.tree import Tree

SKIPPED_FOLDERS = frozenset({".git", "node_modules", ".venv", "__pycache__"})
MAX_PER_FILE = 10

# The automaton knows each quote by this many bytes, which keeps it small whatever is quoted.
ANCHOR_BYTES = 32
BATCH_BYTES = 1 << 20
# A batch is scanned in parts, lest a very common quote fill memory with matches.
CHUNK_BYTES = 1 << 19

_Named = tuple[str, Searchable]


@dataclass(frozen=True)
class Occurrence:
    path: str
    span: Span


@dataclass(frozen=True)
class Sweep:
    """Each quote's occurrences in order of path and offset, and the text files searched."""

    occurrences: Mapping[str, tuple[Occurrence, ...]]
    files: tuple[str, ...]


def sweep(
    tree: Tree,
    quotes: Iterable[str],
    *,
    exclude: Collection[str] = (),
    matching: Matching = CURRENT,
) -> Sweep:
    """Find quotes in every file that holds them: the first `MAX_PER_FILE` times in each."""
    found: dict[str, list[Occurrence]] = {quote: [] for quote in quotes}
    files = []
    searchables = (
        (path, Searchable(text, matching)) for path, text in texts(tree, exclude=exclude)
    )
    for path, searchable, candidates in _Sieve(found, matching).sift(searchables):
        files.append(path)
        for quote in candidates:
            spans = islice(searchable.find(quote), MAX_PER_FILE)
            found[quote].extend(Occurrence(path, span) for span in spans)
    return Sweep({quote: tuple(places) for quote, places in found.items()}, tuple(files))


def own_paths(tree: Tree) -> list[str]:
    """The paths of a tree, less installed packages and caches."""
    return [path for path in tree.paths() if SKIPPED_FOLDERS.isdisjoint(path.split("/"))]


def texts(tree: Tree, *, exclude: Collection[str] = ()) -> Iterator[tuple[str, str]]:
    """The path and text of each of a tree's own text files, one at a time."""
    for path in own_paths(tree):
        if path not in exclude and (text := tree.text(path)) is not None:
            yield path, text


class _Sieve:
    """Tells which quotes a text may hold. It never misses one that is there."""

    def __init__(self, quotes: Iterable[str], matching: Matching) -> None:
        by_anchor: defaultdict[bytes, list[str]] = defaultdict(list)
        for quote in quotes:
            if needle := squeeze(fold(quote, matching)):
                # Lines of code begin and end alike more often than they agree in the middle.
                start = max(len(needle) - ANCHOR_BYTES, 0) // 2
                by_anchor[needle[start : start + ANCHOR_BYTES]].append(quote)
        self._quotes = list(by_anchor.values())
        self._automaton = BytesAhoCorasick(by_anchor, implementation=Implementation.DFA)

    def sift(self, searchables: Iterable[_Named]) -> Iterator[tuple[str, Searchable, set[str]]]:
        """Each text in turn, with its candidates."""
        # The automaton releases the GIL, so it scans one batch while the next is being read.
        with ThreadPoolExecutor(max_workers=1) as scanner:
            previous = None
            for batch in _batches(searchables):
                current = scanner.submit(self._scan, batch)
                if previous:
                    yield from previous.result()
                previous = current
            if previous:
                yield from previous.result()

    def _scan(self, batch: list[_Named]) -> list[tuple[str, Searchable, set[str]]]:
        parts = [searchable.squeezed_utf8 for _, searchable in batch]
        data = b"".join(parts)
        ends = list(accumulate(map(len, parts)))
        hits: set[tuple[int, int]] = set()
        for offset in range(0, len(data), CHUNK_BYTES):
            chunk = data[offset : offset + CHUNK_BYTES + ANCHOR_BYTES]
            matches = self._automaton.find_matches_as_indexes(chunk, overlapping=True)
            hits.update((bisect_right(ends, offset + at), anchor) for anchor, at, _ in matches)
        sifted = [(path, searchable, set[str]()) for path, searchable in batch]
        for index, anchor in hits:
            sifted[index][2].update(self._quotes[anchor])
        return sifted


def _batches(searchables: Iterable[_Named]) -> Iterator[list[_Named]]:
    batch = []
    size = 0
    for path, searchable in searchables:
        batch.append((path, searchable))
        size += len(searchable.text)
        if size >= BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    yield batch
