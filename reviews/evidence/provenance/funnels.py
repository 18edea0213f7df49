"""README links that lead to a sign-up, a price list, a waiting list or a referral."""

import re
from collections.abc import Iterator
from itertools import islice

from scoring.formats import InputError
from scoring.formats.provenance import MAX_FUNNELS, Funnel, FunnelKind
from scoring.formats.text import decode

MAX_QUOTE = 300

_KINDS: dict[FunnelKind, str] = {
    "referral": r"[?&](via|aff|affiliate|aff_?id|fpr|ref_?code|referral(_?code)?|invite_?code)="
    r"|[?&]ref=(?!main\b|master\b|v?\d+\.)|\b(referrals?|affiliates?)\b",
    "waitlist": r"\b(wait(ing)?[-_ ]?list|early[-_ ]access|request[-_ ]access)\b",
    "pricing": r"\b(pricing|buy[-_ ]now|upgrade[-_ ]to[-_ ]pro|(book|request)[-_ ](a[-_ ])?demo"
    r"|contact[-_ ]sales)\b|/(plans|buy)/?($|[?#])",
    "signup": r"\b(sign[-_ ]?up|free[-_ ]trial|create[-_ ](an?[-_ ])?(free[-_ ])?account)\b"
    r"|/register/?($|[?#])",
}
_EMAIL = re.compile(r"[\w.+-]{1,64}(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}", re.IGNORECASE)
_URL = re.compile(r"https?://[^\s<>\"'`()\[\]]{0,2000}[^\s<>\"'`()\[\].,;:!?*]")
_IMAGE = re.compile(r"(!\[[^\]]*\]\(|src=[\"']?|image:: )$")
# A link's words come before its URL in Markdown and reStructuredText, and after it in HTML.
_WORDS_BEFORE = re.compile(r"\[([^\[\]]*)\](?:\([^()]*\)\])?(?:\(<?|: *<?)$|`([^`<]*)<$")
_WORDS_AFTER = re.compile(r"[\"'][^<>]{0,300}>([^<]{0,300})")


def find_funnels(path: str, content: bytes) -> tuple[Funnel, ...]:
    """Each such link once, with the README's own text around it."""
    try:
        text = decode(content, name=path)
    except InputError:
        return ()
    return tuple(islice(_funnels(path, text), MAX_FUNNELS))


def _funnels(path: str, text: str) -> Iterator[Funnel]:
    seen = set()
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        # Quotes stop short of an e-mail address. With one blanked out, they would not verify.
        for piece in _EMAIL.split(line) if "://" in line else ():
            for link in _URL.finditer(piece):
                if link[0] not in seen and (kind := _kind(piece, link)):
                    seen.add(link[0])
                    start = max(0, link.start() - MAX_QUOTE // 2) if len(piece) > MAX_QUOTE else 0
                    quote = piece[start : start + MAX_QUOTE].strip()
                    yield Funnel(kind=kind, url=link[0], path=path, line=number, quote=quote)


def _kind(line: str, link: re.Match[str]) -> FunnelKind | None:
    before = line[max(0, link.start() - MAX_QUOTE) : link.start()]
    if _IMAGE.search(before):
        return None
    label = _WORDS_BEFORE.search(before) or _WORDS_AFTER.match(line, link.end())
    # A bare URL is described by the few words that lead up to it.
    words = "".join(label.groups("")) if label else re.split(r"[.!?)] ", before[-40:])[-1]
    for kind, pattern in _KINDS.items():
        if any(re.search(pattern, text, re.IGNORECASE) for text in (link[0], words)):
            return kind
    return None
