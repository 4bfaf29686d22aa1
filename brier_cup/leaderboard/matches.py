"""Matches as plain rows, each with its line, its forecasts and its result."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import timedelta

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from brier_cup.audit.witness import witnessed
from brier_cup.fixtures_app.models import Competition, Fixture, Phase, Question, Status
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.leaderboard.rows import Row, floats
from brier_cup.markets.models import Line
from brier_cup.maths.odds import devig, margin
from brier_cup.maths.probabilities import REGULATION
from brier_cup.maths.record import QuestionRecord, Quote, leading_quote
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


def nearest(fixtures: QuerySet[Fixture], count: int) -> QuerySet[Fixture]:
    now, times = timezone.now(), fixtures.values_list("kickoff", "pk")
    ahead = times.filter(kickoff__gte=now).order_by("kickoff", "pk")[:count]
    behind = times.filter(kickoff__lt=now).order_by("-kickoff", "pk")[:count]
    found = sorted([*ahead, *behind], key=lambda each: abs(each[0] - now))
    return Fixture.objects.filter(pk__in=[pk for _, pk in found[:count]])


def forecast_rows(forecasts: QuerySet[Forecast], records: dict[int, QuestionRecord]) -> list[Row]:
    """By entrant. One that is newer than its question's record waits for the next reading."""
    entries = {entry.id: (entry, each) for each in records.values() for entry in each.entries}
    briers = {
        score.forecast_id: score.brier
        for each in records.values()
        for score in score_question(each)
    }
    columns = "pk", "entrant", "rationale", "call", "stamped"
    stored = forecasts.annotate(stamped=Q(supplied_at=None)).values_list(*columns)
    found = [row for row in stored if row[0] in entries]
    entrants = Entrant.objects.in_bulk({row[1] for row in found})
    replaced = Question.objects.filter(pk__in=records, fixture__isnull=False, current_for=None)
    other_sides = set(replaced.values_list("pk", flat=True))
    # An archive's forecasts can be very many, and none is ever witnessed.
    seen = witnessed(pk for pk, *_, stamped in found if stamped)
    rows = []
    for pk, entrant_id, rationale, call, stamped in found:
        (entry, question), entrant = entries[pk], entrants[entrant_id]
        in_time, current = question.in_time(entry), question.id not in other_sides
        rows.append(
            {
                "id": pk,
                "question": question.id,
                "entrant": entrant.slug,
                "name": entrant.name,
                "kind": entrant.kind,
                "sees": entrant.sees,
                "market": entry.market,
                "probabilities": floats(entry.probabilities),
                "rationale": rationale,
                "made_at": entry.made_at,
                "supplied_time": not stamped,
                "witnessed_at": seen.get(pk),
                "counted": in_time and current,
                "late": not in_time,
                "priced_other_sides": None if current else question.title,
                "brier": briers.get(pk),
                "call": call,
            }
        )
    return sorted(rows, key=lambda row: (row["entrant"], row["id"]))


def match_rows(fixtures: Iterable[Fixture]) -> list[Row]:
    """Takes fixtures from `in_order`, and makes the same few queries however many there are."""
    fixtures = list(fixtures)
    questions = Question.objects.filter(fixture__in=[each.pk for each in fixtures])
    records, fixture_of = load_questions(questions), dict(questions.values_list("pk", "fixture"))
    by_fixture: dict[int | None, list[Row]] = {}
    for row in forecast_rows(Forecast.objects.filter(question__in=questions), records):
        by_fixture.setdefault(fixture_of[row["question"]], []).append(row)
    rows = brief_match_rows(fixtures, records)
    return [
        {**row, "forecasts": by_fixture.get(fixture.pk, [])}
        for fixture, row in zip(fixtures, rows, strict=True)
    ]


def brief_match_rows(fixtures: Sequence[Fixture], records: dict[int, QuestionRecord]) -> list[Row]:
    """Without their forecasts."""
    questions = Question.objects.filter(pk__in=records)
    results = {
        each.question_id: each
        for each in Result.objects.filter(question__in=questions).order_by("id")
    }
    checked = verifications(questions)
    in_play = [each.question_id for each in fixtures if each.status == Status.IN_PLAY]
    live_lines = _live_lines(in_play)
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
            }
        )
    return rows


def _live_lines(questions: list[int | None]) -> dict[int, Quote | None]:
    in_play = Line.objects.filter(question__in=questions, in_play=True)
    latest = in_play.values("question", "feed").annotate(last=Max("id")).values("last")
    quotes: dict[int, list[Quote]] = {}
    for line in Line.objects.filter(pk__in=latest):
        quotes.setdefault(line.question_id, []).append(line.quote)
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
