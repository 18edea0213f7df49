"""Markdown that stays text: no raw HTML, no script links, and nothing loaded from elsewhere."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

_markdown: Any = MarkdownIt("commonmark", {"html": False, "linkify": True})
_markdown.use(footnote_plugin, inline=False)  # Or the pattern ^[a-z] is a footnote.
_markdown.enable(["table", "strikethrough", "linkify"])
_markdown.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # Or README.md is a site.
# An address has one of these schemes, or none. Any other stays as the text that was typed.
_markdown.validateLink = re.compile(r"(?i)(https?|mailto):|(?![^/?#]*:)").match


def to_html(text: str, pictures: Mapping[str, str] | None = None) -> SafeString:
    """`pictures` has the address of each image that may be shown. Any other leaves its words."""
    # A page has several texts, whose footnotes must not share ids.
    env = {"docId": hashlib.sha256(text.encode()).hexdigest()[:6]}
    tokens = _markdown.parse(text, env)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            # The page has its own h1 and h2.
            token.tag = f"h{min(max(int(token.tag[1]) + 1, 3), 6)}"
        if align := str(token.attrs.pop("style", "")).removeprefix("text-align:"):
            token.attrs["class"] = f"align-{align}"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs["rel"] = "nofollow noopener"
            elif child.type == "image" and (address := (pictures or {}).get(_named(child))):
                child.attrs |= {"src": address, "loading": "lazy"}
            elif child.type == "image":
                child.type = "text"
                child.content = _words(child.children or ())
    html: str = _markdown.renderer.render(tokens, _markdown.options, env)
    return mark_safe(html.replace("<pre>", '<pre tabindex="0">'))


def to_plain(text: str) -> str:
    """The words alone, on one line, without footnotes."""
    words = []
    for token in _markdown.parse(text):
        if token.type == "footnote_block_open":
            break
        words.append(_words(token.children or ()))
    return " ".join(" ".join(words).split())


def images(text: str) -> Iterator[str]:
    """What each image in a text names."""
    for token in _markdown.parse(text) if "![" in text else ():
        yield from (_named(child) for child in token.children or () if child.type == "image")


def _named(image: Token) -> str:
    return unquote(str(image.attrs["src"])).removeprefix("./")


def _words(tokens: Iterable[Token]) -> str:
    return "".join(" " if token.type.endswith("break") else token.content for token in tokens)
