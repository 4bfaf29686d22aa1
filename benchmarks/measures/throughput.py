"""Requests a second for pages that have not changed, against a bare view's."""

import re
import shutil
import subprocess
from collections.abc import Iterator

from benchmarks import routes
from benchmarks.bench import Bench, Figure, size
from benchmarks.ceiling import BARE, BEHIND_MIDDLEWARE
from benchmarks.server import Server
from brier_cup.core.errors import Refused

LEAST_SHARE, HOPELESS_SECONDS = 0.6, 0.5
WRK = "wrk", "--threads=1", "--connections=16", "--duration=3s", "--timeout=60s"


def _load(server: Server, path: str, encoding: str) -> tuple[float, int, int]:
    """Requests a second, how many failed, and the bytes of a body as it was sent."""
    server.get_many(path, encoding)
    few = [server.get(path, encoding) for _ in range(3)]
    body, seconds = few[0].num_bytes_downloaded, min(each.elapsed for each in few).total_seconds()
    if failed := sum(not each.is_success for each in few):  # wrk takes a redirect for a success
        return 0, failed, body
    if seconds > HOPELESS_SECONDS:  # wrk would leave minutes of work queued
        return 1 / seconds, 0, body
    command = [*WRK, f"--header=Accept-Encoding: {encoding}", server.url + path]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    server.get_many(path, encoding)  # these queue behind whatever wrk left unanswered
    trouble = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", report))
    [rate] = re.findall(r"Requests/sec:\s+([\d.]+)", report)
    return float(rate), sum(map(int, re.findall(r"\d+", trouble))), body


def measure(bench: Bench) -> Iterator[Figure]:
    if not shutil.which("wrk"):
        raise Refused("Throughput needs wrk on the path.")
    behind, *_ = _load(bench.server, BEHIND_MIDDLEWARE, "identity")
    yield Figure("The ceiling's view behind the product's middleware", f"{behind:,.0f}/s")
    for encoding, label in ("identity", "plain"), ("gzip", "gzip"):
        ceiling, failed, _ = _load(bench.server, BARE, encoding)
        if failed or not ceiling:
            raise Refused(f"The ceiling failed {failed} requests, at {ceiling} a second.")
        yield Figure(f"The ceiling, {label}", f"{ceiling:,.0f}/s")
        for path in routes.busiest(bench):
            rate, failed, body = _load(bench.server, path, encoding)
            found = f"{rate / ceiling:.0%} ({rate:,.1f}/s, {size(body)})"
            yield Figure(
                f"`{path}` unchanged, {label}",
                f"{found}, {failed:,} failed" if failed else found,
                f"≥ {LEAST_SHARE:.0%}",
                rate >= LEAST_SHARE * ceiling and not failed,
            )
