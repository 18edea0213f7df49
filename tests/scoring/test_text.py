import pytest

from scoring.formats import InputError
from scoring.formats.text import decoded


@pytest.mark.parametrize(
    ("claim", "codec", "named"),
    [
        ("Fast", "ascii", "ASCII"),
        ("Café", "utf-8", "UTF-8"),
        ("Café", "utf-8-sig", "UTF-8"),
        ("Café", "utf-16", "UTF-16"),
        ("Café", "utf-16-le", "UTF-16-LE"),
        ("Café", "utf-32", "UTF-32"),
        ("Café", "cp1252", "Windows-1252"),
        ("naïve", "cp1252", "Windows-1252"),
        ("à la carte, déjà prêt après un été", "cp1252", "Windows-1252"),
        ("\x1b[31mfailed\x1b[0m", "ascii", "ASCII"),
        ("Działa bez połączenia z siecią", "cp1250", "Windows-1250"),
        ("Работает без сети", "cp1251", "Windows-1251"),
        ("它完全离线运行，不需要任何账户", "gbk", "GB18030"),
        ("オフラインで動作します", "cp932", "CP932"),
    ],
)
def test_a_file_is_read_as_it_was_saved(claim, codec, named):
    text = f"claim,outcome\r\n{claim},hit\r\n"
    assert decoded(text.encode(codec), name="f") == (text, named)


@pytest.mark.parametrize(
    "claim", ["It doesn’t phone home – ever", "10 µs a call", "Costs 5 €", "2× as fast", "Läuft"]
)
def test_windows_1252_with_little_to_go_by(claim):
    text = f"claim,outcome\r\n{claim},hit\r\n"
    assert decoded(text.encode("cp1252"), name="f").text == text


def test_the_whole_file_counts():
    text = "plain words\n" * 30_000 + "Café"
    for codec in ("utf-8", "cp1252"):
        assert decoded(text.encode(codec), name="f").text == text


def test_binary_data_is_refused():
    with pytest.raises(InputError, match="f: this is not a text file"):
        decoded(bytes(range(256)), name="f")


def test_a_file_that_ends_inside_a_character_is_refused():
    with pytest.raises(InputError, match=r"f: byte 10 is not valid UTF-8; .*cut off"):
        decoded("déjà café".encode()[:-1], name="f")
