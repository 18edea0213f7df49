"""Sending stored text and stored files to a reader."""

import hashlib
import mimetypes

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseNotModified

from reviews.publishing import blobs

HTML = "text/html; charset=utf-8"
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")

mimetypes.add_type("image/webp", ".webp")  # Python knows it from 3.13.


class Body:
    """Text that is ready to send, as often as it is asked for."""

    def __init__(self, text: str, content_type: str = HTML, *, status: int = 200) -> None:
        self.content = text.encode()
        self.content_type = content_type
        self.status = status
        self.etag = f'"{hashlib.sha1(self.content, usedforsecurity=False).hexdigest()}"'

    def answer(self, request: HttpRequest) -> HttpResponse:
        """Clients may keep it, but must ask each time whether it holds: no score goes stale."""
        # ConditionalGetMiddleware would slow every reader down: see `make bench ARGS=plumbing`.
        headers = {"ETag": self.etag, "Cache-Control": "no-cache"}
        if self.status == 200 and self.etag in request.META.get("HTTP_IF_NONE_MATCH", ""):
            return HttpResponseNotModified(headers=headers)
        headers["Content-Length"] = str(len(self.content))
        return HttpResponse(self.content, self.content_type, self.status, headers=headers)


def serve(
    request: HttpRequest, text: str, content_type: str = HTML, *, status: int = 200
) -> HttpResponse:
    return Body(text, content_type, status=status).answer(request)


def download(sha256: str, name: str, *, is_picture: bool) -> FileResponse:
    """A picture shows in the page. Anything else is saved, so that no upload can run as a page."""
    if is_picture and mimetypes.guess_type(name)[0] in PICTURES:
        return FileResponse(blobs.opened(sha256), filename=name)
    kind = "application/octet-stream"
    return FileResponse(blobs.opened(sha256), filename=name, as_attachment=True, content_type=kind)
