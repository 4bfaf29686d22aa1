"""Requests a second for pages that have not changed, against a bare view's."""

import re
import shutil
import subprocess
from collections.abc import Iterator

from benchmarks import routes
from benchmarks.bench import Bench, Figure, size
from benchmarks.server import Server
from brier_cup.core.errors import Refused

LEAST_SHARE = 0.6
WRK = "wrk", "--threads=1", "--connections=16", "--duration=3s", "--timeout=60s"


def _load(server: Server, path: str, encoding: str) -> tuple[float, int, int]:
    """Requests a second, how many failed, and the bytes of a body as it was sent."""
    first = server.get_many(path, encoding)  # wrk takes a redirect for a success
    command = [*WRK, f"--header=Accept-Encoding: {encoding}", server.url + path]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    server.get_many(path, encoding)  # these queue behind whatever wrk left unanswered
    trouble = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", report))
    failed = sum(map(int, re.findall(r"\d+", trouble))) + sum(not each.is_success for each in first)
    [rate] = re.findall(r"Requests/sec:\s+([\d.]+)", report)
    return float(rate), failed, first[0].num_bytes_downloaded


def measure(bench: Bench) -> Iterator[Figure]:
    if not shutil.which("wrk"):
        raise Refused("Throughput needs wrk on the path.")
    for encoding, label in ("identity", "plain"), ("gzip", "gzip"):
        ceiling, failed, _ = _load(bench.server, "/ceiling", encoding)
        if failed or not ceiling:
            raise Refused(f"The ceiling failed {failed} requests, at {ceiling} a second.")
        yield Figure(f"The ceiling, {label}", f"{ceiling:,.0f}/s")
        for path in routes.busiest(bench):
            rate, failed, body = _load(bench.server, path, encoding)
            found = f"{rate / ceiling:.0%} ({rate:,.0f}/s, {size(body)})"
            yield Figure(
                f"`{path}` unchanged, {label}",
                f"{found}, {failed:,} failed" if failed else found,
                f"≥ {LEAST_SHARE:.0%}",
                rate >= LEAST_SHARE * ceiling and not failed,
            )
