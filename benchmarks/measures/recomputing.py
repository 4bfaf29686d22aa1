"""Working everything out again from the facts, each in a fresh process."""

from collections.abc import Iterator

from django.conf import settings

from benchmarks.bench import Bench, Figure, timed
from brier_cup.forecasts.models import Forecast

WARM = "import django; django.setup(); from brier_cup.settlement import sheets; sheets.warm()"


def rebuild(bench: Bench) -> Iterator[Figure]:
    about = f"{Forecast.everything.count():,} forecasts"
    yield from bench.process("Rebuilding all scores", about, 10, "-c", WARM)


def verify(bench: Bench) -> Iterator[Figure]:
    """An export is one competition's. `generate --competitions 1` puts every match in one."""
    folder, slug = settings.DATA_DIR / "export", bench.competition.slug
    seconds, peak = timed("-m", "brier_cup", "export_record", slug, str(folder))
    yield Figure(f"`export_record {slug}`", f"{seconds:.1f} s, peak RSS {peak:,.0f} MB")
    forecasts = Forecast.everything.filter(question__competition=bench.competition).count()
    command = "-m", "brier_cup", "verify_record", str(folder)
    yield from bench.process("`verify_record`", f"{forecasts:,} forecasts", 60, *command)


def report(bench: Bench) -> Iterator[Figure]:
    """Of one competition, as `verify` is."""
    forecasts = Forecast.everything.filter(question__competition=bench.competition).count()
    command = "-m", "brier_cup", "report", bench.competition.slug, str(settings.DATA_DIR / "report")
    yield from bench.process("`report`", f"{forecasts:,} forecasts", 30, *command)
