"""One attempt's way to the model. It answers from a recording while that lasts, and records."""

import re
import threading
from collections.abc import Callable, Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

from rapidfuzz.distance import Prefix

from reviews.execution.sandbox.network.exchange import Exchange
from reviews.execution.sandbox.network.services import Answered, Services
from reviews.lab.engine.trials.recordings import MAX_RECORDING_BYTES, Turn, requests_of

_MODEL = re.compile(r'"model": ?"[^"]*"')


class TapedServices(Services):
    def __init__(
        self,
        services: Services,
        recorded: Sequence[Turn],
        *,
        most_turns: int,
        is_a_replay: bool,
        redact: Callable[[str], str],
        on_turn: Callable[[Turn], None],
    ) -> None:
        super().__init__()
        self.by_host = services.by_host
        self.turns = list(recorded)
        self.parted: str | None = None
        """Where the attempt first left the record."""
        self.limit: str | None = None
        """The attempt's own limit that it has reached."""
        self.refusal: str | None = None
        """What the service last said in refusing a request, before it had answered any."""
        self.is_out_of_requests = False
        self._services = services
        self._unused = list(zip(requests_of(recorded), recorded, strict=True))
        self._last_request = self._unused[-1][0] if recorded else ""
        self._most_turns = most_turns
        self._is_a_replay = is_a_replay
        self._redact = redact
        self._on_turn = on_turn
        self._under_way = 0
        self._lock = threading.Lock()

    def admit(self, url: str) -> None:
        """`relay` counts a request, unless it is answered from the record."""

    def relay(self, exchange: Exchange, url: str) -> Answered | None:
        request = self._redact(exchange.body.decode(errors="replace")).replace("\0", "")
        path = urlsplit(url).path
        with self._lock:
            turn = self._recorded(path, request)
            # An agent may also ask for what the service does not have, and that is not recorded.
            is_asking_the_model = any(each.path == path for each in self.turns)
            if not turn and len(self.turns) + self._under_way >= self._most_turns:
                self.limit = "It reached the limit on turns"
            elif not turn and self._is_a_replay and is_asking_the_model:
                self.limit = "It asked more than was recorded"
            is_live = not (turn or self._is_a_replay or self.limit)
            self._under_way += is_live
        if turn:
            headers = [("Content-Type", turn.content_type)]
            exchange.answer(turn.status, headers, [turn.answer.encode()])
        elif is_live:
            self._ask(exchange, url, request)
        else:
            exchange.say(HTTPStatus.BAD_REQUEST, "This attempt may make no more requests")
        return None

    def _ask(self, exchange: Exchange, url: str, request: str) -> None:
        answered = None
        try:
            self._services.admit(url)
            answered = super().relay(exchange, url)
        except PermissionError:
            self.is_out_of_requests = True
            raise
        finally:
            with self._lock:
                self._under_way -= 1
                if answered:
                    self._record(urlsplit(url).path, request, answered)

    def _recorded(self, path: str, request: str) -> Turn | None:
        """The same request's turn or, since a command's output may vary, the next of its kind."""
        alike = [
            (recorded, turn)
            for recorded, turn in self._unused
            if turn.path == path and _MODEL.findall(recorded)[:1] == _MODEL.findall(request)[:1]
        ]
        if not alike:
            return None
        recorded, turn = next((each for each in alike if each[0] == request), alike[0])
        if recorded != request and not self.parted:
            at = max(Prefix.similarity(recorded, request) - 20, 0)
            self.parted = (
                f"Request {self.turns.index(turn) + 1} had “{recorded[at : at + 100]}”, "
                f"and now has “{request[at : at + 100]}”."
            )
        self._unused.remove((recorded, turn))
        return turn

    def _record(self, path: str, request: str, answered: Answered) -> None:
        answer = self._redact(answered.body.decode(errors="replace")).replace("\0", "")
        if answered.status >= HTTPStatus.BAD_REQUEST and not self.turns:
            self.refusal = answer[:300]
            return
        turn = Turn.after(
            self._last_request,
            request,
            path=path,
            status=answered.status,
            content_type=answered.content_type,
            answer=answer,
        )
        size = sum(len(each.added) + len(each.answer) for each in (*self.turns, turn))
        if size > MAX_RECORDING_BYTES:
            self.limit = "Its conversation reached the limit on size"
            return
        self._last_request = request
        self.turns.append(turn)
        self._on_turn(turn)
