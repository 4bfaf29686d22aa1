"""What all of `serve`'s processes hold at rest."""

import re
import time
from collections.abc import Iterator

from benchmarks import routes
from benchmarks.bench import MB, MOST_SERVING_MB, Bench, Figure

SETTLING_SECONDS = 3


def measure(bench: Bench) -> Iterator[Figure]:
    server = bench.server
    for name, address in routes.addresses(bench):
        if name not in routes.DOWNLOADS:
            server.get(address)
    for address in routes.busiest(bench):
        server.get_many(address)
    yield from _at_rest(bench, "after use")


def started(bench: Bench) -> Iterator[Figure]:
    return _at_rest(bench, "just started")


def _at_rest(bench: Bench, when: str) -> Iterator[Figure]:
    bench.server.rest()
    time.sleep(SETTLING_SECONDS)
    held = [(each / "smaps_rollup").read_text() for each in bench.server.processes()]
    command = "serve --web-only" if bench.web_only else "serve"
    proportional, resident = (_megabytes(name, held) for name in ("Pss", "Rss"))
    what, each = f"`{command}` at rest, {when}", " + ".join(f"{size:.0f}" for size in proportional)
    yield Figure.at_most(f"{what}, summed PSS", sum(proportional), MOST_SERVING_MB, "MB", each)
    yield Figure(f"{what}, summed RSS", f"{sum(resident):.0f} MB (shared pages count in each)")


def _megabytes(name: str, rollups: list[str]) -> list[float]:
    found = re.findall(rf"^{name}: +(\d+)", "".join(rollups), re.MULTILINE)
    return [int(kibibytes) * 1024 / MB for kibibytes in found]
