"""Applying a person's changes to content that others may have changed since it was read."""

from collections.abc import Callable, Sequence

from reviews.publishing.content.outline import C, Change, Outline
from reviews.publishing.errors import Clash, Conflict


def apply_changes(
    content: C,
    changes: Sequence[Change],
    outline: Outline,
    *,
    put: Callable[[C, Change], C],
    tidy: Callable[[C], C],
) -> C:
    """Return the content with all of the changes, or raise `Clash` and apply none.

    `put` makes one change, and `tidy` gives content as it would be stored.
    """
    conflicts = []
    for change in changes:
        path = change.path
        current = outline.get(content, path)
        if current == change.value:
            continue
        if outline.typed(path, current) == outline.typed(path, change.was):
            content = put(content, change)
            continue
        # The field has moved on. That is no clash if it holds this very edit, or has room for it.
        yours = outline.get(tidy(put(content, change)), path)
        if outline.typed(path, yours) == outline.typed(path, current):
            continue
        both = outline.merged(path, change.was, current, yours)
        if both is None:
            conflicts.append(Conflict(path, current, change.value))
        else:
            content = put(content, Change(path, current, both))
    if conflicts:
        raise Clash(conflicts, outline)
    return content
