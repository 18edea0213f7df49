import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.findings.claims import all_claims, claims_in, suggest_claims
from scoring.findings.prose import sentences
from scoring.findings.verify import Citation, verify_quotes

README = """\
---
title: A fast site that never sleeps
---
# Quill 2.0, always fast

[![Never fails to build](badge.svg)](https://ci.example)

<p align="center">
  <em>Notes that stay on your laptop.</em>
</p>

Quill began one winter. It **never** sends your
notes to [a server][s], e.g. Dropbox. Run `quill` to start it automatically.

> Search is 10x faster
> than `grep -r. X` is.

```sh
# This always works offline.
```

## Features

- Tags with nested levels
- [Supports many themes](themes.md)

| Editor | It supports every editor |
|---|---|

## Licence

It is provided entirely as it stands.

[s]: https://example.com
"""

RST = """\
Quill
=====

.. image:: badge.svg
   :alt: It never fails to build

A notebook for :mod:`asyncio` and `Trio <https://trio.example>`_ users. Start it so::

  this always works offline

Sponsors
--------

Acme
~~~~

Acme provides fast servers.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_readme_yields_its_claims_and_they_verify(tree_of, newline):
    tree = tree_of({"README.md": README.replace("\n", newline)})
    claims = list(all_claims(tree))
    assert [(claim.passage.locator, claim.plain) for claim in claims] == [
        ("README.md:9", "Notes that stay on your laptop."),
        ("README.md:12-13", "It never sends your notes to a server, e.g. Dropbox."),
        ("README.md:15-16", "Search is 10x faster than grep -r. X is."),
        ("README.md:24", "Tags with nested levels"),
    ]
    citations = [Citation(claim.passage.locator, claim.passage.span.text) for claim in claims]
    verified = verify_quotes(citations, tree, strict_lines=True)
    assert [evidence.passage for evidence in verified] == [claim.passage for claim in claims]


def test_restructured_text_loses_its_directives_and_roles():
    assert [claim.plain for claim in claims_in("README.rst", RST)] == [
        "A notebook for asyncio and Trio users."
    ]


def test_chinese_sentences_need_no_spaces():
    claims = claims_in("README.md", "一个简单的笔记工具。今天天气很好啊。它完全离线运行。")
    assert [claim.plain for claim in claims] == ["一个简单的笔记工具。", "它完全离线运行。"]


def test_the_readme_comes_first_and_a_sentence_comes_once(tree_of):
    paths = ["API.md", "CHANGELOG.md", "docs/a.md", "readme.md", "tests/a.md", "node_modules/a.md"]
    tree = tree_of({path: f"It works offline. It supports {path} well." for path in paths})
    names = [claim.passage.name for claim in all_claims(tree)]
    assert names == ["readme.md", "readme.md", "docs/a.md", "API.md"]
    assert len(suggest_claims(tree, limit=1)) == 1


MARKUP = [
    "Word",
    " ",
    ". ",
    "\n",
    "\r",
    "\t",
    "- ",
    "> ",
    "#",
    "`",
    "<p>",
    "</p>",
    "::",
    "..",
    "~~~",
    "|",
    "--all",
    "|a|b|\n|-|-|\n",
]


@given(st.lists(st.sampled_from(MARKUP), max_size=30).map("".join), st.booleans())
def test_any_markup_gives_spans_of_the_text_itself(text, rst):
    spans = [sentence.span for sentence in sentences(text, rst=rst)]
    assert all(span.text == text[span.start : span.end].strip() != "" for span in spans)
