"""Every public route's first request after a new result."""

import html
import re
import time
from collections.abc import Iterator
from statistics import median

import httpx

from benchmarks import routes
from benchmarks.bench import Bench, Figure, size
from brier_cup.audit.downloads import build_zips
from brier_cup.leaderboard.api.standings import MOST_MATCHES
from brier_cup.leaderboard.reporting.writing import REPORT

MOST_MS, SAMPLES, HOPELESS_MS = 200, 3, 5000
NOT_PUBLIC = 401, 403, 405
# No feed answers here, and saying so is the route's work.
ANSWERS = {"/api/ready": httpx.codes.SERVICE_UNAVAILABLE}
LACKING = {"receipt": "the data has no Solana proof"}


def _after_results(bench: Bench, address: str) -> Figure:
    what, times = f"`{address}` after a result", []
    for _ in range(SAMPLES):
        bench.store_result(address)
        answer = bench.server.get(address)
        if not answer.is_success and answer.status_code != ANSWERS.get(answer.url.path):
            return Figure(what, f"HTTP {answer.status_code}", f"≤ {MOST_MS} ms", False)
        times.append(sum(each.elapsed.total_seconds() for each in (*answer.history, answer)) * 1000)
        if times[-1] > HOPELESS_MS:
            break
    return Figure.at_most(what, median(times), MOST_MS, "ms", size(len(answer.content)))


def pages(bench: Bench) -> Iterator[Figure]:
    closed = set()
    for name, address in routes.addresses(bench):
        if name in routes.DOWNLOADS:
            continue
        status = bench.server.get(address).status_code
        if status in NOT_PUBLIC:
            closed.add(name)
        elif status == httpx.codes.NOT_FOUND and name in LACKING:
            yield Figure(f"`{address}`", f"not measured: {LACKING[name]}")
        else:
            yield _after_results(bench, address)
    yield Figure("Routes with no public GET", ", ".join(sorted(closed)))


def _download(bench: Bench, address: str) -> Figure:
    bench.store_result(address)
    what, asked = f"`{address}` after a result, until it starts", time.monotonic()
    with bench.server.client.stream("GET", address) as answer:
        arrivals = [
            (time.monotonic() - asked, len(piece)) for piece in answer.iter_bytes() if piece
        ]
    if answer.status_code != httpx.codes.OK:  # a zip that is not built yet gets 202
        return Figure(what, f"HTTP {answer.status_code}", f"≤ {MOST_MS} ms", False)
    whole = f"{size(sum(count for _, count in arrivals))} in {arrivals[-1][0]:.1f} s"
    return Figure.at_most(what, arrivals[0][0] * 1000, MOST_MS, "ms", whole)


def downloads(bench: Bench) -> Iterator[Figure]:
    """A season in one answer, the zips, and each table that a page links to. Once each."""
    build_zips(bench.competition.pk, REPORT)  # no schedule does
    found = {f"/api/state?competition={bench.competition.slug}&matches={MOST_MATCHES}": None}
    for name, address in routes.addresses(bench):
        if name in routes.DOWNLOADS:
            found[address] = None
        elif not name.startswith("api-"):
            page = bench.server.get(address)
            for link in re.findall(r'href="([^"]*[?&;]csv=[^"]*)"', page.text):
                found[page.url.join(html.unescape(link)).raw_path.decode()] = None
    for address in found:
        yield _download(bench, address)
