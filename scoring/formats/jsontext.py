"""JSON whose decimals stay exactly as written."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn

import simplejson

from scoring.formats.errors import InputError
from scoring.formats.text import decode

MAX_DEPTH = 100

_LONGEST_PLAIN_NUMBER = 200
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def read(data: bytes | str, *, name: str) -> Any:
    """Parse JSON from outside. Decimals become `Decimal`.

    Refuses NaN, repeated keys, NUL characters, lone surrogates and nesting past `MAX_DEPTH`.
    """
    text = decode(data, name=name) if isinstance(data, bytes) else data
    if not text.strip():
        raise InputError(f"{name}: the file is empty")
    try:
        value = json.loads(
            text, parse_float=Decimal, parse_constant=_refuse_constant, object_pairs_hook=_object
        )
        check_storable(value)
    except json.JSONDecodeError as error:
        cause = _cause(error, text)
        raise InputError(f"{name}: line {error.lineno}, column {error.colno}: {cause}") from None
    except RecursionError:
        raise InputError(f"{name}: nested more than {MAX_DEPTH} levels deep") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (ValueError, InvalidOperation):
        raise InputError(f"{name}: a number has too many digits") from None
    return value


def check_storable(value: Any, at: tuple[str | int, ...] = ()) -> None:
    """Refuse what a database or a UTF-8 file cannot hold, naming where it is."""
    if isinstance(value, str):
        if found := _UNSTORABLE.search(value):
            what = "a NUL character" if found[0] == "\0" else "half of a surrogate pair"
            raise InputError(f"{place(at) or 'the text'} holds {what}")
    elif isinstance(value, dict | list):
        if len(at) >= MAX_DEPTH:
            raise InputError(f"nested more than {MAX_DEPTH} levels deep")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            check_storable(key, at)
            check_storable(item, (*at, key))


def place(path: tuple[str | int, ...]) -> str:
    """Spell a position in a JSON value, such as `runs[2].value`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def loads(text: str) -> Any:
    """Parse JSON that Rocky wrote."""
    return json.loads(text, parse_float=Decimal)


def dumps(value: Any, *, indent: int | None = None) -> str:
    """Write JSON with keys in their given order and every `Decimal` as a bare number."""
    separators = (",", ": ") if indent else (",", ":")
    return simplejson.dumps(value, indent=indent, separators=separators, ensure_ascii=False)


def canonical(value: Any) -> str:
    """The one spelling of a value: sorted keys, no spaces, no needless escapes, plain numbers.

    `1.50` and `15e-1` are both `1.5`, so a hash outlasts any tool that only lays JSON out anew.
    """
    return simplejson.dumps(
        value,
        sort_keys=True,
        separators=(",", ":"),
        ensure_ascii=False,
        use_decimal=False,
        default=_plain_number,
    )


def sha256(text: str) -> str:
    """The hash of a text's UTF-8 bytes, in hexadecimal."""
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint(value: Any) -> str:
    """The hash of a value's canonical spelling."""
    return sha256(canonical(value))


def _plain_number(value: Any) -> Any:
    if not isinstance(value, Decimal):
        raise TypeError(f"{type(value).__name__} is not JSON")
    if not value:
        return 0
    if abs(value.adjusted()) > _LONGEST_PLAIN_NUMBER:
        return simplejson.RawJSON(str(value))
    text = f"{value:f}"
    return simplejson.RawJSON(text.rstrip("0").rstrip(".") if "." in text else text)


def _cause(error: json.JSONDecodeError, text: str) -> str:
    before = text[: error.pos].rstrip()
    rest = text[error.pos :].lstrip()
    if not rest or error.msg.startswith("Unterminated"):
        return "the JSON ends too soon; the file may be cut off"
    if rest.startswith("```"):
        return "remove the Markdown fence around the JSON"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments; remove this one"
    if re.match(r",\s*[\]}]", before[-1:] * before.endswith(",") + rest):
        return "JSON allows no comma before a closing bracket"
    return error.msg


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r} appears twice in one object")
    return value


def _refuse_constant(word: str) -> NoReturn:
    raise InputError(f"{word} is not a number that can be measured")


def strings(value: Any) -> Iterator[str]:
    """Every text in a JSON value, without the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
