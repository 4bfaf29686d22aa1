"""Readers on 32 connections, while ten matches are live and the models forecast each goal."""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta

import httpx

from benchmarks import wrk
from benchmarks.bench import Bench, Figure
from benchmarks.ceiling import BARE
from benchmarks.live import CALL_SECONDS, LIVE_MATCHES, Services, following
from benchmarks.measures.throughput import share
from benchmarks.server import Server, serving
from brier_cup.core.errors import Refused
from brier_cup.demo.loopback import Request, Response
from brier_cup.fixtures_app.models import Competition

CONNECTIONS, SECONDS, MOST_P99_MS, LOOK_EVERY = 32, 24, 200, 0.1


class MatchDay(Services):
    """Between any two polls, every clock moves and one match has a goal."""

    def _scoreboard(self, request: Request) -> Response:
        response = super()._scoreboard(request)
        if response.body["events"]:
            self.minute += 1
            self.goals[self.minute % len(self.goals)] += 1
        return response


def _on_the_page(answer: httpx.Response) -> int:
    minutes = re.findall(r"Live · (\d+)", answer.text)
    goals = re.findall(r"<span>Home \d+</span>\s*<b>(\d+)</b>", answer.text)
    return sum(map(int, minutes + goals))


def _in_the_state(answer: httpx.Response) -> int:
    live = [each for each in answer.json()["matches"] if each["status"] == "in_play"]
    return sum(int(each["clock"].rstrip("'")) + each["home_score"] for each in live)


PROGRESS: dict[str, Callable[[httpx.Response], int]] = {
    "/": _on_the_page,
    "/api/state": _in_the_state,
}
"""The live matches' minutes and goals, summed, which only ever grows."""


def _stale(server: Server, league: Competition, path: str, load: Future[wrk.Load]) -> list[bool]:
    """Is each answer behind what had been committed when it was asked for?"""
    stored, behind = [], []
    while not load.done():
        rows = league.fixtures.values_list("minute", "home_score")
        stored.append(sum(minute + (goals or 0) for minute, goals in rows))
        behind.append(PROGRESS[path](server.get(path).raise_for_status()) < stored[-1])
        time.sleep(LOOK_EVERY)
    if stored[0] == stored[-1]:
        raise Refused(f"No poll was stored. The log ends:\n{server.log.read_text()[-2000:]}")
    return behind


def measure(bench: Bench) -> Iterator[Figure]:
    services = MatchDay(LIVE_MATCHES, timedelta(minutes=-5), CALL_SECONDS)
    stale: list[bool] = []
    with (
        following(bench, "benchmark.match-day", services) as league,
        serving() as server,
        ThreadPoolExecutor(1) as loader,
    ):
        for _ in range(bench.runs):
            ceiling = wrk.load(server.url + BARE, "identity", connections=CONNECTIONS).rate
            yield Figure("Match day: the ceiling", f"{ceiling:,.0f}/s", value=ceiling)
            for path in PROGRESS:
                loading = loader.submit(
                    wrk.load, server.url + path, "gzip", connections=CONNECTIONS, seconds=SECONDS
                )
                stale += _stale(server, league, path, loading)
                load, what = loading.result(), f"Match day: `{path}`"
                yield share(what, load.rate, ceiling, load.failed)
                yield Figure.at_most(f"{what}, its slowest 1%", load.p99_ms, MOST_P99_MS, "ms")
        services.over.set()
    found = f"{sum(stale)} of {len(stale)}, with {len(services.prompts)} model calls made"
    yield Figure("Match day: stale answers", found, "0", not any(stale))
