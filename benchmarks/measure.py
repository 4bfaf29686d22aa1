"""Running the measures, and printing their figures as a Markdown table."""

from collections.abc import Callable, Collection, Iterable

from benchmarks import live
from benchmarks.bench import Bench, Figure
from benchmarks.measures import first_request, freshness, memory, recomputing, storage, throughput
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress

# To add a measure, add its line. They run in this order, those that need no server first.
MEASURES: dict[str, Callable[[Bench], Iterable[Figure]]] = {
    "storage": storage.measure,
    "rebuild": recomputing.rebuild,
    "verify": recomputing.verify,
    "started": memory.started,
    "throughput": throughput.measure,
    "freshness": freshness.measure,
    "pages": first_request.pages,
    "downloads": first_request.downloads,
    "memory": memory.measure,
    "calls": live.calls,
    "goal": live.goal,
}
VERDICTS = {True: "met", False: "**missed**", None: ""}


def measure(bench: Bench, only: Collection[str], write: Progress) -> None:
    if unknown := sorted(set(only) - MEASURES.keys()):
        raise Refused(f"There is no measure {unknown[0]!r}. Choose from {', '.join(MEASURES)}.")
    chosen = (run for name, run in MEASURES.items() if name in only or not only)
    tabulate((figure for run in chosen for figure in run(bench)), write)


def tabulate(figures: Iterable[Figure], write: Progress) -> None:
    write("| What | Figure | Target | |\n|---|---|---|---|")
    for figure in figures:
        write(f"| {figure.what} | {figure.found} | {figure.target} | {VERDICTS[figure.met]} |")
