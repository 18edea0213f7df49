"""What is inside something that a tool sent, if it was compressed, or compressed and encoded."""

import base64
import binascii
import bz2
import lzma
import re
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote_to_bytes

import brotli
import zstandard

MAX_UNPACKED_BYTES = 128 * 1024**2
MAX_DEPTH = 3
MAX_STREAMS = 10_000

_SLICE = 64 * 1024
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{40,}(?:(?:\r?\n|\\n)[A-Za-z0-9+/_-]+)*")
_ZIP_HEADER = struct.Struct("<26xHH")
_NOT_OF_THAT_FORMAT = (
    OSError, EOFError, struct.error, zlib.error, lzma.LZMAError, brotli.error, zstandard.ZstdError,
)  # fmt: skip

Unpacker = Callable[[memoryview, int], bytes]
"""Takes bytes that may go on past the end of its stream, and the most that it may return."""


def _deflate(data: memoryview, most: int, wbits: int = -zlib.MAX_WBITS) -> bytes:
    # zlib copies all the input that it does not use, and most of what looks like a start is none.
    stream = zlib.decompressobj(wbits)
    unpacked = bytearray()
    for start in range(0, len(data), _SLICE):
        unpacked += stream.decompress(data[start : start + _SLICE], most - len(unpacked))
        if stream.eof or len(unpacked) >= most:
            break
    return bytes(unpacked)


def _gzip_or_zlib(data: memoryview, most: int) -> bytes:
    return _deflate(data, most, wbits=zlib.MAX_WBITS | 32)


def _zip_entry(data: memoryview, most: int) -> bytes:
    name_size, extra_size = _ZIP_HEADER.unpack_from(data)
    return _deflate(data[_ZIP_HEADER.size + name_size + extra_size :], most)


def _bzip2(data: memoryview, most: int) -> bytes:
    return bz2.BZ2Decompressor().decompress(data, most)


def _xz(data: memoryview, most: int) -> bytes:
    return lzma.LZMADecompressor(memlimit=MAX_UNPACKED_BYTES).decompress(data, most)


def _zstandard(data: memoryview, most: int) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(data).read(most)


def _brotli(data: memoryview, most: int) -> bytes:
    return bytes(brotli.Decompressor().process(data, output_buffer_limit=most))


# How each format starts. Those with no mark of their own are tried on the whole.
_FORMATS: list[tuple[re.Pattern[bytes], Unpacker]] = [
    (re.compile(rb"\x1f\x8b\x08|\x78[\x01\x9c\xda]|\A\x78\x5e"), _gzip_or_zlib),
    (re.compile(rb"PK\x03\x04"), _zip_entry),
    (re.compile(rb"BZh\d1AY&SY"), _bzip2),
    (re.compile(rb"\xfd7zXZ\0"), _xz),
    (re.compile(rb"\x28\xb5\x2f\xfd"), _zstandard),
    (re.compile(rb"\A"), _deflate),
    (re.compile(rb"\A"), _brotli),
]


class Unpacking:
    """Iterating gives the bytes themselves, and then all that can be unpacked from them."""

    def __init__(self, sent: bytes) -> None:
        self._sent = sent
        self._room = MAX_UNPACKED_BYTES

    def __iter__(self) -> Iterator[bytes]:
        return self._layers(self._sent, MAX_DEPTH)

    @property
    def is_whole(self) -> bool:
        """Whether it all fitted, once it has been iterated over."""
        return self._room > 0

    def _layers(self, data: bytes, depth: int) -> Iterator[bytes]:
        yield data
        if not depth:
            return
        for inner in self._unpacked(data):
            yield from self._layers(inner, depth - 1)
        for decoded in islice(_decoded(data), MAX_STREAMS):
            yield from self._layers(decoded, depth - 1)

    def _unpacked(self, data: bytes) -> Iterator[bytes]:
        for mark, unpack in _FORMATS:
            for start in islice(mark.finditer(data), MAX_STREAMS):
                if not self.is_whole:
                    return
                try:
                    inner = unpack(memoryview(data)[start.start() :], self._room)
                except _NOT_OF_THAT_FORMAT:
                    continue
                self._room -= len(inner)
                yield inner


def _decoded(data: bytes) -> Iterator[bytes]:
    """The bytes behind each long run of hex or base64."""
    for run in _BASE64.finditer(unquote_to_bytes(data)):
        letters = re.sub(rb"\s|\\n", b"", run[0])
        with suppress(binascii.Error):
            if re.fullmatch(rb"(?i)[0-9a-f]+", letters):
                yield binascii.unhexlify(letters)
            else:
                yield base64.b64decode(letters + b"==", altchars=b"-_")
