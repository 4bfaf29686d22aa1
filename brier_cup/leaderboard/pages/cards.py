"""Match cards, and the lists of matches that pages show."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from django.db.models import F, Q, QuerySet
from django.db.models.lookups import Exact
from django.utils import timezone

from brier_cup.core.db import id_list
from brier_cup.fixtures_app.models import Fixture, Market, Question, Status
from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard import matches
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths.field import BASELINE, REPLAY
from brier_cup.maths.record import Entry, QuestionRecord
from brier_cup.settlement.loading import load_questions

AHEAD = (Status.SCHEDULED, Status.DELAYED, Status.POSTPONED)
# A US game's makeup can have a new id, and the postponed game then never changes.
TO_COME = Q(status__in=AHEAD) & ~Q(status=Status.POSTPONED, market=Market.WINNER)


def live(scope: Scope) -> QuerySet[Fixture]:
    return matches.in_order(scope.fixtures().filter(status=Status.IN_PLAY))


def upcoming(scope: Scope) -> QuerySet[Fixture]:
    # A postponed match keeps its old date, and would otherwise head the list for weeks.
    ahead = matches.in_order(scope.fixtures().filter(TO_COME))
    return ahead.order_by(Exact(F("status"), Status.POSTPONED), "kickoff", "external_id")


def played(scope: Scope) -> QuerySet[Fixture]:
    return matches.in_order(scope.fixtures().exclude(TO_COME | Q(status=Status.IN_PLAY))).reverse()


def by_id(ids: Sequence[int]) -> list[Row]:
    return cards(matches.by_id(ids))


def cards(fixtures: Iterable[Fixture]) -> list[Row]:
    fixtures = list(fixtures)
    records = load_questions(
        Question.objects.filter(current_for__in=id_list(f.pk for f in fixtures))
    )
    apart = Entrant.objects.filter(kind__in=(BASELINE, REPLAY))
    kinds = {
        (home, slug): kind for home, slug, kind in apart.values_list("archive", "slug", "kind")
    }
    baselines = {slug for (_, slug), kind in kinds.items() if kind == BASELINE}
    dealt = []
    for fixture, row in zip(fixtures, matches.brief_match_rows(fixtures, records), strict=True):
        record = records.get(fixture.question_id or 0)
        standing = record.standing_entries().values() if record else ()
        pooled = [each for each in standing if each.entrant not in baselines]
        about = {"fixture": fixture, **chances_to_forecast(fixture, record)}
        replays = {slug for home, slug in kinds if home == fixture.competition_id} - baselines
        dealt.append({**row, **about, **_consensus(pooled, fixture.market, replays)})
    return dealt


def chances_to_forecast(fixture: Fixture, record: QuestionRecord | None) -> Row:
    """What parts/unforecast.html needs to say why a match has no forecast."""
    now, asked_from = timezone.now(), fixture.kickoff - fixture.competition.window
    overdue = fixture.status == Status.SCHEDULED and fixture.time_known and fixture.kickoff <= now
    closed = fixture.started or fixture.status not in AHEAD or overdue
    return {
        "was_forecast": bool(record and record.entries),
        "asked_from": asked_from,
        "too_early": now < asked_from,
        "closed": closed,
        "never_open": bool(closed and record and record.offered_until is None),
    }


def _consensus(standing: Sequence[Entry], market: str, replays: set[str]) -> Row:
    """Their mean, in the match's own market if anyone priced it."""
    priced = [each for each in standing if each.market == market] or standing
    outcomes = priced[0].probabilities if priced else ()
    mean = {name: fmean([float(each.probabilities[name]) for each in priced]) for name in outcomes}
    replayed = sum(each.entrant in replays for each in priced)
    return {"consensus": mean, "forecasters": len(priced), "replayed": replayed}
