import mmap
import platform
from pathlib import Path

import pytest
from django.http import HttpResponse
from django.urls import path

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")

kept = []


def write_a_large_document(request):
    """Use 100 MB, and keep a little of it, spread over the heap."""
    pieces = [b"a" * 50_000 for _ in range(2_000)]
    kept.extend(pieces[::100])
    request.peak = megabytes()
    return HttpResponse()


urlpatterns = [path("write/", write_a_large_document)]


def megabytes():
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    return resident_pages * mmap.PAGESIZE / 1024**2


@pytest.mark.urls(__name__)
def test_what_a_write_frees_goes_back_to_the_system(db, client):
    request = client.post("/write/").wsgi_request
    assert megabytes() < request.peak - 50
