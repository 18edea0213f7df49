"""The one grammar for decimals. Some text, such as `1,234`, is a number with either mark."""

import re
from decimal import Decimal

from scoring.formats import InputError
from scoring.formats.schema import MAX_DIGITS

NUMERAL = r"(?P<digits>[+-]?[.,]?\d[\d.,]*)(?P<exponent>e[+-]?\d{1,3})?"

_POINT = re.compile(r"[+-]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?")
_COMMA = re.compile(r"[+-]?(?=,?\d)(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?")
# No-break and thin spaces, apostrophes and underscores only ever group thousands.
_GROUPING = re.compile(r"(?<=\d)[\u00a0\u2009\u202f'’_](?=\d{3}(?!\d))")
_ASCII = str.maketrans("０１２３４５６７８９．，＋－％−٫٬", "0123456789.,+-%-.,")


def in_ascii(text: str) -> str:
    """Convert full-width digits, and other spellings of signs and marks, to ASCII."""
    return text.translate(_ASCII)


def without_grouping(text: str) -> str:
    """Remove the thousands marks that cannot be a decimal mark."""
    return _GROUPING.sub("", text)


def read_number(text: str) -> Decimal:
    """Read a lone number, where `1.234` has a point and `1,234` could be either."""
    found = re.fullmatch(NUMERAL, text := in_ascii(text).strip(), re.IGNORECASE)
    # Someone who is still typing may have got as far as the mark.
    digits = re.sub(r"[.,]$", "", found["digits"]) if found else ""
    point, comma = with_point(digits), with_comma(digits)
    value = comma if point is None else point
    if not found or value is None or len(digits) > 2 * MAX_DIGITS:
        raise InputError(f"“{text[:40]}” is not a number.")
    if "," in digits and comma not in (None, value):
        raise InputError(f"{text} could be read two ways. Use a point, and no thousands mark.")
    return Decimal(f"{value:f}{found['exponent'] or ''}")


def with_point(text: str) -> Decimal | None:
    """Read `1,024.5`."""
    return Decimal(text.replace(",", "")) if _POINT.fullmatch(text) else None


def with_comma(text: str) -> Decimal | None:
    """Read `1.024,5`."""
    return Decimal(text.replace(".", "").replace(",", ".")) if _COMMA.fullmatch(text) else None
