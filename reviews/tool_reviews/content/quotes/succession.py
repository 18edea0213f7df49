"""What takes the place of redacted lines at a new commit, and so must stay hidden too."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from reviews.tool_reviews.content import Json
from reviews.tool_reviews.content.draft import Draft
from reviews.tool_reviews.content.quotes.redaction import Redaction, shape, unsigned
from reviews.tool_reviews.content.records import DraftFinding, Hidden
from scoring.findings.locators import Locator, locate
from scoring.findings.searchable import split_lines
from scoring.findings.sweep import sweep, texts
from scoring.findings.tree import Tree
from scoring.findings.verify import MAX_QUOTE_LENGTH

# A longer line is generated, and too slow to look for secrets in.
_LONGEST_LINE = 2_000


def successors(
    draft: Draft, lost: Collection[str], old: Tree, new: Tree, renames: Mapping[str, str]
) -> dict[str, list[Json]]:
    """Work out the draft's `hides` at a new snapshot. A `lost` finding gets one too."""
    commits = _Commits(old, new, renames)
    followed = [f for f in draft.findings if f.redacted or f.id in lost or f.id in draft.hides]
    hiding = {f.id: Redaction([_redacted(f)], draft.hides) for f in followed}
    needles = {f.id: [unsigned(f.quote), *hiding[f.id].secrets] for f in followed if f.redacted}
    occurrences = sweep(old, chain(*needles.values())).occurrences
    found = {}
    for finding in followed:
        earlier = [Hidden(quote=h.quote) for h in draft.hides.get(finding.id, ()) if h.quote]
        by_text = Redaction([_redacted(finding, path="")], {finding.id: earlier})
        names = {hit.path for needle in needles.get(finding.id, ()) for hit in occurrences[needle]}
        names |= {path for name in hiding[finding.id].files if (path := locate(name, old)[1])}
        later: list[Hidden] = []
        for name in sorted(names):
            later += commits.follow(name, hiding[finding.id], by_text, finding.redacted)
        quotes = {each.quote for each in later}
        hidden = dict.fromkeys([*later, *(each for each in earlier if each.quote not in quotes)])
        found[finding.id] = [{"path": each.path, "quote": each.quote} for each in hidden]
    return {key: hidden for key, hidden in found.items() if hidden}


def _redacted(finding: DraftFinding, **changes: str) -> DraftFinding:
    return finding.model_copy(update={"redacted": True, **changes})


class _Commits:
    def __init__(self, old: Tree, new: Tree, renames: Mapping[str, str]) -> None:
        self.old = old
        self.new = new
        self.renames = renames
        self._aligned = cache(self._align)

    def follow(
        self, name: str, hiding: Redaction, by_text: Redaction, anywhere: bool
    ) -> Iterator[Hidden]:
        """Where one file's hidden lines are now, unless their text alone still hides them."""
        new_name, before, after, fates = self._aligned(name)
        lines = sorted(n - 1 for n in hiding.hidden_lines(name, "\n".join(before)))
        still = by_text.hidden_lines(new_name, "\n".join(after))
        lines = [line for line in lines if line < len(before)]
        shown = set(before) - {before[line] for line in lines}
        for line in lines:
            is_same, now = fates[line]
            if is_same:
                if now.stop not in still:
                    yield _hidden(new_name, now, "")
                continue
            new = [n for n in now if after[n] not in shown]
            if like := process.extractOne(before[line], [after[n] for n in new]):
                yield _hidden(new_name, range(new[0], new[-1] + 1), like[0])
            if anywhere:
                yield from self._added.get(shape(before[line]), ())

    def _align(self, name: str) -> tuple[str, list[str], list[str], list[tuple[bool, range]]]:
        """A file's new name, its lines before and after, and what became of each old line."""
        before = split_lines(self.old.text(name) or "")
        new_name = self.new.resolve(self.renames.get(name, name)) or self._most_like(before)
        after = split_lines(self.new.text(new_name) or "") if new_name else []
        fates: list[tuple[bool, range]] = []
        at = 0
        for same in Levenshtein.opcodes(before, after).as_matching_blocks():
            fates += [(False, range(at, same.b))] * (same.a - len(fates))
            fates += [(True, range(n, n + 1)) for n in range(same.b, same.b + same.size)]
            at = same.b + same.size
        return new_name, before, after, fates

    def _most_like(self, lines: list[str]) -> str:
        """Find the added file that shares most of these lines, for a rename that git missed."""
        known = set(self.old.paths())
        own = {line for line in lines if line.strip()}
        added = (path for path in self.new.paths() if path not in known)
        shared = {path: len(own & set(split_lines(self.new.text(path) or ""))) for path in added}
        best = max(shared, key=shared.__getitem__, default="")
        return best if best and 3 * shared[best] >= len(own) else ""

    @cached_property
    def _added(self) -> Mapping[str, list[Hidden]]:
        """New lines that hold something like a secret, by their shape: it may have moved too."""
        old_names = {new: old for old, new in self.renames.items()}
        found = defaultdict(list)
        for path, text in texts(self.new):
            if (before := self.old.text(old_names.get(path, path)) or "") == text:
                continue
            known = set(split_lines(before))
            for index, line in enumerate(split_lines(text)):
                if line not in known and len(line) <= _LONGEST_LINE and (rest := shape(line)):
                    found[rest].append(_hidden(path, range(index, index + 1), line))
        return found


def _hidden(name: str, lines: range, text: str) -> Hidden:
    place = Locator(name, (lines.start + 1, lines.stop))
    return Hidden(path=str(place), quote=text.strip()[:MAX_QUOTE_LENGTH])
