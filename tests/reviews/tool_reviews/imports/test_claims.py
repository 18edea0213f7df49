import pytest

from reviews.tool_reviews.imports.registry import read_dropped
from scoring.formats.errors import InputError
from tests.reviews.tool_reviews.imports.reading import read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'claim,quote,outcome\n"Fast, très","a\nb",hit\nSmall,,',
        '```csv\nclaim|quote|outcome\nFast, très|"a\nb"|hit\nSmall||\n```\n',
        'sep=;\r\nClaim\r\nOUTCOME; Claim ;Quote;\r\nHit;Fast, très;"a\r\nb";\r\n;Small;;\r\n',
        '[Draft] "claims\r\r\tclaim\tquote\toutcome\r\tFast, très\t"a\rb"\thit\r\r\tSmall\r',
        'claim, quote, outcome\n"Fast, très", "a\nb", hit\nclaim,quote,outcome\nSmall,,untested\n',
    ],
)
def test_ways_of_saving_the_same_table(text, encoding):
    blank = {"path": None, "observed": None}
    assert read_dropped(text.encode(encoding), name="upload").data() == {
        "format": "claims",
        "claims": [
            {"text": "Fast, très", "quote": "a\nb", "outcome": "hit", **blank},
            {"text": "Small", "quote": None, "outcome": None, **blank},
        ],
        "warnings": [],
    }


def test_a_single_column_keeps_its_commas():
    assert read("Claim\nFast, small; free").claims[0].text == "Fast, small; free"


def test_a_mistyped_column_is_pointed_out():
    assert "'outcom'" in read("claim,outcom\nFast,hit").warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('claim,outcome\n"a\nb",hit\nFast,yes', "line 4: the outcome 'yes'"),
        ("claim,outcome\n,hit", "line 2: the claim is empty"),
        ("claim,path\nFast, small,a.md", "line 2 has more cells"),
        ("claim,path,\nFast, small,a.md", "line 2 has more cells"),
        ('claim,path\nFast,a\n"Sma', "line 3: .*cut off"),
        ("claim,path\nFast,a\nSma", "line 3 .*cut off"),
        ('claim,path\n"Fast" mode,a', "line 2: text follows a closing quotation mark"),
        ("text,path,quote\nFast,a,12\n", "line 1: no column is headed 'claim'"),
        ("claim\nFa\0st" + " and small" * 20, "line 2 holds a NUL"),
        pytest.param("claim\n" + "a" * 131_073, "line 2: a cell is longer", id="long"),
        ("claim,Claim\na,b", "line 1: the column 'claim' appears twice"),
        ("claim,path\n", "no claims"),
    ],
)
def test_faults_are_placed(text, message):
    with pytest.raises(InputError, match=f"^upload: .*{message}"):
        read(text)


def test_how_far_down_the_header_may_be():
    assert len(read("\n" * 50 + "claim\nFast").claims) == 1
    with pytest.raises(InputError, match="'claim' column"):
        read("\n" * 51 + "claim\nFast")
