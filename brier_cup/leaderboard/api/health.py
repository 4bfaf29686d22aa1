from dataclasses import asdict
from typing import Literal

from django.conf import settings
from django.db import Error
from django.http import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup import __version__
from brier_cup.fixtures_app import competitions
from brier_cup.leaderboard.api import contents, shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.errors import Unavailable
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.monitoring import readiness


class Health(PublicView):
    @operation("health", shapes.Health, errors=[503], tags=[contents.SITE])
    def get(self, request: Request) -> Response:
        """Liveness: 200 for as long as the database answers."""
        try:
            stale = [each.slug for each in competitions.followed() if each.stale]
        except Error:
            raise Unavailable("The database does not answer.", "database_down") from None
        about = {"version": __version__, "demo": settings.DEMO_MODE, "stale_feeds": stale}
        return Response({"status": "ok", **about})


class ReadinessCheck(shapes.Shape):
    ok: bool
    detail: str
    warning: bool
    """It passes, but deserves a look."""


class Readiness(shapes.Shape):
    status: Literal["ready", "not_ready"]
    checks: dict[str, ReadinessCheck]
    """`database` and, if that answers, `scheduler`, `workers`, `feeds`, `backlog` and `disk`."""


class Ready(PublicView):
    @extend_schema(
        "ready",
        tags=[contents.SITE],
        responses={
            200: OpenApiResponse(Readiness, "Every check passes"),
            503: OpenApiResponse(Readiness, "A check fails"),
        },
    )
    def get(self, request: Request) -> Response:
        """Readiness: 200 while the jobs run, the feeds are fresh and no work is overdue."""
        checks = readiness.checks()
        ready = all(each.ok for each in checks.values())
        body = {
            "status": "ready" if ready else "not_ready",
            "checks": {name: asdict(each) for name, each in checks.items()},
        }
        return Response(body, 200 if ready else 503)

    def set_caching(self, response: HttpResponseBase) -> None:
        add_never_cache_headers(response)
