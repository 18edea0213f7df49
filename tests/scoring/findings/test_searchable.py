import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.findings.normalise import fold, normalise
from scoring.findings.searchable import Span, find_all, split_lines
from tests.scoring.findings.builders import units


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("„low‟ ‚and’ “curly”", '"low" \'and\' "curly"'),
        ("1–2 − 3…", "1-2 - 3..."),
        ("eﬃcient ﬂow", "efficient flow"),
        ("\ufeffzero\u200bwidth soft\xadhyphen", "zerowidth softhyphen"),
        (" a\xa0\r\n\t\u2003b\u3000", "a b"),
        ("完全\n  オフライン で 動く API です", "完全オフラインで動く API です"),
        ("한국어\n문장", "한국어 문장"),
        ("10² **bold**", "10² **bold**"),
    ],
)
def test_normalise(text, expected):
    assert normalise(text) == expected


@given(
    st.text(st.sampled_from("ae< \u0301\u0323\u0338\u212b\u1112\u1161\u11ab\u09c7\u09beか\u3099"))
)
def test_the_shortcut_for_composed_text_agrees_with_nfc(text):
    assert fold(text) == unicodedata.normalize("NFC", text)


def test_only_cr_and_lf_end_a_line():
    assert split_lines("a\r\nb\rc\fd\u2028e\n\nf\n") == ["a", "b", "c\fd\u2028e", "", "f"]
    assert split_lines("") == []


def test_a_span_is_in_the_texts_own_offsets_and_words():
    text = "Wait…\r\nit’s eﬃ\xadcient,\r\n  cafe\u0301!"
    assert find_all(text, "it's efficient, café") == [Span(7, len(text) - 1, 2, 3, text[7:-1])]


def test_overlapping_occurrences_are_all_found():
    assert [(s.start, s.first_line) for s in find_all("a a\na a", "a a")] == [
        (0, 1),
        (2, 1),
        (4, 2),
    ]


@pytest.mark.parametrize("quote", ["", " \u200b", "now here", "itis"])
def test_spacing_must_agree_and_a_blank_quote_is_nowhere(quote):
    assert find_all("it is nowhere", quote) == []


@given(units, units)
def test_a_quote_is_found_exactly_when_the_normal_forms_say_so(text, quote):
    text, quote = "".join(text), "".join(quote[:3])
    wanted = normalise(quote)
    spans = find_all(text, quote)
    assert bool(spans) == bool(wanted and wanted in normalise(text))
    assert all(wanted in normalise(text[span.start : span.end]) for span in spans)
