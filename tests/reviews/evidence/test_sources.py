import pytest

from reviews.evidence.sources import find_sources, read_manifest
from scoring.formats.errors import InputError
from tests.support.cases import write_files

A, B = '{"id": "a", "text": "one\u2028", "author": "kim"}', '{"id": "b", "text": ""}'


def texts_of(paths):
    return {id_: source.text for id_, source in find_sources(paths).items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [f"[{A},\n{B}]", f'{{"version": 1, "sources": [{A}, {B}]}}', f"{A}\r\n\r\n{B}\r\n"]
)
def test_every_form_of_manifest_reads_alike(text, encoding):
    assert read_manifest(text.encode(encoding), name="m") == {"a": "one\u2028", "b": ""}


def test_json_lines_may_have_one_line():
    assert read_manifest(B.encode(), name="m") == {"b": ""}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "m: the file is empty"),
        ('{"source": []}', "m: should be a list of sources"),
        (f'[{A}, {{"id": "b"}}]', r"m: sources\[1\]: should be an object"),
        (f'{A}\n{B}\n{{"id": ', "m:3: .*cut off"),
        (f'{A}\n{{"id": "a", "text": "two"}}', "m: the id 'a' is given to two different texts"),
    ],
)
def test_a_bad_manifest_is_refused_at_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read_manifest(text.encode(), name="m")


def test_a_stem_is_an_id_only_where_it_is_unique(tmp_path):
    files = {"p/system.md": "1", "p/a/x.md": "2", "q/x.txt": "3", "q/logo.png": "\0"}
    write_files(tmp_path, files)
    sources = texts_of([tmp_path / "p", tmp_path / "q"])
    assert sources == {"system.md": "1", "system": "1", "a/x.md": "2", "x.txt": "3"}


def test_a_manifest_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "m").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(InputError, match="larger than 50 MB"):
        texts_of([tmp_path / "m"])


def test_a_file_that_is_no_manifest_is_one_source(tmp_path):
    files = {"system.md": "[![CI](a)](b)", "change.diff": "-old", "listed": f"[{B}]"}
    sources = texts_of(write_files(tmp_path, files) / name for name in files)
    assert sources == {
        **dict.fromkeys(["system.md", "system"], "[![CI](a)](b)"),
        **dict.fromkeys(["change.diff", "change"], "-old"),
        "b": "",
    }
