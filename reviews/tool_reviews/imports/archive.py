"""Reading JSON out of an uploaded ZIP archive, in memory and within limits."""

import io
import json
import struct
import zipfile
import zlib
from decimal import Decimal, InvalidOperation
from typing import Any

import zstandard

from scoring.formats import InputError

MAX_ENTRIES = 100_000
MAX_UNPACKED = 50 * 2**20

# Python's zipfile knows this method only from 3.14.
_ZSTANDARD = 93
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, zstandard.ZstdError, struct.error,
    EOFError, NotImplementedError, OverflowError, ValueError,
)  # fmt: skip


class Archive:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._data = data
        self._room = MAX_UNPACKED
        # Counted by their signature, since opening the archive already builds a list of them all.
        if data.count(b"PK\1\2") > MAX_ENTRIES:
            raise InputError(f"{name}: the archive holds more than {MAX_ENTRIES:,} files")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            raise InputError(
                f"{name}: the archive is damaged or cut short. "
                "If it is a workbook, save a sheet as CSV"
            ) from None
        self.paths = sorted(set(self._zip.namelist()))

    def json(self, path: str) -> Any:
        """Parse one file. Harnesses write NaN and any text at all, so this allows both."""
        data = self._unpacked(path)
        try:
            return json.loads(data, parse_float=Decimal, parse_constant=lambda _: None)
        except (ValueError, InvalidOperation, RecursionError):
            raise InputError(f"{self.name}: {path} is not valid JSON") from None

    def _unpacked(self, path: str) -> bytes:
        entry = self._zip.getinfo(path)
        self._room -= entry.file_size
        if self._room < 0:
            limit = MAX_UNPACKED // 2**20
            raise InputError(f"{self.name}: its results unpack to over the limit of {limit} MB")
        is_encrypted = entry.flag_bits & 1
        methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD)
        if is_encrypted or entry.compress_type not in methods:
            raise InputError(
                f"{self.name}: {path} is encrypted, or packed by neither Deflate nor Zstandard"
            )
        try:
            with self._opened(entry) as stream:
                data: bytes = stream.read(entry.file_size)
            if zlib.crc32(data) != entry.CRC:
                raise zipfile.BadZipFile
        except _DAMAGE:
            raise InputError(f"{self.name}: {path} is damaged") from None
        return data

    def _opened(self, entry: zipfile.ZipInfo) -> Any:
        if entry.compress_type != _ZSTANDARD:
            return self._zip.open(entry)
        # An entry's header has 30 bytes, which end with the lengths of two fields that follow it.
        lengths = struct.unpack_from("<HH", self._data, entry.header_offset + 26)
        start = entry.header_offset + 30 + sum(lengths)
        packed = memoryview(self._data)[start : start + entry.compress_size]
        return zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
