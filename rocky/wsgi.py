"""The site for any WSGI server, with the limits on a body that `rocky serve` has."""

import os

import django
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponseBase

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rocky.settings")
django.setup(set_prefix=False)

# These import models, so Django has to be set up first.
from rocky import bodies, errors  # noqa: E402


class Handler(WSGIHandler):
    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        # Django reads no more than the declared length, and so nothing of a body in chunks.
        try:
            declared = int(request.META.get("CONTENT_LENGTH", ""))
        except ValueError:
            declared = 0
        if declared > bodies.ANYONES_BYTES:
            limit = bodies.limit_for(request)
            if declared > limit.size:
                return limit.refusal
        is_in_chunks = not declared and "HTTP_TRANSFER_ENCODING" in request.META
        if is_in_chunks and request.method not in ("GET", "HEAD"):
            message = "This server takes a body only with a Content-Length."
            return errors.explained(request.path, 411, "Length required", message)
        return super().get_response(request)


application = Handler()
