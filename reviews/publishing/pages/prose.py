"""Markdown that stays text: no raw HTML, no script links, and nothing loaded from elsewhere."""

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_markdown = MarkdownIt("commonmark", {"html": False})
_markdown.enable(["table", "strikethrough"]).disable("image")


def to_html(text: str) -> SafeString:
    tokens = _markdown.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            # The page has its own h1 and h2.
            token.tag = f"h{min(max(int(token.tag[1]) + 1, 3), 6)}"
        if align := str(token.attrs.pop("style", "")).removeprefix("text-align:"):
            token.attrs["class"] = f"align-{align}"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs["rel"] = "nofollow noopener"
    html: str = _markdown.renderer.render(tokens, _markdown.options, {})
    return mark_safe(html.replace("<pre>", '<pre tabindex="0">'))


def to_plain(text: str) -> str:
    """The words alone, on one line."""
    words = [
        "".join(child.content or " " * child.type.endswith("break") for child in token.children)
        for token in _markdown.parse(text)
        if token.children
    ]
    return " ".join(" ".join(words).split())
