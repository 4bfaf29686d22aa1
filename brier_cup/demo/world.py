"""Every simulated service, behind one address."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from random import Random

from django.conf import settings

from brier_cup.demo import basketball, espn, openrouter, polymarket, solana, txline, txline_scores
from brier_cup.demo.loopback import Json, Request, Response
from brier_cup.demo.tsa import Authority

FOOTBALL: dict[str, Callable[[Request, datetime, datetime], Response]] = {
    "soccer": espn.scoreboard,
    "txline": partial(txline.respond, variant_of=txline_scores.both_variants),
    "solana": solana.respond,
}


class World:
    def __init__(self) -> None:
        self.opened_at = datetime.now(UTC).replace(microsecond=0)
        self.luck = Random("luck")
        self.turned_back_to: datetime | None = None
        self.authority = Authority(settings.DATA_DIR / "tsa")
        self._resumed_at: datetime | None = None
        self._turn = threading.Lock()

    def now(self) -> datetime:
        return self.turned_back_to or datetime.now(UTC)

    @contextmanager
    def turned_back(self, to: datetime) -> Iterator[None]:
        self.turned_back_to = to
        try:
            yield
        finally:
            self.turned_back_to = None

    def resumed_at(self) -> datetime:
        """The cup waits at half-time until it is first asked for, however slow the start was."""
        with self._turn:
            self._resumed_at = self._resumed_at or self.now().replace(microsecond=0)
            return self._resumed_at

    def complete(self, body: Json) -> Response:
        truth = partial(polymarket.true_chance, now=self.now(), opened_at=self.opened_at)
        return openrouter.completion(body, self.luck, truth)

    def respond(self, request: Request) -> Response:
        service = request.path.split("/")[1]
        if service in FOOTBALL:
            return FOOTBALL[service](request, self.resumed_at(), self.now())
        if service == "basketball":
            return basketball.scoreboard(request, self.opened_at, self.now())
        if service in ("gamma", "clob"):
            return polymarket.respond(request, self.opened_at, self.now())
        if request.path == "/v1/chat/completions":
            response = self.complete(request.json)
            return replace(response, delay=0) if self.turned_back_to else response
        if request.path == "/tsa":
            return self.authority.respond(request)
        if request.path == "/v1/models":
            return openrouter.catalogue()
        if request.path == "/v1/key":
            return Response({"data": {"limit_remaining": None}})
        return Response({"error": {"code": 404, "message": "Not found"}}, 404)
