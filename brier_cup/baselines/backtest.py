"""Walking the baselines forward through an archive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from typing import Self

from django.db import transaction

from brier_cup.baselines import entrants, history
from brier_cup.baselines.forecasters import Learner, Pairing
from brier_cup.core.db import in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress, quietly
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition
from brier_cup.fixtures_app.sports import Sport
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.maths.field import plays
from brier_cup.maths.played import Played
from brier_cup.settlement.archive.bulk import append_all
from brier_cup.settlement.archive.football_data.calendar import UK
from brier_cup.settlement.archive.prices import JUST_BEFORE

WALKERS = entrants.COIN_FLIP, entrants.ELO, entrants.DIXON_COLES
PROGRESS_EVERY = 1000


@dataclass(frozen=True)
class _Course:
    """All that a walk depends on."""

    finished: list[Played]
    matches: list[tuple[int, datetime, int, int, str, bool]]
    """Question, kickoff, home, away, market, and whether the site is neutral."""

    @classmethod
    def of(cls, archive: Competition) -> Self:
        fixtures = archive.fixtures.filter(question__isnull=False).order_by("kickoff", "id")
        matches = fixtures.values_list("question", "kickoff", "home", "away", "market", "neutral")
        return cls(list(history.finished(archive).values()), list(matches))


def walk_forward(archive: Competition, progress: Progress = quietly) -> int:
    """Forecast every match from those of earlier days, and count the forecasts stored.

    Only what differs from the standing forecast is stored. A revision has the same supplied time
    as the forecast that it replaces, and stands because it was stored later.
    """
    if archive.kind != Competition.Kind.ARCHIVE:
        raise Refused(f"{archive.slug!r} is a {archive.kind} competition, not an archive.")
    sport = archive.sport
    with transaction.atomic():
        walkers = [entrants.enter(s, archive) for s in WALKERS if plays(s, sport.posed.name)]
    while True:
        # The fits take seconds, which on SQLite no other writer should have to wait for.
        course = _Course.of(archive)
        forecasts = list(_forecasts(course, sport, walkers, progress))
        with in_turn(f"archive {archive.slug}"):
            if _Course.of(archive) == course:  # or another import got in between
                return _store(forecasts, walkers)


def _store(forecasts: Sequence[Forecast], walkers: Sequence[Entrant]) -> int:
    stored = Forecast.objects.filter(entrant__in=walkers).order_by("id")
    standing = {
        (question, entrant): said
        for question, entrant, *said in stored.values_list(
            "question", "entrant", "probabilities", "rationale"
        )
    }
    new = [
        each
        for each in forecasts
        if standing.get((each.question_id, each.entrant_id)) != [each.probabilities, each.rationale]
    ]
    append_all(Forecast, iter(new))
    return len(new)


def _forecasts(
    course: _Course, sport: Sport, walkers: Sequence[Entrant], progress: Progress
) -> Iterator[Forecast]:
    learner = Learner(course.finished, sport.elo)
    total = counted(len(course.matches), sport.words.match, sport.words.matches)
    for done, (question, kickoff, home, away, market, neutral) in enumerate(
        course.matches, start=1
    ):
        made_at = kickoff - JUST_BEFORE
        midnight = datetime.combine(kickoff.astimezone(UK), time(), UK).astimezone(UTC)
        # In the Americas, a match from before the UK's midnight may still be in play.
        learner.move_to(midnight, before=min(midnight, made_at - sport.longest))
        for entrant in walkers:
            opinion = learner.opinion(entrant.slug, Pairing(home, away, market, neutral=neutral))
            yield opinion.forecast(entrant, question, made_at)
        if done % PROGRESS_EVERY == 0:
            progress(f"Baselines: {done:,} of {total}")
