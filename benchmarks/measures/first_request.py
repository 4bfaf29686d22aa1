"""Every public route's first request after a new result."""

import html
import re
from collections.abc import Iterator
from statistics import median

import httpx

from benchmarks import routes
from benchmarks.bench import Bench, Figure, size

MOST_MS, SAMPLES, HOPELESS_MS = 200, 3, 5000
NOT_PUBLIC = 401, 403, 405
NO_ANSWER = httpx.codes.NOT_FOUND, httpx.codes.SERVICE_UNAVAILABLE
LACKING = {"receipt": "the data has no Solana proof", "api-ready": "no feed answers here"}


def _after_results(bench: Bench, address: str, samples: int, what: str = "") -> Figure:
    what, times = f"`{address}` after a result{what}", []
    for _ in range(samples):
        bench.store_result()
        answer = bench.server.get(address)
        if not answer.is_success:
            return Figure(what, f"HTTP {answer.status_code}", f"≤ {MOST_MS} ms", False)
        times.append(answer.elapsed.total_seconds() * 1000)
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
        elif status in NO_ANSWER and name in LACKING:
            yield Figure(f"`{address}`", f"not measured: {LACKING[name]}")
        else:
            yield _after_results(bench, address, SAMPLES)
    yield Figure("Routes with no public GET", ", ".join(sorted(closed)))


def downloads(bench: Bench) -> Iterator[Figure]:
    """The zip, and each whole table that a page links to. Once each, as some are large."""
    found: dict[str, None] = {}
    for name, address in routes.addresses(bench):
        if name in routes.DOWNLOADS:
            found[address] = None
        elif not name.startswith("api-"):
            page = bench.server.get(address)
            for link in re.findall(r'href="([^"]*[?&;]csv=[^"]*)"', page.text):
                found[page.url.join(html.unescape(link)).raw_path.decode()] = None
    for address in found:
        yield _after_results(bench, address, 1, " (download)")
