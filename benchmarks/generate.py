"""Filling an empty database with a half year of heavy use, or a share of one."""

from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.data import arena, question_sets
from benchmarks.data.cup import Cup
from benchmarks.data.field import Field
from benchmarks.data.scene import WEEKS, Scene
from brier_cup.audit import chains, sealing
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress, quietly
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Entrant

MATCHES, COMPETITIONS, MARKETS = 10_000, 26, 5_000
SEED, LEAST_SCALE = 8, 0.002


def generate(
    scale: float = 1, *, competitions: int = 0, seal: bool = True, say: Progress = quietly
) -> None:
    """A smaller scale has fewer leagues and cohorts, each of the usual size."""
    if not LEAST_SCALE <= scale <= 1 or competitions < 0:
        raise Refused(f"The scale is from {LEAST_SCALE} to 1, and competitions cannot be negative.")
    if Competition.everything.exists() or Entrant.objects.exists():
        raise Refused("The database is not empty, and facts cannot be removed. Give a new one.")
    with transaction.atomic():
        scene = Scene(SEED)
        field = Field(scene.start, scene.now)
        leagues = competitions or max(2, round(COMPETITIONS * scale))
        Cup(scene, field).play(round(MATCHES * scale), leagues)
        say("Played the Cup.")
        arena.trade(scene, field, max(2, round(WEEKS * scale)), round(MARKETS * scale))
        say("Traded the Arena.")
        _import_sets(scale)
        say("Imported the question sets.")
    transaction.on_commit(_analyze)
    for competition in chains.every() if seal else ():
        say(f"Sealed {sealing.seal_new(competition):,} facts of {competition.slug}.")
    transaction.on_commit(_analyze)


def _import_sets(scale: float) -> None:
    """Below one set, a smaller one."""
    sets = question_sets.SETS * scale
    size = round(question_sets.OF_EACH_KIND * min(sets, 1))
    with TemporaryDirectory() as folder:
        invented = question_sets.Sets(Path(folder), size)
        arguments = invented.arguments(max(1, round(sets)), forecasts=True)
        call_command("import_questions", question_sets.SLUG, *arguments, stdout=StringIO())


def _analyze() -> None:
    """As autovacuum would have, and outside any transaction. Nothing does so for SQLite."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
