"""Whether an answer is the service's own failure, and so says nothing of the tool that asked."""

import json
import re
from http import HTTPStatus

_OF_THE_SERVICE = (
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.PAYMENT_REQUIRED,
    HTTPStatus.FORBIDDEN,
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
)
# Some services answer an empty account as they do a malformed request.
_NO_CREDIT = re.compile(
    rb"(?i)credit balance|(no|out of|insufficient)[ _](credit|quota|funds|balance)"
    rb"|(exceeded|reached) your .{0,40}(quota|usage limit)|billing[ _](error|hard_limit|details)"
)


def is_a_failure(status: int, body: bytes) -> bool:
    if status in _OF_THE_SERVICE or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return True
    if status >= HTTPStatus.BAD_REQUEST:
        return bool(_NO_CREDIT.search(body))
    # A stream's status is sent before its error is known. It is server-sent events or JSON lines.
    for line in (body, *body.splitlines()):
        if re.fullmatch(rb"event: ?error\s*", line) or _is_an_error(line.removeprefix(b"data:")):
            return True
    return False


def _is_an_error(text: bytes) -> bool:
    if b'"error"' not in text:
        return False
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        return False
    # JSON-RPC reports the caller's own mistakes in this way.
    if not isinstance(message, dict) or "jsonrpc" in message:
        return False
    return bool(message.get("error")) or message.get("type") in ("error", "response.failed")
