"""What a measure is given, and what it gives back."""

import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_high
from typing import Self

from django.db.models import Count

from benchmarks.data import question_sets
from benchmarks.server import Server, serving
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition, Fixture, Question, Status
from brier_cup.general import resolving
from brier_cup.settlement import results

MB = 1_000_000
MOST_MB, MOST_SERVING_MB, MOST_GROWTH = 500, 700, 12

# A child's peak counts what its parent held at the fork, so a small process stands between.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _shown(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Figure:
    what: str
    found: str
    target: str = ""
    met: bool | None = None
    value: float | None = None
    """By which the median of several runs is found. Without one, the worst run is shown."""

    @classmethod
    def at_most(cls, what: str, value: float, most: float, unit: str, note: str = "") -> Self:
        shown = _shown(value)
        found = f"{shown} {unit} ({note})" if note else f"{shown} {unit}"
        return cls(what, found, f"≤ {most:g} {unit}", value <= most, value)


def medians(figures: Iterable[Figure]) -> Iterator[Figure]:
    """One for each thing measured, with the range of its runs."""
    runs: dict[str, list[Figure]] = {}
    for figure in figures:
        runs.setdefault(figure.what, []).append(figure)
    for each in runs.values():
        values = sorted(run.value for run in each if run.value is not None)
        if len(each) == 1 or len(values) < len(each):
            yield min(each, key=lambda run: (run.met is not False, run.value is not None))
            continue
        middle = next(run for run in each if run.value == median_high(values))
        spread = f"[{len(each)} runs: {_shown(values[0])} to {_shown(values[-1])}]"
        yield replace(middle, found=f"{middle.found} {spread}")


def size(count: int) -> str:
    return f"{count / MB:,.1f} MB" if count >= MB else f"{count / 1000:,.1f} kB"


def timed(*arguments: str, python: str = sys.executable) -> tuple[float, float]:
    """The seconds and the peak MB of a fresh Python process."""
    command = [sys.executable, "-c", STOPWATCH, python, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Refused(f"`python {' '.join(arguments)}` failed:\n{done.stderr[-3000:]}")
    seconds, kibibytes = map(float, done.stdout.split())
    return seconds, kibibytes * 1024 / MB


class Bench(ExitStack):
    def __init__(self, *, web_only: bool, tenth: Mapping[str, float], runs: int = 1) -> None:
        super().__init__()
        self.web_only, self.tenth, self.runs = web_only, tenth, runs
        self.seconds: dict[str, float] = {}

    @cached_property
    def server(self) -> Server:
        return self.enter_context(serving(web_only=self.web_only))

    def stop_server(self) -> None:
        self.close()
        vars(self).pop("server", None)

    @cached_property
    def competition(self) -> Competition:
        """The largest."""
        return Competition.objects.alias(size=Count("fixtures")).order_by("-size", "pk")[0]

    @cached_property
    def match(self) -> Fixture:
        """Its last to finish."""
        return self.competition.fixtures.filter(status=Status.FINISHED).latest("kickoff")

    @cached_property
    def question(self) -> Question:
        """The imported sets' last market to have settled."""
        imported = Question.objects.filter(competition__slug=question_sets.SLUG)
        return imported.filter(lines__isnull=False, results__isnull=False).latest("pk")

    def store_result(self, address: str = "") -> None:
        """A correction, each time to the other winner, from a process that is not the server.

        It is among the imported sets if `address` shows those.
        """
        if question_sets.SLUG in address or "/questions/" in address:
            was = self.question.results.latest("pk").outcome
            other = next(each for each in self.question.outcomes if each != was)
            resolving.rule(self.question, other, reason="A benchmark.")
            return
        stands = self.match.question and results.standing_result(self.match.question)
        score = (0, 1) if stands and stands.outcome == "home" else (1, 0)
        results.correct(self.match, score_90=score, reason="A benchmark.")

    def process(self, name: str, about: str, most: float, *arguments: str) -> Iterator[Figure]:
        """A fresh process's time, its memory, and its time against the tenth's."""
        seconds, peak = timed(*arguments)
        self.seconds[name] = seconds
        yield Figure.at_most(f"{name}, {about}", seconds, most, "s")
        yield Figure.at_most(f"{name}, peak RSS", peak, MOST_MB, "MB")
        if tenth := self.tenth.get(name):
            yield Figure.at_most(f"{name}, against the tenth", seconds / tenth, MOST_GROWTH, "×")
