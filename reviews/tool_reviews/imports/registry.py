"""The import formats, and telling which one a file is by its content."""

import re
from collections.abc import Iterable
from importlib import import_module

from reviews.tool_reviews.imports.base import File, ImportFormat, Reading
from scoring.formats import InputError

# Each has a `FORMAT`. They are asked in turn, so the least particular comes last.
MODULES = [
    "results", "findings", "sarif.reader", "hyperfine", "pytest_benchmark", "openssf", "junit",
    "trials.harbor", "trials.inspect_log", "trials.plugin_eval", "trials.promptfoo",
    "claims",
    "runs",
]  # fmt: skip

_formats = (import_module(f"{__package__}.{name}").FORMAT for name in MODULES)
FORMATS: dict[str, ImportFormat] = {each.name: each for each in _formats}
FOREIGN = [each for each in FORMATS.values() if not each.own]
NEVER_PUBLIC = frozenset({"sources", *(name for name, each in FORMATS.items() if each.secret)})

MAX_BYTES = 50 * 2**20
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def read_dropped(data: bytes, *, name: str) -> Reading:
    """Read a file of any format, or raise `InputError`. `name` serves only in messages."""
    return recognise(opened(data, name=name))


def check_size(size: int, *, name: str) -> None:
    """Refuse a file by its size alone, so that an upload need not be read first."""
    if size > MAX_BYTES:
        raise InputError(f"{name}: the file is larger than the limit of {MAX_BYTES // 2**20} MB")


def opened(data: bytes, *, name: str) -> File:
    """A file as text or as an archive, or `InputError` if it has nothing to read."""
    check_size(len(data), name=name)
    if data.startswith(OLD_WORKBOOK):
        raise InputError(f"{name}: this is a workbook; save a sheet as CSV")
    file = File(data, name)
    if not (file.opening or file.archive):
        raise InputError(f"{name}: the file is empty")
    return file


def recognise(file: File, formats: Iterable[ImportFormat] = FORMATS.values()) -> Reading:
    """Read a file as the first of these formats that it fits."""
    asked = (each for each in formats if each.archived or not file.archive)
    if reading := next(filter(None, (each.read(file) for each in asked)), None):
        return reading
    if file.archive:
        known = " or ".join(each.label for each in FOREIGN if each.archived)
        raise InputError(
            f"{file.name}: this is a workbook or an archive, and not {known}; save a sheet as CSV"
        )
    start = re.search(r'^(\{\s*"|<\?xml|<testsuite)', file.text, re.MULTILINE)
    if start and file.opening != "{":
        line = file.text.count("\n", 0, start.start()) + 1
        raise InputError(
            f"{file.name}: other text comes before the report on line {line}, such as a comment, "
            "a code fence or console output; keep only the report"
        )
    known = ", ".join(each.label for each in FOREIGN)
    raise InputError(f"{file.name}: this is not a format that Rocky reads: {known}")
