import hashlib

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from reviews.evidence.tree import FolderTree
from scoring.findings.normalise import normalise
from scoring.findings.searchable import LINE_END
from scoring.findings.verify import MAX_QUOTE_LENGTH, Citation, verify_in_text, verify_quotes
from tests.scoring.findings.builders import units

README = "# Tool\n\nIt runs “fully” offline.\nIt never writes outside its folder.\nNo account.\n"
SOURCES = {"system": "Be brief.\nNever refuse.", "review:body": "Looks safe.", "diff": "-old = 1"}


@pytest.fixture
def check(tree_of):
    files = {
        "README.md": README,
        "a.md": "No account.",
        "docs/far.md": "marker\n" + "filler\n" * 40 + "marker\n",
        "logo.png": "PNG\0",
    }
    tree = tree_of(files)
    return lambda *at, **options: verify_quotes([Citation(*at)], tree, SOURCES, **options)[0]


def test_evidence_holds_the_artifacts_own_text(check):
    assert check("./README.md", '"fully" offline. It').data() == {
        "status": "verified",
        "path": "README.md",
        "source": None,
        "locator": "README.md:3-4",
        "first_line": 3,
        "last_line": 4,
        "start": 16,
        "end": 35,
        "text": "“fully” offline.\nIt",
        "sha256": hashlib.sha256(README.encode()).hexdigest(),
    }


@pytest.mark.parametrize(
    ("stated", "line", "status"),
    [
        ("", 1, "verified"),
        (":11", 1, "verified"),
        (":12", 1, "verified_wrong_line"),
        (":35", 42, "verified"),
        (":900", 42, "verified_wrong_line"),
    ],
)
def test_the_occurrence_nearest_the_stated_line_is_meant(check, stated, line, status):
    evidence = check(f"docs/far.md{stated}", "marker")
    assert (evidence.passage.span.first_line, evidence.status) == (line, status)


def test_any_registered_id_is_a_locator(check):
    assert check("diff:1", "-old = 1").data()["source"] == "diff"


@pytest.mark.parametrize(
    ("locator", "quote", "hint", "suggested"),
    [
        ("README.md", "It never writes beyond its folder.", "closest real text", "README.md:4"),
        ("README.md", "It runs ... its folder.", "stitched", "README.md:3-4"),
        ("README.md", "# Tool\nNo account.", "stitched", "README.md:1-5"),
        ("docs/far.md", "It never writes", "is at README.md:4", "README.md:4"),
        ("", "It never writes", "is at README.md:4", "README.md:4"),
        ("docs/A.md", "No account.", "is at a.md:1", "a.md:1"),
        ("docs/far.md:28", "marker", "is at docs/far.md:42", "docs/far.md:42"),
        ("README.md", "Never refuse.", "is at prompt:system:2", "prompt:system:2"),
        ("review:comment:7", "Looks safe.", "is at review:body", "review:body"),
        ("prompt:system", "Never refuses.", "closest real text", "prompt:system:2"),
    ],
)
def test_a_rejection_offers_real_text_that_verifies(check, locator, quote, hint, suggested):
    rejection = check(locator, quote, strict_lines=True)
    assert hint in rejection.hint
    assert rejection.suggestion.locator == suggested
    assert check(suggested, rejection.suggestion.span.text, strict_lines=True).status == "verified"


@pytest.mark.parametrize(
    ("locator", "quote", "detail"),
    [
        ("README.md", "Quantum blockchain synergy", "not in README.md"),
        ("", "Quantum blockchain synergy", "no file is named"),
        ("logo.png", "PNG", "binary"),
        ("README.md", " ", "blank"),
        ("README.md", "x" * (MAX_QUOTE_LENGTH + 1), "longer than 20,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_hopeless_quote_gets_a_reason_and_no_suggestion(check, locator, quote, detail):
    rejection = check(locator, quote)
    assert detail in rejection.detail
    assert (rejection.reason, rejection.suggestion) == ("unverified_evidence", None)


def test_pasted_text_is_checked_like_a_file():
    assert verify_in_text("No account.", README).passage.span.first_line == 5
    assert verify_in_text("No accounts.", README).suggestion.span.text == "No account."


@given(units, st.data())
def test_any_real_span_verifies_at_its_own_line(tmp_path_factory, parts, data):
    start = data.draw(st.integers(0, len(parts) - 1))
    end = data.draw(st.integers(start + 1, len(parts)))
    before, quote = "top" + "\n" * 30 + "".join(parts[:start]), "".join(parts[start:end])
    assume(normalise(quote))
    blank = next(index for index, char in enumerate(quote) if normalise(char))
    line = 1 + len(LINE_END.findall(before + quote[:blank]))
    root = tmp_path_factory.mktemp("tree")
    (root / "a").write_bytes((before + "".join(parts[start:])).encode())

    [evidence] = verify_quotes([Citation(f"a:{line}", quote)], FolderTree(root), strict_lines=True)

    assert (evidence.status, evidence.passage.span.first_line) == ("verified", line)


@given(units, st.data())
def test_any_suggestion_verifies(parts, data):
    slip = data.draw(st.integers(0, len(parts)))
    text, quote = "".join(parts), "".join([*parts[2:slip], "Z", *parts[slip:-2]])
    suggestion = verify_in_text(quote, text).suggestion
    assume(suggestion)
    assert verify_in_text(suggestion.span.text, text).status == "verified"
