"""Bytes to text, however the file was saved."""

from typing import NamedTuple

import chardet

from scoring.formats.errors import InputError

# What Windows and spreadsheets save. With the rarer Latin alphabets among them, a Western file that
# has few accents would often be taken for one.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1258", "cp874"),
    *("koi8-r", "gb18030", "big5", "cp932", "euc-jp", "cp949"),
)


class Decoded(NamedTuple):
    text: str
    encoding: str
    """As people name it, such as `UTF-8` or `Windows-1251`."""


def decode(data: bytes, *, name: str) -> str:
    """The text of a file that a person or a tool saved."""
    return decoded(data, name=name).text


def decoded(data: bytes, *, name: str) -> Decoded:
    codec = chardet.detect(
        data.replace(b"\x1b", b" "),  # Many colour codes would pass for binary data.
        max_bytes=len(data) + 1,
        include_encodings=_USUAL,
        prefer_superset=True,
    )["encoding"]
    if codec is None:
        raise InputError(f"{name}: this is not a text file")
    encoding = codec.upper().removesuffix("-SIG").replace("WINDOWS", "Windows")
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}: byte {error.start} is not valid {encoding}; "
            "the file may be cut off, or not be text"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}: line {line} holds a NUL character; this is not a text file")
    is_plain = data.isascii() and len(text) == len(data)
    return Decoded(text.lstrip("\ufeff"), "ASCII" if is_plain else encoding)
