"""From running `serve` to its first answers."""

from collections.abc import Iterator

from benchmarks.bench import Bench, Figure

MOST_SECONDS = 3


def measure(bench: Bench) -> Iterator[Figure]:
    bench.stop_server()
    health, home = bench.server.seconds_until.values()
    yield Figure.at_most("`serve`, until `/api/health` answers", health, MOST_SECONDS, "s")
    yield Figure("`serve`, until `/` answers", f"{home:.1f} s", value=home)
