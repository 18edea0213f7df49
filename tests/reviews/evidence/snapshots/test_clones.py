import subprocess

import pytest

from reviews.evidence.snapshots import fetch_clone, open_clone
from tests.support.git import ISOLATED, Repository


def in_history(clone, *args):
    (clone.history / "refs").mkdir(exist_ok=True)
    command = ["git", f"--git-dir={clone.history}", *args]
    return subprocess.check_output(command, env=ISOLATED, text=True).strip()


def add_submodule(parent, path, url, commit):
    with (parent.path / ".gitmodules").open("a") as listed:
        listed.write(f'[submodule "{path}"]\n\tpath = {path}\n\turl = {url}\n')
    parent.git("add", ".gitmodules")
    parent.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    parent.git("commit", "-m", "Add a submodule")


def test_the_history_reaches_back_to_a_tag_and_holds_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr("reviews.evidence.snapshots.histories.DEPTHS", (2, 4, 99))
    repository = Repository(tmp_path / "tool")
    for number in range(5):
        tip = repository.commit({"n": str(number)})
        if number == 2:
            repository.git("tag", "-a", "v1.0", "-m", "One")
    repository.git("switch", "-c", "unreleased")
    aside = repository.commit({"secret": "x"})
    repository.git("tag", "v9")
    repository.git("switch", "main")
    repository.git("branch", "-m", "trunk")
    repository.git("remote", "add", "origin", "https://ada:hunter2@example.org/tool")
    with open_clone(repository.path) as clone:
        assert in_history(clone, "describe") == f"v1.0-2-g{tip[:7]}"
        assert in_history(clone, "rev-list", "--count", "--all") == "4"
        assert aside not in in_history(clone, "cat-file", "--batch-all-objects", "--batch-check")
        assert in_history(clone, "branch", "--show-current") == "trunk"
        assert not (clone.history / "config").exists()
        assert (clone.place["ref"], clone.place["on_default_branch"]) == ("", True)
    with open_clone(repository.path, ref="v1.0") as clone:
        assert (clone.place["ref"], clone.place["on_default_branch"]) == ("refs/tags/v1.0", False)


def test_submodules_come_at_their_pinned_commits_from_allowed_hosts(forge, tmp_path):
    library, parent = forge.create("acme/library"), forge.create()
    pinned = library.commit({"data.txt": "pinned"})
    library.commit({"data.txt": "newer"})
    parent.commit({"README.md": "A tool"})
    add_submodule(parent, "vendor/near", "../library", pinned)
    add_submodule(parent, "whole", forge.url("acme/library"), pinned)
    add_submodule(parent, "far", "https://elsewhere.invalid/acme/library", pinned)
    add_submodule(parent, "local", library.path, pinned)
    (into := tmp_path / "clone").mkdir()
    clone = fetch_clone(forge.url(), into, hosts=[forge.host])
    found = {p.parent.name: p.read_text() for p in clone.folder.rglob("data.txt")}
    assert found == {"near": "pinned", "whole": "pinned"}


@pytest.mark.parametrize("initialised", [True, False])
def test_a_local_clone_gives_only_its_own_copy_of_a_submodule(tmp_path, initialised):
    parent = Repository(tmp_path / "tool")
    parent.commit({"README.md": "A tool"})
    library = Repository(parent.path / "library" if initialised else tmp_path / "library")
    add_submodule(parent, "library", "../library", library.commit({"data.txt": "pinned"}))
    with open_clone(parent.path) as clone:
        assert (clone.folder / "library" / "data.txt").exists() == initialised
