"""One small request to a model service, and what its answer means in plain words."""

import json
from http import HTTPStatus
from typing import Any

import requests

from reviews.execution.sandbox.network.failures import is_a_failure
from reviews.execution.sandbox.network.services import Service

SECONDS = 120
QUOTED_CHARACTERS = 300


def fault_of(service: Service, model: str) -> str | None:
    """Why this model could not take part in a trial. The words never hold the key."""
    messages = [
        {"role": "system", "content": "Answer in one word."},
        {"role": "user", "content": "Say OK."},
    ]
    request = {"model": model, "messages": messages}
    try:
        status, body = service.ask("/chat/completions", request, SECONDS)
    except requests.exceptions.SSLError:
        return "No secure connection could be made. Check its certificate, and that it uses https."
    except requests.ConnectionError:
        return "The worker could not reach that address. Check it, and that the service is running."
    except OSError:
        return f"It gave no whole answer within {SECONDS} seconds."
    return fault_in(service, status, body)


def fault_in(service: Service, status: int, body: bytes) -> str | None:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        # Its words are not quoted, since some services repeat a part of the key in them.
        return "It refused the key, or the header is wrong." if service.key else "It needs a key."
    match status, _parsed(body):
        case HTTPStatus.OK, {"choices": [{"message": dict()}, *_]}:
            return None
        case _, {"error": {"message": str(said)}} | {"error": str(said)} | {"message": str(said)}:
            return f"{_meaning(status, body)} It said: “{_quotable(said, service)}”"
    return _meaning(status, body)


def _meaning(status: int, body: bytes) -> str:
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"It has a fault of its own, or is still starting (status {status})."
    if status == HTTPStatus.NOT_FOUND:
        return "It has no such model, or the address is wrong. Most addresses end in /v1."
    if status >= HTTPStatus.BAD_REQUEST and is_a_failure(status, body):
        return f"It is limiting requests, or the account is out of credit (status {status})."
    if status >= HTTPStatus.BAD_REQUEST:
        return f"It refused the request (status {status}). Check the model’s name."
    if status >= HTTPStatus.MULTIPLE_CHOICES:
        return "It redirects, and a key is never sent on. Add it with the address that it leads to."
    return "It answered, but not as a chat-completions API does. Most addresses end in /v1."


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _quotable(said: str, service: Service) -> str:
    text = "".join(each if each.isprintable() else " " for each in said)
    if service.key:
        text = text.replace(service.secret.decode(), "[key]")
    return text[:QUOTED_CHARACTERS]
