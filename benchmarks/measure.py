"""Running the measures, and printing their figures as a Markdown table."""

from collections.abc import Callable, Collection, Iterable

from benchmarks import live
from benchmarks.bench import Bench, Figure, medians
from benchmarks.measures import (
    first_request,
    freshness,
    importing,
    match_day,
    memory,
    recomputing,
    stalls,
    starting,
    storage,
    throughput,
)
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress

# To add a measure, add its line. They run in this order, those that need no server first.
MEASURES: dict[str, Callable[[Bench], Iterable[Figure]]] = {
    "storage": storage.measure,
    "rebuild": recomputing.rebuild,
    "verify": recomputing.verify,
    "report": recomputing.report,
    "start": starting.measure,
    "started": memory.started,
    "throughput": throughput.measure,
    "freshness": freshness.measure,
    "pages": first_request.pages,
    "downloads": first_request.downloads,
    "stalls": stalls.measure,
    "memory": memory.measure,
    "match-day": match_day.measure,
    "calls": live.calls,
    "goal": live.goal,
    "import": importing.measure,  # last, since it leaves its archives behind
}
# The first has nothing to vary. The rest leave a league behind, and `match-day` repeats within.
ONCE = "storage", "match-day", "calls", "goal"
VERDICTS = {True: "met", False: "**missed**", None: ""}


def measure(bench: Bench, only: Collection[str], write: Progress) -> None:
    if unknown := sorted(set(only) - MEASURES.keys()):
        raise Refused(f"There is no measure {unknown[0]!r}. Choose from {', '.join(MEASURES)}.")
    chosen = (name for name in MEASURES if name in only or not only)
    tabulate((figure for name in chosen for figure in _repeated(bench, name)), write)


def _repeated(bench: Bench, name: str) -> Iterable[Figure]:
    runs = range(1 if name in ONCE else bench.runs)
    return medians(figure for _ in runs for figure in MEASURES[name](bench))


def tabulate(figures: Iterable[Figure], write: Progress) -> None:
    write("| What | Figure | Target | |\n|---|---|---|---|")
    for figure in figures:
        write(f"| {figure.what} | {figure.found} | {figure.target} | {VERDICTS[figure.met]} |")
