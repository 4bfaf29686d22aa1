"""Importing ForecastBench's sets, each time in a fresh process and under a new slug."""

from collections.abc import Iterator

from django.conf import settings

from benchmarks.bench import MOST_GROWTH, MOST_MB, Bench, Figure, timed
from benchmarks.data.question_sets import SETS, Sets
from brier_cup.fixtures_app.models import Competition, Question

MOST_SECONDS = 30


def _import(slug: str, sets: int) -> tuple[float, float]:
    arguments = Sets(settings.DATA_DIR).arguments(sets)
    return timed("-m", "brier_cup", "import_questions", slug, *arguments)


def measure(bench: Bench) -> Iterator[Figure]:
    bench.stop_server()
    slug = f"import-{Competition.everything.count()}"
    tenth, _ = _import(f"{slug}-tenth", SETS // 10)
    seconds, peak = _import(slug, SETS)
    questions = Question.objects.filter(competition__slug=slug).count()
    what = f"Importing {SETS} ForecastBench sets"
    yield Figure.at_most(f"{what}, {questions:,} questions", seconds, MOST_SECONDS, "s")
    yield Figure.at_most(f"{what}, peak RSS", peak, MOST_MB, "MB")
    yield Figure.at_most(f"{what}, against {SETS // 10}", seconds / tenth, MOST_GROWTH, "×")
    seconds, peak = _import(slug, SETS)
    yield Figure.at_most(f"{what} again", seconds, MOST_SECONDS, "s", f"{peak:.0f} MB")
