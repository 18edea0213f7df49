import pytest
from django.core.files.base import ContentFile

from reviews.lab.engine import recipe
from reviews.lab.verbs import fixtures
from scoring.formats import InputError
from tests.reviews.evidence.snapshots.test_archives import zipped


@pytest.mark.parametrize("target", ["a", "../a"])
def test_a_link_among_fixtures_is_refused_wherever_it_leads(target):
    file = ContentFile(zipped({"a": b"1", "link": target}), name="f.zip")
    with pytest.raises(InputError, match=r"f\.zip/link: a fixture must be a plain file"):
        fixtures.stored(file)


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_protocol_and_its_packet_read_alike_however_they_were_saved(tmp_path, encoding, end):
    protocol = (recipe.SHIPPED.with_name("examples") / "satchel" / "protocol.toml").read_text(
        "utf-8"
    )
    texts = {
        "protocol.toml": protocol.replace('"packers"', '"./own"'),
        "own/packet.toml": (recipe.SHIPPED / "packers" / "packet.toml").read_text("utf-8"),
    }
    (tmp_path / "own").mkdir()
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding, newline=end)
    read, _ = recipe.load(tmp_path / "protocol.toml")
    assert [read.protocol.text, read.packet.text] == list(texts.values())


def test_a_packet_takes_in_the_program_that_it_includes_but_follows_no_link(tmp_path):
    (tmp_path / "count.py").write_text("print(1)\n")
    (tmp_path / "link.py").symlink_to(tmp_path / "count.py")
    (tmp_path / "packet.toml").write_text(
        "version = 1\nname = 'p'\ntasks = [{ task = 'Counts', run = 'true' }]\n"
        "setup = '''\n# include count.py\n# include link.py\n'''\n"
    )
    source, _ = recipe.load_packet(tmp_path)
    assert source.packet.setup == "print(1)\n# include link.py\n"
