"""Keeping anyone's text from turning round the words that stand beside it.

Unicode's embeddings, overrides and isolates act until they are closed, so one that a name leaves
open reverses the grade that follows it. Markup cannot contain them in a title or a feed. They are
left out of what is shown, and right-to-left scripts read rightly without them.
"""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]

_SHOWN_TYPES = ("text/html", "application/atom+xml")
# U+202A to U+202E and U+2066 to U+2069, in UTF-8.
_CONTROL = re.compile(rb"\xe2(?:\x80[\xaa-\xae]|\x81[\xa6-\xa9])")
# A form must send back just what is stored. Users' text has its "<" and ">" escaped, so it cannot
# pass for one of these tags.
_SENT_BACK = re.compile(rb"(<textarea\b.*?</textarea>|<(?:input|button|option)\b[^>]*>)", re.DOTALL)


def without_controls(page: bytes) -> bytes:
    """HTML or XML without direction controls, other than in the values of its forms."""
    pieces = _SENT_BACK.split(page)
    pieces[::2] = [_CONTROL.sub(b"", shown) for shown in pieces[::2]]
    return b"".join(pieces)


def middleware(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        is_shown = response.get("Content-Type", "").startswith(_SHOWN_TYPES)
        if is_shown and isinstance(response, HttpResponse) and _CONTROL.search(response.content):
            response.content = without_controls(response.content)
            response["Content-Length"] = str(len(response.content))
        return response

    return respond
