"""gzip for large public answers, over which zlib would take longer than making them did."""

from collections.abc import Iterable, Iterator
from typing import cast

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.middleware import gzip
from django.utils.cache import patch_vary_headers
from isal import isal_zlib

LARGE = 100_000
WITH_GZIP_HEADER = 31


def _packed(pieces: Iterable[bytes]) -> Iterator[bytes]:
    packer = isal_zlib.compressobj(wbits=WITH_GZIP_HEADER)
    for piece in pieces:
        yield packer.compress(piece) + packer.flush(isal_zlib.Z_SYNC_FLUSH)  # holds nothing back
    yield packer.flush()


class Gzip(gzip.GZipMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        # The rest are left to Django, whose random padding hides a page's secrets from BREACH.
        public = response.get("Cache-Control") == "no-cache"
        wanted = gzip.re_accepts_gzip.search(request.headers.get("Accept-Encoding", ""))
        if not (public and wanted) or response.has_header("Content-Encoding"):
            return super().process_response(request, response)
        if isinstance(response, StreamingHttpResponse):
            response.streaming_content = _packed(cast(Iterator[bytes], response.streaming_content))
        elif isinstance(response, HttpResponse) and len(response.content) >= LARGE:
            response.content = b"".join(_packed([response.content]))
            response["Content-Length"] = len(response.content)
        else:
            return super().process_response(request, response)
        response["Content-Encoding"] = "gzip"
        patch_vary_headers(response, ["Accept-Encoding"])
        if response.get("ETag", "").startswith('"'):
            response["ETag"] = f"W/{response['ETag']}"
        return response
