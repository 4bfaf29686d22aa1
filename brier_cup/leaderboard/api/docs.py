"""The schema, and the page that browses it."""

from functools import cache
from typing import Any

from csp.decorators import csp_update
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.decorators import method_decorator
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.leaderboard.api import contents
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.openapi import operation


@cache
def document() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


class Schema(PublicView):
    renderer_classes = (JSONRenderer, OpenApiJsonRenderer)

    @operation("schema", {"type": "object"}, errors=(), tags=[contents.SITE])
    def get(self, request: Request) -> Response:
        """This document, as OpenAPI 3.1."""
        return Response(document())


class Template(PublicView):
    schema = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Only an error here is JSON, so a caller need not accept it."""
        return super().perform_content_negotiation(request, force=True)


class Page(Template):
    # Swagger UI's stylesheet holds its icons as data: addresses.
    @method_decorator(csp_update({"img-src": ["'self'", "data:"]}))
    def get(self, request: Request) -> HttpResponse:
        return render(request._request, "api/docs.html")


class Script(Template):
    """Apart from the page, so that the policy need allow no inline script."""

    def get(self, request: Request) -> HttpResponse:
        context = {"csrf_cookie": settings.CSRF_COOKIE_NAME}
        return render(request._request, "api/docs.js", context, "text/javascript")
