"""A git folder for a commit, with enough of its past for build tools to work out its version."""

import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reviews.evidence.snapshots.git import Git, GitError
from reviews.evidence.snapshots.remotes import Remote, Target
from scoring.formats import InputError

# The history is deepened until it reaches a tag.
DEPTHS = (50, 500, 5000)
MAIN = "refs/heads/main"


def write_history(
    remote: Remote,
    target: Target,
    into: Path,
    *,
    branch: str = MAIN,
    only_tags: Collection[str] | None = None,
) -> None:
    """Write a git folder with no configuration or hooks, for a commit that is downloaded.

    Tags that are not among `only_tags` are left out, so one that was added later changes nothing.
    """
    git = remote.git
    tags: list[str] = []
    for depth in DEPTHS:
        with suppress(GitError):  # Some servers hand out only what a ref names.
            remote.deepen(target, depth)
        tags = _tags(git, target.commit, only_tags)
        if tags or not (remote.tags if only_tags is None else only_tags):
            break
    git.meter.begin("Writing the history")
    (packs := into / "objects" / "pack").mkdir(parents=True)
    refs = [f"{target.commit} {branch}", *tags]
    wanted = "".join(f"{line.split()[0]}\n" for line in refs).encode()
    with git.output("pack-objects", "--revs", "--quiet", str(packs / "pack"), feed=wanted):
        (into / "HEAD").write_text(f"ref: {branch}\n")
        (into / "packed-refs").write_text("".join(f"{line}\n" for line in refs), encoding="utf-8")
    with suppress(FileNotFoundError):
        shutil.copyfile(git.home / "repository" / "shallow", into / "shallow")
    # What could be stored but not unpacked again is no use.
    if sum(pack.stat().st_size for pack in packs.iterdir()) > git.meter.limits.size:
        raise InputError("its recent history is larger than the limit for its files")


def tags_in(history: Path) -> tuple[str, ...]:
    """The names of the tags in a folder that `write_history` wrote."""
    refs = (history / "packed-refs").read_text(encoding="utf-8")
    return tuple(re.findall(r" refs/tags/(.+)", refs))


def _tags(git: Git, commit: str, only: Collection[str] | None) -> list[str]:
    """The tags on a commit and its ancestors, as lines of `packed-refs`."""
    listing = "--format=%(objectname) %(refname)"
    lines = git.run("for-each-ref", f"--merged={commit}", listing, "refs/tags").splitlines()
    return [line for line in lines if only is None or line.partition(" refs/tags/")[2] in only]
