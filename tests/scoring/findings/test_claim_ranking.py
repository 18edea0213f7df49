import pytest

from scoring.findings import claim_files
from scoring.findings.claims import claims_in, suggest_claims, uncovered
from scoring.findings.verify import Citation, verify_quotes

PITCH = "Quill is a notebook for the terminal."
PROMISE = "Packing shrinks a notebook by 40% and keeps every picture."


@pytest.fixture
def suggest(tree_of):
    def plain(*paragraphs, files=None, limit=30):
        tree = tree_of({"README.md": "\n\n".join([PITCH, *paragraphs]), **(files or {})})
        return [claim.plain for claim in suggest_claims(tree, limit=limit)]

    return plain


def test_the_most_testable_kinds_come_first(suggest):
    best_first = [
        PROMISE,
        PITCH,
        "A search takes 20 ms.",
        "We don't collect your drafts.",
        "A locked page is never overwritten.",
        "--wrap: Break long lines at the margin",
        "Tags are sorted by default.",
        "Quill supports footnotes.",
    ]
    assert suggest(*reversed(best_first)) == best_first
    assert suggest(*reversed(best_first), limit=2) == best_first[:2]


def test_the_readme_outranks_the_docs_but_for_its_weakest_claims(suggest):
    readme = ["Quill supports footnotes.", "A locked page is never overwritten."]
    assert suggest(*readme, files={"docs/a.md": PROMISE}) == [PITCH, readme[1], PROMISE, readme[0]]


def test_a_long_list_of_options_leaves_room(suggest):
    options = [f"- `--style{n}`: Print in another style" for n in range(40)]
    assert "Tags are sorted by default." in suggest(*options, "Tags are sorted by default.")


def test_a_comparison_with_a_rival_comes_first_wherever_it_stands(suggest):
    options = [f"- `--style{n}`: Print in another style" for n in range(40)]
    hedged = "Saving is something like 10x as fast as paper."
    smaller = "Its notebooks are three times smaller."
    unnumbered = "It searches faster than any other notebook."
    found = suggest(*options, PROMISE, unnumbered, hedged, smaller)
    assert found[:5] == [hedged, smaller, PROMISE, PITCH, unnumbered]


def test_a_figure_in_an_example_is_no_promise(suggest):
    assert suggest("Sizes have a unit (e.g. 5 MB).") == [PITCH]


def test_a_pitch_may_be_an_imperative_but_not_a_command():
    claims = claims_in("README.md", "Run `make` in a shell. Find any note in a keystroke.")
    assert [claim.plain for claim in claims] == ["Find any note in a keystroke."]


def test_a_table_row_about_an_option_is_a_claim_that_verifies(tree_of):
    tree = tree_of({"README.md": "| Flag | Use |\n|-|-|\n| `--copy` | Copy the page out |\n"})
    [claim] = suggest_claims(tree)
    assert (claim.passage.locator, claim.plain) == ("README.md:3", "--copy: Copy the page out")
    [found] = verify_quotes([Citation("README.md:3", claim.passage.span.text)], tree)
    assert found.passage == claim.passage


@pytest.mark.parametrize(
    "paragraph",
    [
        "Offline sync is coming soon!",
        "Thank you to the testers, who always find more.",
        "A star always makes our day.",
        "Donations always help us.",
        "Always back up a notebook first.",
        "If you are unsure, always keep a copy.",
        "## What's new\n\nSearch is 3x faster.",
    ],
)
def test_what_is_no_claim_about_the_tool_is_left_out(suggest, paragraph):
    assert suggest(paragraph) == [PITCH]


@pytest.mark.parametrize(
    ("path", "is_read"),
    [
        ("docs/usage.md", True),
        ("docs/en/usage.md", True),
        ("docs/reporting.md", True),
        ("docs/porting-to-plan9.md", False),
        ("docs/development/setup.md", False),
        ("docs/plans/sync.md", False),
        ("AGENTS.md", False),
        (".helper/rules.md", False),
        ("README.zh-CN.md", False),
        ("README_ja.md", False),
        ("docs/pt-br/usage.md", False),
    ],
)
def test_only_pages_for_users_are_read(suggest, path, is_read):
    assert (PROMISE in suggest(files={path: PROMISE})) is is_read


def test_a_guide_for_contributors_is_known_by_its_words(suggest):
    guide = f"{PROMISE} Fork the repository, then open a pull request."
    assert suggest(files={"docs/backends.md": guide}) == [PITCH]


def test_large_docs_are_read_in_part_and_privacy_first(suggest, monkeypatch):
    monkeypatch.setattr(claim_files, "MAX_DOCS_LENGTH", 100)
    files = {
        "docs/a.md": f"Quill supports footnotes.\n\n# More\n\n{PROMISE}",
        "docs/b.md": "A search takes 20 ms.",
        "docs/privacy.md": "We don't collect your drafts.",
    }
    assert suggest(files=files) == [PITCH, files["docs/privacy.md"], "Quill supports footnotes."]


def test_of_near_duplicates_the_better_stays(suggest):
    weaker, better = "Quill supports nested tags.", "Quill always supports nested tags."
    assert suggest(weaker, better) == [PITCH, better]


@pytest.mark.parametrize(
    ("claim", "covers"),
    [
        ({"quote": "With `--pack`, a [page](p.md) **shrinks**\nby 40% on disk."}, True),
        ({"quote": "by 40% on disk", "path": "docs/other.md"}, True),
        ({"quote": "Pack it. With --pack, a page shrinks by 40% on disk. Nothing is lost."}, True),
        ({"text": "Pages on disk shrink 40% with --pack"}, True),
        ({"text": "Pages on disk shrink 60% with --pack"}, False),
        ({"text": "Pages on disk shrink 40% with --trim"}, False),
        ({"text": "Pages on disk never shrink 40% with --pack"}, False),
        ({"text": "A page opens at once"}, False),
        ({"quote": "page"}, False),
        ({"text": None, "quote": " ", "path": "README.md"}, False),
        ({}, False),
    ],
)
def test_a_claim_covers_the_suggestions_that_it_repeats(claim, covers):
    text = f"{PITCH} With `--pack`, a [page](p.md) **shrinks** by 40% on disk."
    pitch, promise = claims_in("README.md", text)
    assert uncovered([pitch, promise], [claim]) == ([pitch] if covers else [pitch, promise])


def test_a_percentage_is_covered_in_other_words():
    suggestions = list(claims_in("README.md", PROMISE))
    assert uncovered(suggestions, [{"text": "Large old notebooks shrink about 40%"}]) == []
    assert uncovered(suggestions, [{"text": "Notebooks open 40% sooner"}]) == suggestions
