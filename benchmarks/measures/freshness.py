"""From storing a result to the standings that show it."""

import time
from collections.abc import Iterator

import httpx

from benchmarks.bench import Bench, Figure
from brier_cup.maths.record import MARKET
from brier_cup.settlement import results

MOST_SECONDS, GIVE_UP_SECONDS, ROUNDS = 2, 20, 4


def _scored(answer: httpx.Response) -> int:
    board = answer.raise_for_status().json()["leaderboard"]
    return next(int(row["n"]) for row in board if row["entrant"] == MARKET)


def measure(bench: Bench) -> Iterator[Figure]:
    """A match is voided and settled in turn, so the right count is known without scoring."""
    server, one = bench.server, f"?competition={bench.competition.slug}"
    boards = ["/api/leaderboard", f"/api/leaderboard{one}", f"/api/state{one}"]
    settled = {board: _scored(server.get_many(board)[0]) for board in boards}
    slowest, fresh = 0.0, []
    for round in range(ROUNDS):
        voided, start = round % 2 == 0, time.monotonic()
        if voided:
            results.void(bench.match, reason="A benchmark.")
        else:
            bench.store_result()
        while True:
            fresh.append(_scored(server.get(boards[0])) == settled[boards[0]] - voided)
            waited = time.monotonic() - start
            if fresh[-1] or waited > GIVE_UP_SECONDS:
                break
        slowest = max(slowest, waited)
        for board in boards:
            fresh += [_scored(each) == settled[board] - voided for each in server.get_many(board)]
    what = "A result stored, until the standings show it"
    yield Figure.at_most(what, slowest, MOST_SECONDS, "s", f"slowest of {ROUNDS}")
    stale = fresh.count(False)
    yield Figure("Stale answers after a commit", f"{stale} of {len(fresh)}", "0", not stale)
