"""One folder of a repository as the subject."""

import pytest

from reviews.evidence.snapshots import fetch, open_snapshot
from scoring.formats import InputError


def test_a_pasted_folder_has_its_own_files_diff_and_renames(forge, tmp_path):
    repository = forge.create()
    text = "a line\n" * 20
    base = repository.commit({"a/old.txt": text, "ab/other.txt": "1", "README.md": "# Top"})
    repository.git("switch", "--create", "next/one")
    head = repository.commit({"a/old.txt": None, "a/new.txt": text, "ab/other.txt": "2"})

    def taken(page, **more):
        into = tmp_path / str(len(forge.requests))
        return fetch(f"{forge.url()}/{page}", into, hosts=[forge.host], **more)

    part = taken("tree/next/one/a", base="main", since=base)
    assert (part.subfolder, [path.name for path in part.folder.iterdir()]) == ("a", ["new.txt"])
    assert part.renames == {"old.txt": "new.txt"} and "other.txt" not in part.diff
    assert taken(f"tree/{head[:9]}/a").content_hash == part.content_hash
    assert taken("tree/main/a", ref=head).content_hash == part.content_hash
    for page in ("tree/next/one", "blob/main/a/old.txt", "src/branch/main/a/old.txt"):
        assert taken(page).subfolder is None
    with pytest.raises(InputError, match="is of the folder 'a', and not of 'ab'"):
        taken("tree/main/a", folder="ab")


@pytest.mark.parametrize("folder", ["gone", "a/file", "link", "../a", "/a", "a\n/b", "x" * 300])
def test_a_folder_is_a_real_one_inside_the_tree(tmp_path, folder):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/file").write_text("text")
    (tmp_path / "link").symlink_to("a")
    with (
        pytest.raises(InputError, match=r"has no folder|not the path of a folder"),
        open_snapshot(tmp_path, folder=folder),
    ):
        pass
