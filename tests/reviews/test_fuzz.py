"""Whatever is sent is taken or refused with a reason, and what is taken can still be shown."""

import copy
from contextlib import suppress
from decimal import Decimal

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.evidence.tree import FolderTree
from reviews.publishing.errors import Refused
from reviews.tool_reviews.content import receipt
from reviews.tool_reviews.content.draft import Draft
from reviews.tool_reviews.desk.fields import FIELDS
from reviews.tool_reviews.desk.tabs import TABS
from reviews.tool_reviews.imports.registry import read_dropped
from scoring.formats import jsontext
from scoring.formats.errors import InputError
from tests.rocky.commands.test_verify import KEPT
from tests.support.cases import write_files
from tests.support.subject import FILES, finding, findings_file

PATHS = [path.replace("*", {"c": "c1", "v": "safe"}.get(path[0], "f1")) for path in FIELDS]
PATHS += [*Draft.model_fields, "claims.c1", "findings.f1", "safety.scanner", "v2.safe"]
KEYS = [
    "id",
    "claim",
    "outcome",
    "kind",
    "note",
    "passed",
    "value",
    "with",
    "tasks",
    "task",
    "text",
]

leaves = st.sampled_from(
    [
        None,
        True,
        False,
        0,
        -1,
        10**30,
        Decimal("1e-30"),
        "",
        " ",
        "c1",
        "hit",
        "no",
        "a\nb",
        "\ud800",
    ]
)
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=5,
)


@st.composite
def mutated(draw, document):
    """The document with one part, at any depth, replaced or removed."""
    parent = document = copy.deepcopy(document)
    while True:
        key = draw(
            st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
        )
        if not (isinstance(parent[key], dict | list) and parent[key] and draw(st.integers(0, 5))):
            break
        parent = parent[key]
    if draw(st.booleans()):
        parent[key] = draw(values)
    else:
        del parent[key]
    return document


@pytest.mark.slow
def test_edits(team, desk):
    review = team.draft(findings=[finding("f1", "x")])

    @settings(max_examples=250)
    @given(
        st.dictionaries(st.sampled_from(PATHS), values, min_size=1, max_size=2),
        st.sampled_from([*TABS, "preview"]),
    )
    def attempt(changes, tab):
        with suppress(InputError, Refused), transaction.atomic():
            edited = team.edit(review, changes)
            assert team.copy(review).content == edited.content
            assert desk.get(f"/desk/reviews/{review.pk}/{tab}/").status_code == 200
            assert desk.get(team.publish(review).public_url).status_code == 200
            raise Refused("Roll back.")

    attempt()


def test_receipts(tmp_path):
    tree, kept = FolderTree(write_files(tmp_path, FILES)), jsontext.loads(KEPT.read_text())

    @settings(max_examples=300)
    @given(mutated(kept["revision"]))
    def attempt(revision):
        with suppress(InputError):
            data = jsontext.read(jsontext.dumps(kept | {"revision": revision}), name="r")
            same = jsontext.canonical(revision) == jsontext.canonical(kept["revision"])
            assert bool(receipt.verify(data, name="r", tree=tree).differences) != same

    attempt()


@pytest.mark.parametrize(
    "document",
    [
        jsontext.loads(KEPT.read_text())["revision"]["results"],
        jsontext.loads(findings_file(finding("a", "x"))),
    ],
    ids=["results", "findings"],
)
@given(data=st.data())
def test_dropped_files(document, data):
    text = jsontext.dumps(data.draw(mutated(document))).encode(errors="surrogatepass")
    cut = data.draw(st.none() | st.integers(0, len(text)))
    try:
        outcome = read_dropped(text[:cut], name="dropped").format
    except InputError as error:
        outcome = str(error).partition(":")[0]
    assert outcome in ("results", "findings", "dropped")
