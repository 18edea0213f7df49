"""Handing freed memory back to the system, which glibc does not do by itself.

It keeps a heap for each thread, and shrinks one only from its end. Saving or publishing a large
document frees tens of megabytes below something that stays, in each of a worker's threads in turn.
"""

import ctypes
import platform

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase

from rocky.middleware import Handler

_M_ARENA_MAX = -8


def trim_after_writes(get_response: Handler) -> Handler:
    """Middleware. Its place is behind `readers_first`, so that it costs readers nothing."""
    if platform.libc_ver()[0] != "glibc":
        raise MiddlewareNotUsed
    libc = ctypes.CDLL(None)
    # Threads that start from now on share a heap, so each can use what another has freed.
    libc.mallopt(_M_ARENA_MAX, 1)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if request.method not in ("GET", "HEAD") and response.status_code < 400:
            libc.malloc_trim(ctypes.c_size_t(0))
        return response

    return middleware
