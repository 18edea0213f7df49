"""Keeping the parts of a review consistent with one another through an edit."""

from reviews.tool_reviews.content import ReviewContent, carrying, draft, paths, reliances


def tidied(before: ReviewContent, after: ReviewContent) -> ReviewContent:
    """New content as it is to be stored. Raises `InputError` if it is invalid."""
    after = draft.tidy(after)
    after = reliances.without_orphaned_checks(before, after)
    after = carrying.sync_charges(before, after)
    after = _without_orphaned_hides(after)
    return paths.retiring(before, after)


def _without_orphaned_hides(content: ReviewContent) -> ReviewContent:
    ids = {finding["id"] for finding in content.get("findings", [])}
    hides = {key: places for key, places in content.get("hides", {}).items() if key in ids}
    return paths.put(content, "hides", hides or None)
