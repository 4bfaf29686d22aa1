"""Requests a second for pages that have not changed, against a bare view's."""

from collections.abc import Iterator

from benchmarks import routes, wrk
from benchmarks.bench import Bench, Figure, size
from benchmarks.ceiling import BARE, BEHIND_MIDDLEWARE
from benchmarks.server import Server
from brier_cup.core.errors import Refused

LEAST_SHARE, HOPELESS_SECONDS = 0.6, 0.5
SHARED_LINK = "/?fbclid="


def _load(server: Server, path: str, encoding: str) -> tuple[float, int, int]:
    """Requests a second, how many failed, and the bytes of a body as it was sent."""
    few = [server.get(path, encoding) for _ in range(3)]
    body, seconds = few[0].num_bytes_downloaded, min(each.elapsed for each in few).total_seconds()
    if failed := sum(not each.is_success for each in few):  # wrk takes a redirect for a success
        return 0, failed, body
    if seconds > HOPELESS_SECONDS:  # wrk would leave minutes of work queued
        return 1 / seconds, 0, body
    load = wrk.load(server.url + path, encoding)
    server.get_many(path, encoding)  # these queue behind whatever wrk left unanswered
    return load.rate, load.failed, body


def share(what: str, rate: float, ceiling: float, failed: int, note: str = "") -> Figure:
    notes = [f"{rate / ceiling:.0%} of the ceiling", note, failed and f"{failed:,} failed"]
    found = f"{rate:,.0f}/s ({', '.join(each for each in notes if each)})"
    met = rate >= LEAST_SHARE * ceiling and not failed
    return Figure(what, found, f"≥ {LEAST_SHARE:.0%}", met, None if failed else rate)


def measure(bench: Bench) -> Iterator[Figure]:
    behind, *_ = _load(bench.server, BEHIND_MIDDLEWARE, "identity")
    what = "The ceiling's view behind the product's middleware"
    yield Figure(what, f"{behind:,.0f}/s", value=behind)
    ceiling, failed, _ = _load(bench.server, BARE, "identity")
    if failed or not ceiling:
        raise Refused(f"The ceiling failed {failed} requests, at {ceiling} a second.")
    yield Figure("The ceiling", f"{ceiling:,.0f}/s", value=ceiling)
    plain = [(path, "identity") for path in (*routes.busiest(bench), SHARED_LINK)]
    for path, encoding in *plain, ("/", "gzip"):
        rate, failed, body = _load(bench.server, path, encoding)
        yield share(f"`{path}` unchanged, {encoding}", rate, ceiling, failed, size(body))
