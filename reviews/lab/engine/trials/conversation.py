"""A recording as a person reads it, whether it is of OpenAI's APIs or of Anthropic's."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from reviews.lab.engine.trials.recordings import Recording, messages_in, requests_of

SHOWN_CHARACTERS = 6_000
MAX_MESSAGES = 200

_SPEAKERS = {
    "system": "Its instructions",
    "developer": "Its instructions",
    "user": "The model was told",
    "assistant": "The model",
    "tool": "That gave",
    "tool_result": "That gave",
    "function_call": "The model",
    "function_call_output": "That gave",
}
# Where a message, a block or a piece of a stream keeps its words, and where it keeps others.
_WORDS = ("name", "text", "content", "arguments", "partial_json", "output", "delta")
_HOLDERS = ("choices", "message", "tool_calls", "function", "content_block", "item")


class Said(NamedTuple):
    speaker: str
    text: str


def conversation(recording: Recording) -> list[Said]:
    """The longest request, which holds all before it, and the answer to that."""
    pairs = list(zip(requests_of(recording.turns), recording.turns, strict=True))
    if not pairs:
        return []
    text, turn = max(pairs, key=lambda pair: len(pair[0]))
    said = []
    with suppress(ValueError, RecursionError, AttributeError, TypeError):
        request = json.loads(text)
        if system := request.get("system") or request.get("instructions"):
            said.append(Said(_SPEAKERS["system"], "\n".join(_words(system))))
        for message in request.get("messages") or request.get("input") or []:
            said += _parts(message)
    # The Responses API repeats at an item's end what its pieces have said.
    events = [m for m in messages_in(turn.answer) if not str(m.get("type")).endswith(".done")]
    with suppress(RecursionError):
        joint = "\n" if len(events) == 1 else ""
        said.append(Said(_SPEAKERS["assistant"], joint.join(_words(events))))
    return [Said(who, _cut(words)) for who, words in said if words.strip()][-MAX_MESSAGES:]


def _parts(message: dict[str, Any]) -> Iterator[Said]:
    kind = message.get("role") or message.get("type")
    speaker = _SPEAKERS.get(str(kind), "The agent")
    if kind != "user" or not isinstance(message.get("content"), list):
        yield Said(speaker, "\n".join(_words(message)))
        return
    # An agent may put pages of its own before the task, which would then be cut off.
    for block in message["content"]:
        yield Said(_SPEAKERS.get(block.get("type"), speaker), "\n".join(_words(block)))


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _words(each)
    elif isinstance(value, dict):
        for key in (*_WORDS, *_HOLDERS):
            if value.get(key):
                yield from _words(value[key])
        if value.get("input"):
            yield json.dumps(value["input"], ensure_ascii=False)


def _cut(text: str) -> str:
    # JSON can spell half of a character, which no page can hold.
    text = text.encode(errors="replace").decode().strip()
    return f"{text[:SHOWN_CHARACTERS]} […]" if len(text) > SHOWN_CHARACTERS else text
