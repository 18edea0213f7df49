"""Stored text as an HTTP response."""

import hashlib
import mimetypes

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseNotModified

from reviews.publishing import blobs

HTML = "text/html; charset=utf-8"
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")

mimetypes.add_type("image/webp", ".webp")  # Python knows it from 3.13.


def serve(
    request: HttpRequest, text: str, content_type: str = HTML, *, status: int = 200
) -> HttpResponse:
    """Clients may keep it, but must ask each time whether it still holds: no score goes stale."""
    # ConditionalGetMiddleware would slow every reader down: see `make bench ARGS=plumbing`.
    body = text.encode()
    etag = f'"{hashlib.sha1(body, usedforsecurity=False).hexdigest()}"'
    headers = {"ETag": etag, "Cache-Control": "no-cache"}
    if status == 200 and etag in request.META.get("HTTP_IF_NONE_MATCH", ""):
        return HttpResponseNotModified(headers=headers)
    headers["Content-Length"] = str(len(body))
    return HttpResponse(body, content_type=content_type, status=status, headers=headers)


def download(sha256: str, name: str, *, is_picture: bool) -> FileResponse:
    """A picture shows in the page. Anything else is saved, so that no upload can run as a page."""
    if is_picture and mimetypes.guess_type(name)[0] in PICTURES:
        return FileResponse(blobs.opened(sha256), filename=name)
    kind = "application/octet-stream"
    return FileResponse(blobs.opened(sha256), filename=name, as_attachment=True, content_type=kind)
