"""A name as letters alone, for addresses and for search."""

import re
import unicodedata

from anyascii import anyascii
from django.utils.text import slugify

_SIGNS = {
    r"(?<=[A-Za-z])\+\+": "plusplus",
    r"(?<=\b[A-Za-z])#(?![A-Za-z])": "sharp",
    r"(?<![\w.])\.(?=[A-Za-z])": "dot",
}


def spelt_out(text: str) -> str:
    """With letters for the signs that tell C++ and C# from C, and .NET from a net."""
    text = unicodedata.normalize("NFKC", text)
    for sign, letters in _SIGNS.items():
        text = re.sub(sign, letters, text)
    return text


def address(title: str) -> str:
    return slugify(re.sub(r"[_.]", "-", anyascii(spelt_out(title))))
