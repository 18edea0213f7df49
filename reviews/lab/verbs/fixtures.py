"""Fixture files that people upload."""

import re
import shutil
from dataclasses import replace

from django.core.files import File

from reviews.evidence import snapshots
from reviews.lab.engine import recipe
from reviews.lab.engine.recipe import MAX_FIXTURE_BYTES, MAX_FIXTURES, Fixture
from reviews.publishing import blobs
from reviews.tool_reviews.imports.registry import check_size
from reviews.tool_reviews.verbs.uploads import file_name
from scoring.formats import InputError

_LIMITS = replace(snapshots.LIMITS, size=MAX_FIXTURE_BYTES, files=MAX_FIXTURES)


def stored(file: File[bytes]) -> tuple[Fixture, ...]:
    """Store one file, or the files in a zip or a tarball."""
    name = file_name(file)
    check_size(file.size, name=name)
    if not re.search(r"(?i)\.(zip|tgz|tar(\.\w+)?)$", name):
        return (Fixture.read({"path": name, "sha256": blobs.put(file)}, name=name),)
    with blobs.scratch() as work:
        with (work / "archive").open("wb") as copy:
            shutil.copyfileobj(file, copy)
        folder = work / "files"
        taken = snapshots.unpack(work / "archive", folder, name=name, limits=_LIMITS, unwrap=False)
        if taken.links_left_out:
            raise InputError(f"{name}/{taken.links_left_out[0]}: {recipe.PLAIN_FIXTURES}")
        is_wrapped = all(e.is_dir() and e.name in ("fixtures", "hidden") for e in folder.iterdir())
        read = recipe.read_beside if is_wrapped else recipe.read_fixtures
        try:
            fixtures, contents = read(folder)
        except InputError as error:
            raise InputError(str(error).replace(str(folder), name)) from None
    for content in contents.values():
        blobs.put(content)
    return fixtures


def require_fit(fixtures: list[Fixture]) -> None:
    size = sum(blobs.size(each.sha256) for each in fixtures)
    if len(fixtures) > MAX_FIXTURES or size > MAX_FIXTURE_BYTES:
        raise InputError(recipe.TOO_MANY_FIXTURES)
