import random
import threading
import time
from contextlib import suppress
from itertools import pairwise

import pytest

from reviews.execution.sandbox.network import exchange, services
from reviews.execution.sandbox.network.failures import is_a_failure
from reviews.execution.sandbox.network.names import Names
from reviews.execution.sandbox.network.services import Service, Services
from tests.support import needs
from tests.support.loopback import Handler, listen

slow = pytest.mark.slow

KEY = "made-up-key-for-the-stand-in"
URL = "http://model.service.invalid/v1"


class StandIn(Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with suppress(OSError):
            getattr(self, self.path.removeprefix("/v1/"))(body)

    def size(self, body):
        self.reply(200, str(len(body)).encode() + bytes(3_000_000))

    def limited(self, body):
        self.server.asked.append(body)
        headers = {"Retry-After": "1", "X-RateLimit-Remaining": "0", "X-Account": "ours"}
        self.reply(429 if self.server.asked.count(body) == 1 else 200, b"", headers)

    def stream(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"first " + KEY[:9].encode())
        was_heard = self.server.heard.wait(20)
        self.wfile.write(KEY[9:].encode() + (b" second" if was_heard else b" too late"))

    def drip(self, body):
        self.send_response(200)
        self.end_headers()
        for _ in range(300):
            self.wfile.write(b".")
            time.sleep(0.1)

    def cut(self, body):
        self.send_response(200)
        self.send_header("Content-Length", "100")
        self.end_headers()
        self.wfile.write(b"half")


@pytest.fixture
def ask(sandbox):
    """Runs a script beside a service, and returns the run and whether the service failed it."""
    needs.program("curl")
    with listen(StandIn) as server:
        server.asked, server.heard = [], threading.Event()
        service = Service(url=f"http://127.0.0.1:{server.server_port}/v1", header="Key", key=KEY)
        box = sandbox(is_watched=True)
        box.offer(Services({"model": service}, 50))

        def ask(script):
            run = box.run(script, on_output=lambda text: "first" in text and server.heard.set())
            return run, any(contact.answer == "unreachable" for contact in run.contacts)

        yield ask


@slow
@pytest.mark.parametrize("route", ["", "--proxytunnel", "--noproxy '*'"])
def test_a_large_request_in_chunks_and_its_answer_pass_whole_by_any_route(ask, route):
    post = f"curl -sS {route} -X POST -T - {URL}/size"
    run, failed = ask(f"head -c 9000000 /dev/zero | {post} > ~/a; wc -c < ~/a; head -c 7 ~/a")
    assert (run.output, failed) == ("3000007\n9000000", False)


@slow
def test_a_body_past_the_limit_is_refused_and_never_cut(ask, monkeypatch):
    monkeypatch.setattr(exchange, "MAX_BODY_BYTES", 1000)
    run, failed = ask(f"seq 1000 | curl -sS -w '%{{http_code}}' -d @- {URL}/size")
    assert run.output.endswith("413") and failed


@slow
def test_a_limit_comes_with_its_headers_and_counts_until_it_is_retried(ask):
    run, failed = ask(f"curl -si --retry 1 -d a {URL}/limited")
    assert "Retry-After: 1" in run.output and "X-RateLimit-Remaining: 0" in run.output
    assert "X-Account" not in run.output and not failed
    assert ask(f"curl -s -d b {URL}/limited; curl -s -d a {URL}/limited")[1]
    assert not ask("true")[1]


@slow
def test_a_stream_is_passed_on_as_it_comes_without_the_key(ask):
    run, failed = ask(f"curl -sSN -d a {URL}/stream")
    assert (run.output, failed) == ("first [key] second", False)


@slow
@pytest.mark.parametrize("path", ["drip", "cut"])
def test_an_answer_that_is_not_whole_in_time_is_seen_to_be_broken(ask, monkeypatch, path):
    monkeypatch.setattr(services, "ANSWER_SECONDS", 0.5)
    run, failed = ask(f"curl -s -d a {URL}/{path}")
    assert failed and not run.passed and len(run.output) < 100


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (402, b"", True),
        (529, b"", True),
        (400, b'{"error": {"message": "Your credit balance is too low."}}', True),
        (400, b'{"error": {"message": "messages: field required"}}', False),
        (200, b'data: {"text": "a"}\n\nevent: error\ndata: {}\n\n', True),
        (200, b'data: {"text": "a"}\r\n\r\ndata: {"error": {"code": 502}}\r\n\r\n', True),
        (200, b'{"done": false}\n{"error": "the model stopped"}\n', True),
        (200, b'{\n "error": {"code": 429}\n}', True),
        (200, b'data: {"error": null, "text": "say \\"error\\": no credit"}\n\n', False),
    ],
)
def test_a_services_own_failures(status, body, expected):
    assert is_a_failure(status, body) == expected


def test_a_key_is_masked_however_its_stream_is_cut():
    draw = random.Random(3)
    for _ in range(300):
        text = b"".join(draw.choices([b"abcab", b"ab", b"a", b"x", b"abca"], k=12))
        cuts = [0, *sorted(draw.sample(range(len(text)), 5)), len(text)]
        chunks = [text[start:end] for start, end in pairwise(cuts)]
        assert b"".join(services._without(b"abcab", chunks)) == text.replace(b"abcab", b"[key]")


def test_any_datagram_gets_an_answer_or_a_value_error():
    query = b"\0\1\1\0\0\1\0\0\0\0\0\0\7made-up\7invalid\0\0\1\0\1"
    names = Names()
    reply, name = names.answer(query)
    assert name == names.host_at(".".join(map(str, reply[-4:]))) == "made-up.invalid"
    draw = random.Random(5)
    for _ in range(500):
        changed = bytearray(query)
        changed[draw.randrange(len(query))] = draw.randrange(256)
        with suppress(ValueError):
            assert (names.answer(bytes(changed))[1] or "").isprintable()
