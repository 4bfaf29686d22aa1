"""Live work against slow fakes: a goal's way to an open page, and a thousand model calls."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from unittest.mock import patch

from django.test import override_settings
from django.utils import timezone

from benchmarks.bench import Bench, Figure, timed
from benchmarks.server import Server, serving
from benchmarks.stand_in import Models
from brier_cup.core.errors import Refused
from brier_cup.demo.espn import serve_scoreboard
from brier_cup.demo.loopback import Request, Response
from brier_cup.fixtures_app import competitions, sync
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Forecast

LIVE_MATCHES, THINKING_SECONDS, GOALS, MOST_GOAL_SECONDS = 10, 60, 9, 25
MATCHES, CALL_SECONDS, AT_ONCE, MOST_OVER_IDEAL = 100, 2, 50, 1.25
PATIENCE, LOOK_EVERY = 120, 0.2


class Services(Models):
    """ESPN with one league's matches, and models that all take the same time."""

    def __init__(
        self, matches: int, kickoff_in: timedelta, call_seconds: float, hosts: str = "Home"
    ) -> None:
        super().__init__([each.slug for each in roster.active()], call_seconds)
        self.kickoff, self.goals = timezone.now() + kickoff_in, [0] * matches
        self.scored_at: list[float] = []
        self.scoring, self.minute, self.hosts = False, 5, hosts

    def answer(self, request: Request) -> Response:
        if request.path.endswith("/scoreboard"):
            return self._scoreboard(request)
        return super().answer(request)

    def _scoreboard(self, request: Request) -> Response:
        events = [self._event(number) for number in range(len(self.goals))]
        response = serve_scoreboard(request, {"name": "Benchmark League"}, events)
        if self.scoring and response.body["events"] and len(self.scored_at) < GOALS:
            # The worst moment for a goal: the poll has just missed it.
            self.goals[len(self.scored_at)] += 1
            self.scored_at.append(time.monotonic())
        return response

    def _event(self, number: int) -> dict[str, Any]:
        live = self.kickoff < timezone.now()
        phase, state = ("STATUS_FIRST_HALF", "in") if live else ("STATUS_SCHEDULED", "pre")
        sides = [
            {
                "homeAway": side,
                "score": str(goals),
                "team": {"id": f"{name.lower()}{number}", "displayName": f"{name} {number}"},
            }
            for side, name, goals in (("home", self.hosts, self.goals[number]), ("away", "Away", 0))
        ]
        status = {
            "type": {"name": phase, "state": state, "completed": False},
            "period": int(live),
            "clock": 60 * self.minute * live,
            "displayClock": f"{self.minute * live}'",
        }
        return {
            "id": str(number),
            "date": self.kickoff.isoformat(),
            "season": {"year": self.kickoff.year, "slug": "regular-season"},
            "competitions": [{"status": status, "competitors": sides}],
        }


@contextmanager
def following(bench: Bench, slug: str, services: Services) -> Iterator[Competition]:
    """A new league, synced once. Processes that start meanwhile are pointed at the fakes."""
    bench.stop_server()  # it would take these jobs
    pointed = {
        "ESPN_BASE_URL": f"{services.url}/soccer",
        "OPENROUTER_BASE_URL": f"{services.url}/v1",
        "OPENROUTER_API_KEY": "simulated-key",
    }
    league = Competition(slug=slug, name=slug, kind=Competition.Kind.DEMO, following=True)
    competitions.save_checked(league)
    with services, patch.dict(os.environ, pointed), override_settings(**pointed):
        try:
            if problems := sync.sweep(league).problems:
                raise Refused(problems[0])
            yield league
        finally:
            services.over.set()
            competitions.unfollow(slug)


def _watch(server: Server, services: Services) -> tuple[list[float], int]:
    """For each goal, how long until a refresh brings it at worst. And the page's interval."""
    delays: list[float] = []
    interval, slowest_load, give_up = 0, 0.0, time.monotonic() + PATIENCE
    while len(delays) < GOALS:
        if time.monotonic() > give_up:
            raise Refused(f"A goal never showed. The log ends:\n{server.log.read_text()[-2000:]}")
        asked = time.monotonic()
        page = server.get("/").raise_for_status().text
        slowest_load = max(slowest_load, time.monotonic() - asked)
        if every := re.search(r'hx-trigger="every (\d+)s\b', page):
            interval = int(every[1])
        while re.search(rf"<span>{services.hosts} {len(delays)}</span>\s*<b>1</b>", page):
            # A refresh that just missed it is followed by a whole interval, and one more load.
            delays.append(asked - services.scored_at[len(delays)] + interval + slowest_load)
            give_up = time.monotonic() + PATIENCE
        time.sleep(LOOK_EVERY)
    if not interval:
        raise Refused("The home page does not refresh itself.")
    return delays, interval


def goal(bench: Bench) -> Iterator[Figure]:
    """The real `serve` at its real pace, with every model busy on every match."""
    # Named apart from a match day's teams, whose goals may still be on the page.
    services = Services(LIVE_MATCHES, timedelta(minutes=-5), THINKING_SECONDS, hosts="Scorers")
    with following(bench, "benchmark.live", services), serving() as server:
        server.get_many("/")  # a page that is open has been loaded before
        services.scoring = True
        delays, interval = _watch(server, services)
        services.over.set()
    note = (
        f"worst of {GOALS}; the page refreshes every {interval} s; "
        f"up to {services.most_in_flight} calls of {THINKING_SECONDS} s at once"
    )
    what = f"A goal in the feed, until an open page shows it, with {LIVE_MATCHES} matches live"
    yield Figure.at_most(what, max(delays), MOST_GOAL_SECONDS, "s", note)


def calls(bench: Bench) -> Iterator[Figure]:
    """One `predict` in a fresh process, so its start and the baselines are in the figure."""
    services = Services(MATCHES, timedelta(hours=5), CALL_SECONDS)
    with following(bench, "benchmark.calls", services) as league:
        seconds, _ = timed("-m", "brier_cup", "predict")
    due = MATCHES * len(services.models)
    stored = Forecast.objects.filter(question__competition=league, call__isnull=False).count()
    if stored != due or services.most_in_flight > AT_ONCE:
        raise Refused(f"It stored {stored} of {due}, {services.most_in_flight} at a time.")
    ideal = due * CALL_SECONDS / AT_ONCE
    what = f"{MATCHES} matches × {len(services.models)} models at {CALL_SECONDS} s a call"
    note = f"{services.most_in_flight} at a time; the ideal is {ideal:g} s"
    yield Figure.at_most(what, seconds, ideal * MOST_OVER_IDEAL, "s", note)
