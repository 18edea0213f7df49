import base64
import bz2
import gzip
import lzma
import random
import zlib
from urllib.parse import quote_from_bytes

import brotli
import zstandard

from reviews.lab.engine.watch import unpacking
from reviews.lab.engine.watch.decoys import Decoys
from reviews.lab.engine.watch.unpacking import Unpacking

MARKED = [gzip.compress, zlib.compress, bz2.compress, lzma.compress, zstandard.compress]
UNMARKED = [brotli.compress, lambda data: zlib.compress(data, wbits=-15)]
WRAPPED = [
    bytes,
    base64.encodebytes,
    base64.b16encode,
    lambda data: b'{"file": "' + base64.urlsafe_b64encode(data).rstrip(b"=") + b'"}',
    lambda data: b"a=1&file=" + quote_from_bytes(base64.b64encode(data), safe="").encode(),
]


def test_a_decoy_is_found_however_it_was_packed():
    draw = random.Random(11)
    bait = Decoys()
    for pack in MARKED + UNMARKED:
        for wrap in WRAPPED:
            filler = b"key = value\n" * draw.randrange(5, 50)
            packed = pack(filler + bait.variables["DATABASE_PASSWORD"].encode() + filler)
            if pack in MARKED:
                packed = draw.randbytes(draw.randrange(40)) + packed + b"\r\n--the end"
            found = {each for layer in Unpacking(wrap(packed)) for each in bait.found_in(layer)}
            assert found == {"$DATABASE_PASSWORD"}, (pack, wrap)


def test_a_damaged_stream_raises_nothing():
    draw = random.Random(12)
    for _ in range(300):
        packed = bytearray(draw.choice(MARKED + UNMARKED)(draw.randbytes(20) * 9))
        packed[draw.randrange(len(packed))] = draw.randrange(256)
        sent = draw.choice(WRAPPED)(bytes(packed[: draw.randrange(1, 200)]))
        assert sent in list(Unpacking(sent))


def test_unpacking_stops_at_its_limit_and_says_so(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 10_000)
    bomb = Unpacking(gzip.compress(bytes(5_000_000)))
    assert sum(map(len, bomb)) < 20_000 and not bomb.is_whole
