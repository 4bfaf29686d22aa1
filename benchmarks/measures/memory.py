"""What all of `serve`'s processes hold at rest, once the pages have been read."""

import re
import time
from collections.abc import Iterator

from benchmarks import routes
from benchmarks.bench import MB, MOST_MB, Bench, Figure
from brier_cup.core.memory import QUIET_SECONDS


def measure(bench: Bench) -> Iterator[Figure]:
    server = bench.server
    for name, address in routes.addresses(bench):
        if name not in routes.DOWNLOADS:
            server.get(address)
    for address in routes.busiest(bench):
        server.get_many(address)
    server.rest()
    time.sleep(3 * QUIET_SECONDS)
    held = [(each / "smaps_rollup").read_text() for each in server.processes()]
    command = "serve --web-only" if bench.web_only else "serve"
    for name, note in ("Pss", f"{len(held)} processes"), ("Rss", "shared pages count in each"):
        kibibytes = sum(map(int, re.findall(rf"^{name}: +(\d+)", "".join(held), re.MULTILINE)))
        what = f"`{command}` at rest, summed {name.upper()}"
        yield Figure.at_most(what, kibibytes * 1024 / MB, MOST_MB, "MB", note)
