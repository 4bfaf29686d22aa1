from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware import gzip
from django.utils.cache import patch_vary_headers
from isal import igzip

LARGE = 100_000


class Gzip(gzip.GZipMiddleware):
    """zlib would take longer over a large public answer than making it did."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if not (
            isinstance(response, HttpResponse)
            # Django pads the rest at random, which hides a secret in a page from BREACH.
            and response.get("Cache-Control") == "no-cache"
            and len(response.content) >= LARGE
            and not response.has_header("Content-Encoding")
            and gzip.re_accepts_gzip.search(request.headers.get("Accept-Encoding", ""))
        ):
            return super().process_response(request, response)
        response.content = igzip.compress(response.content, mtime=0)
        response["Content-Encoding"], response["Content-Length"] = "gzip", len(response.content)
        patch_vary_headers(response, ["Accept-Encoding"])
        if response.get("ETag", "").startswith('"'):
            response["ETag"] = f"W/{response['ETag']}"
        return response
