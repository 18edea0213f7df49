"""Text as search words. All of it is done here, so that both databases find the same."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import regex
from anyascii import anyascii
from Stemmer import Stemmer

from reviews.models.names import spelt_out

MAX_CHARACTERS = 1_000_000
MAX_INDEXED_BYTES = 900_000
"""PostgreSQL refuses a row with more than 1 MB of words."""
TITLE_STARTS = range(2, 60)
TEXT_STARTS = range(4, 13)

# Korean has spaces, but none before a word's particles.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_RUN = regex.compile(rf"{_UNSPACED}+")
_WORD = regex.compile(rf"(?V1){_LETTER}{{1,60}}")
_JOINED = regex.compile(rf"(?V1)(?<!{_LETTER}){_LETTER}{{1,30}}+(?:[._-]{_LETTER}{{1,30}}){{1,5}}")
_DOTTED = regex.compile(r"(?<=\w)\.([A-Z]{2,20})\b")
_ALPHABETS = regex.compile(r"(?V1)[[\p{Latin}\p{Greek}\p{Cyrillic}]--\p{ASCII}]+")
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Arabic}\p{Hebrew}])\p{M}+")


def asked(query: str) -> list[str]:
    """The words that a document must all have."""
    text = _plain(regex.sub(r"(?<=/\S+)\.git\b", "", query))
    pairs = (pair for run in _RUN.findall(text) for pair in _pairs(run) or [run])
    return [*_stems(_WORD.findall(text)), *pairs]


def indexed(title: str, texts: Iterable[str], tokens: Iterable[str]) -> str:
    """Every word that finds a document. If there are too many, the last texts lose theirs."""
    text = "\n".join(texts)[:MAX_CHARACTERS]
    found = chain(tokens, _of(f"{title} {squeezed(title)}", TITLE_STARTS), _of(text, TEXT_STARTS))
    return " ".join(dict.fromkeys(found)).encode()[:MAX_INDEXED_BYTES].decode(errors="ignore")


def squeezed(title: str) -> str:
    """Reduce a title to its letters and digits: Node.js becomes `nodejs`."""
    return regex.sub(r"[^\p{L}\p{M}\p{N}]", "", _plain(title))


def _of(text: str, starts: range) -> Iterator[str]:
    """Yield a text's words and their prefixes. A prefix query would slow as the site grows."""
    plain = _plain(text)
    undotted = (word.lower() for word in regex.findall(r"(?<=\.)[A-Za-z]{1,60}", text))
    words = dict.fromkeys([*_WORD.findall(plain), *undotted])
    dotted = (f"dot{word.lower()}" for word in _DOTTED.findall(text))
    yield from _stems([*words, *dotted, *map(squeezed, set(_JOINED.findall(plain)))])
    for run in _RUN.findall(plain):
        yield from (*run, *_pairs(run))
    yield from _stems([word[:end] for word in words for end in starts if end < len(word)])


def _plain(text: str) -> str:
    latin = _ALPHABETS.sub(lambda run: anyascii(run[0]).replace("'", ""), spelt_out(text))
    return _ACCENTS.sub("", latin).casefold()


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def _stems(words: list[str]) -> list[str]:
    stems: list[str] = Stemmer("english", 0).stemWords(words)  # One may not be shared by threads.
    return stems
