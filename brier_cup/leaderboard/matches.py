"""Matches as plain rows, each with its line, its forecasts and its result."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import timedelta

from django.db.models import Max, QuerySet

from brier_cup.audit.witness import witnessed
from brier_cup.fixtures_app.models import Competition, Fixture, Phase, Question, Status
from brier_cup.forecasts.models import Forecast
from brier_cup.leaderboard.rows import Row, floats
from brier_cup.markets.models import Line
from brier_cup.maths.odds import devig, margin
from brier_cup.maths.probabilities import REGULATION
from brier_cup.maths.record import QuestionRecord, Quote, beats_lock, leading_quote
from brier_cup.maths.scoring import score_question
from brier_cup.settlement.models import Result
from brier_cup.settlement.record import load_questions
from brier_cup.settlement.verification import verifications

LIVE_LINE_OUTDATED_AFTER = timedelta(minutes=3)

MATCH_COLUMNS = [
    *("id", "kickoff", "home", "away", "status", "home_score", "away_score"),
    *("result_90", "advanced", "void", "forecasts", "verification", "note"),
]


def in_order(fixtures: QuerySet[Fixture]) -> QuerySet[Fixture]:
    return fixtures.select_related("competition", "home", "away").order_by("kickoff", "external_id")


def forecast_rows(forecasts: Sequence[Forecast], records: dict[int, QuestionRecord]) -> list[Row]:
    """Needs each forecast's `entrant` and `question__fixture` loaded, and its question's record."""
    scores = {
        score.forecast_id: score for record in records.values() for score in score_question(record)
    }
    # An archive's forecasts can be very many, and none is ever witnessed.
    seen = witnessed(each.pk for each in forecasts if each.supplied_at is None)
    rows = []
    for forecast in forecasts:
        question, score = forecast.question, scores.get(forecast.pk)
        current = question.fixture is None or question.fixture.question_id == question.pk
        in_time = beats_lock(forecast.made_at, records[question.pk].moves)
        rows.append(
            {
                "id": forecast.pk,
                "question": question.pk,
                "entrant": forecast.entrant.slug,
                "name": forecast.entrant.name,
                "kind": forecast.entrant.kind,
                "sees": forecast.entrant.sees,
                "market": forecast.market,
                "probabilities": floats(forecast.chances),
                "rationale": forecast.rationale,
                "made_at": forecast.made_at,
                "supplied_time": forecast.supplied_at is not None,
                "witnessed_at": seen.get(forecast.pk),
                "counted": in_time and current,
                "late": not in_time,
                "priced_other_sides": None if current else question.title,
                "brier": score.brier if score else None,
                "call": forecast.call_id,
            }
        )
    return rows


def match_rows(fixtures: Iterable[Fixture]) -> list[Row]:
    """Takes fixtures from `in_order`, and makes the same few queries however many there are."""
    fixtures = list(fixtures)
    questions = Question.objects.filter(fixture__in=[each.pk for each in fixtures])
    # Forecasts are read before the records, so that each one's question is among them.
    forecasts = list(
        Forecast.objects.filter(question__in=questions)
        .select_related("entrant", "question__fixture")
        .order_by("entrant__slug", "id")
    )
    records = load_questions(questions)
    by_fixture: dict[int | None, list[Row]] = {}
    for forecast, row in zip(forecasts, forecast_rows(forecasts, records), strict=True):
        by_fixture.setdefault(forecast.question.fixture_id, []).append(row)
    results = {
        each.question_id: each
        for each in Result.objects.filter(question__in=questions).order_by("id")
    }
    checked, live_lines = verifications(questions), _live_lines(questions)
    rows = []
    for fixture in fixtures:
        pk = fixture.question_id or 0
        # Past 90 minutes the 90-minute line is dead, and its last price would mislead.
        live = live_lines.get(pk) if fixture.phase < Phase.END_OF_REGULATION else None
        rows.append(
            {
                **_match_row(fixture, records.get(pk), results.get(pk)),
                "live_line": live and _line_row(live, REGULATION),
                "verification": asdict(checked[pk]) if pk in checked else None,
                "forecasts": by_fixture.get(fixture.pk, []),
            }
        )
    return rows


def _live_lines(questions: QuerySet[Question]) -> dict[int, Quote | None]:
    in_play = Line.objects.filter(
        question__in=questions.filter(current_for__status=Status.IN_PLAY), in_play=True
    )
    latest = in_play.values("question", "feed").annotate(last=Max("id")).values("last")
    quotes: dict[int, list[Quote]] = {}
    for line in Line.objects.filter(pk__in=latest):
        preferred = line.feed == Line.Feed.TXLINE
        quote = Quote(line.pk, line.prices, line.source, line.made_at, preferred=preferred)
        quotes.setdefault(line.question_id, []).append(quote)
    return {pk: leading_quote(each, LIVE_LINE_OUTDATED_AFTER) for pk, each in quotes.items()}


def _line_row(line: Quote, market: str) -> Row:
    return {
        "source": line.source,
        "odds": floats(line.odds),
        "margin": float(margin(line.odds)),
        "market": market,
        "probabilities": floats(devig(line.odds, market)),
        "made_at": line.made_at,
    }


def _match_row(fixture: Fixture, record: QuestionRecord | None, result: Result | None) -> Row:
    scored = result if result and not result.void else fixture
    # A ruling replaces the feed's account of the match, shoot-out included.
    overruled = bool(result and result.source == Result.Source.OPERATOR)
    line = record.locked_line() if record else None
    market = fixture.market if line and line.prices_advance else REGULATION
    return {
        "id": fixture.external_id,
        "competition": fixture.competition.slug,
        "season": fixture.season,
        "stage": fixture.stage,
        "kickoff": fixture.kickoff,
        "locks_at": record.locks_at if record else None,
        "home": fixture.home.name,
        "away": fixture.away.name,
        "market": fixture.market,
        "status": fixture.status,
        "clock": fixture.clock,
        "home_score": scored.home_score,
        "away_score": scored.away_score,
        "home_score_90": result and result.home_score_90,
        "away_score_90": result and result.away_score_90,
        "home_shootout": None if overruled else fixture.home_shootout,
        "away_shootout": None if overruled else fixture.away_shootout,
        "result_90": (result and result.outcome) or None,
        "advanced": (result and result.advanced) or None,
        "void": bool(result and result.void),
        "note": result.reason if result else fixture.held_because,
        "supplied_times": fixture.competition.kind != Competition.Kind.LIVE,
        "line": line and _line_row(line, market),
    }


def flat_match(row: Row) -> Row:
    counted = len({each["entrant"] for each in row["forecasts"] if each["counted"]})
    state = row["verification"] and str(row["verification"]["state"])
    return {**row, "forecasts": counted, "verification": state}
