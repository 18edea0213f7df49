"""Why GitHub refused a request, and whether waiting will help."""

import time
from http import HTTPStatus

import requests

SECONDARY_LIMIT_SECONDS = 60
FAULT_SECONDS = 2

_PASSING_FAULTS = (500, 502, 503, 504)
# Every cause of a 403 has the same status, so only words in its message tell them apart.
_FORBIDDEN = {
    "oauth app access restrictions": (
        "The organization limits which OAuth apps may read it. Ask one of its owners to approve "
        "this site's app, then give access again."
    ),
    "saml": (
        "The organization requires single sign-on. Sign in to it on GitHub, then give access "
        "again, or authorize the token for it."
    ),
    "ip allow list": (
        "The organization allows only listed IP addresses. Ask one of its owners to list this "
        "server's."
    ),
    "resource not accessible": (
        "The token lacks a permission. It must be able to read the repository's contents, checks "
        "and commit statuses."
    ),
    "personal access token": (
        "The organization does not accept this kind of token, or one that lasts so long. Use a "
        "token that meets its policy."
    ),
    "login attempts": (
        "GitHub has locked Rocky out after too many bad tokens. Check the token, and try later."
    ),
    "suspended": "The GitHub account is suspended. Use another, or ask GitHub's support.",
    "access blocked": "GitHub has blocked this repository. Only its owner can have that lifted.",
}


def seconds_to_wait(response: requests.Response, retries: int) -> float | None:
    """How long until the same request may work, or `None` if waiting will not help."""
    is_fault = response.status_code in _PASSING_FAULTS
    if not (is_fault or _is_limited(response)):
        return None
    headers = response.headers
    if headers.get("Retry-After", "").isdecimal():
        return int(headers["Retry-After"])
    reset = headers.get("X-RateLimit-Reset", "")
    if _is_spent(response) and reset.isdecimal():
        return max(1, int(reset) - time.time())
    return (FAULT_SECONDS if is_fault else SECONDARY_LIMIT_SECONDS) << retries


def explain(response: requests.Response) -> str:
    """The cause and the cure. GitHub's own words can name the server, and may be published."""
    status = response.status_code
    if _is_limited(response):
        wait = seconds_to_wait(response, 0)
        said = f"GitHub's rate limit was reached. Try again in {wait:.0f} s."
        if "Authorization" not in response.request.headers and _is_spent(response):
            said += " Requests with a token get more."
        return said
    if status in (HTTPStatus.FORBIDDEN, HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS):
        message = _message(response)
        unknown = "GitHub forbids this request. Check that the account can open the repository."
        return next((said for words, said in _FORBIDDEN.items() if words in message), unknown)
    if status == HTTPStatus.UNAUTHORIZED:
        return "GitHub did not accept the token."
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY):
        return "GitHub has no such repository or commit, or does not let Rocky see it."
    if status in _PASSING_FAULTS:
        return f"GitHub is failing, with status {status}. Try again later."
    return f"GitHub answered with status {status}."


def _is_limited(response: requests.Response) -> bool:
    if response.status_code != HTTPStatus.FORBIDDEN:
        return response.status_code == HTTPStatus.TOO_MANY_REQUESTS
    # A secondary limit may come with no header at all.
    says_so = any(words in _message(response) for words in ("rate limit", "abuse detection"))
    return says_so or _is_spent(response) or "Retry-After" in response.headers


def _is_spent(response: requests.Response) -> bool:
    return response.headers.get("X-RateLimit-Remaining") == "0"


def _message(response: requests.Response) -> str:
    try:
        return str(response.json()["message"]).lower()
    except (ValueError, KeyError, TypeError):
        return ""
