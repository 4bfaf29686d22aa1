"""Matches as plain rows, each with its line, its forecasts and its result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import timedelta
from operator import itemgetter

from django.db.models import Max, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from brier_cup.audit.witness import witnessed
from brier_cup.core.db import id_list
from brier_cup.fixtures_app.models import Competition, Fixture, Phase, Question, Status
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.leaderboard.names import source_name, stage_name
from brier_cup.leaderboard.rows import Row, floats
from brier_cup.markets.models import Line
from brier_cup.maths.field import REPLAY
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.odds import devig, margin
from brier_cup.maths.record import QuestionRecord, Quote, leading_quote
from brier_cup.maths.scoring import brier, scored_entries
from brier_cup.monitoring.polls import old_scores
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.models import Result
from brier_cup.settlement.record import with_setups
from brier_cup.settlement.verification import standing_results, verifications

LIVE_LINE_OUTDATED_AFTER = timedelta(minutes=3)

MATCH_COLUMNS = [
    *("id", "kickoff", "home", "away", "status", "home_score", "away_score"),
    *("result_90", "advanced", "void", "forecasts", "verification", "note"),
]
LINE_COLUMNS = [
    *("line_source", "odds_home", "odds_draw", "odds_away"),
    *("line_market", "line_home", "line_draw", "line_away"),
]


def in_order(fixtures: QuerySet[Fixture]) -> QuerySet[Fixture]:
    """They share their competitions and teams, which a join would copy."""
    shown = fixtures.defer("unstarted_at")  # each poll changes it, which would empty the cache
    return shown.prefetch_related("competition", "home", "away").order_by("kickoff", "external_id")


def by_id(ids: Sequence[int]) -> list[Fixture]:
    """Lists are sorted by id alone, or every match's sides would be looked up to show a few."""
    found = {each.pk: each for each in in_order(Fixture.objects.filter(pk__in=id_list(ids)))}
    return [found[pk] for pk in ids]


def nearest(fixtures: QuerySet[Fixture], count: int) -> QuerySet[Fixture]:
    now, times = timezone.now(), fixtures.values_list("kickoff", "pk")
    ahead = times.filter(kickoff__gte=now).order_by("kickoff", "pk")[:count]
    behind = times.filter(kickoff__lt=now).order_by("-kickoff", "pk")[:count]
    found = sorted([*ahead, *behind], key=lambda each: abs(each[0] - now))
    return Fixture.objects.filter(pk__in=[pk for _, pk in found[:count]])


def forecast_rows(forecasts: QuerySet[Forecast], records: dict[int, QuestionRecord]) -> list[Row]:
    """Those that `records` hold, so none that is hidden or was stored since. By entrant."""
    columns = (
        "pk",
        "entrant",
        "rationale",
        "rescaled_from",
        "call",
        Cast("supplied_at", TextField()),
    )
    stored = {row[0]: row for row in forecasts.values_list(*columns)}
    entrants = {
        each.pk: (each.slug, each.name, each.kind, each.sees)
        for each in with_setups(Entrant.objects.filter(pk__in={row[1] for row in stored.values()}))
    }
    replays = forecasts.filter(entrant__in=[pk for pk, who in entrants.items() if who[2] == REPLAY])
    replayed = dict(replays.values_list("pk", Coalesce("call__recorded_at", "recorded_at")))
    asked = Question.objects.filter(pk__in=id_list(records))
    replaced = asked.filter(fixture__isnull=False, current_for=None)
    other_sides = set(replaced.values_list("pk", flat=True))
    # An archive's forecasts can be very many, and none is ever witnessed.
    seen = witnessed((pk for pk, row in stored.items() if row[-1] is None), records)
    rows = []
    for question in records.values():
        outcomes = {entry.id: outcome for entry, outcome in scored_entries(question)}
        current = question.id not in other_sides
        standing = {entry.id for entry in question.standing_entries().values()}
        for entry in question.entries:
            if entry.id not in stored:
                continue
            pk, entrant, rationale, rescaled_from, call, supplied_at = stored[entry.id]
            slug, name, kind, sees = entrants[entrant]
            chances = floats(entry.probabilities)
            in_time = pk in outcomes or question.in_time(entry)
            rows.append(
                {
                    "id": pk,
                    "question": question.id,
                    "entrant": slug,
                    "name": name,
                    "kind": kind,
                    "sees": sees,
                    "market": entry.market,
                    "probabilities": chances,
                    "rescaled_from": rescaled_from,
                    "rationale": rationale,
                    "made_at": entry.made_at,
                    "supplied_time": supplied_at is not None,
                    "witnessed_at": seen.get(pk),
                    "counted": pk in standing and current,
                    "revised": in_time and pk not in standing,
                    "late": not in_time,
                    "priced_other_sides": None if current else question.title,
                    "brier": brier(chances, outcomes[pk]) if pk in outcomes else None,
                    "call": call,
                    "replay": kind == REPLAY,
                    "replayed_at": replayed.get(pk),
                }
            )
    return sorted(rows, key=itemgetter("entrant", "id"))


def match_rows(fixtures: Iterable[Fixture]) -> list[Row]:
    """Takes fixtures from `in_order`, and makes the same few queries however many there are."""
    fixtures = list(fixtures)
    questions = Question.objects.filter(fixture__in=id_list(each.pk for each in fixtures))
    records, fixture_of = load_questions(questions), dict(questions.values_list("pk", "fixture"))
    forecasts = Forecast.everything.filter(question__in=id_list(records))
    by_fixture: dict[int | None, list[Row]] = defaultdict(list)
    for row in forecast_rows(forecasts, records):
        by_fixture[fixture_of[row["question"]]].append(row)
    rows = brief_match_rows(fixtures, records)
    return [
        {**row, "forecasts": by_fixture[fixture.pk]}
        for fixture, row in zip(fixtures, rows, strict=True)
    ]


def brief_match_rows(fixtures: Sequence[Fixture], records: dict[int, QuestionRecord]) -> list[Row]:
    """Without their forecasts."""
    questions = Question.objects.filter(pk__in=id_list(records))
    results = standing_results(questions)
    checked = verifications(questions)
    in_play = [each.question_id for each in fixtures if each.status == Status.IN_PLAY]
    live_lines, old = _live_lines(in_play), old_scores(fixtures)
    rows = []
    for fixture in fixtures:
        pk = fixture.question_id or 0
        # A line on regulation time is dead after it, and its last price would mislead.
        live = live_lines.get(pk) if fixture.phase < Phase.END_OF_REGULATION else None
        rows.append(
            {
                **_match_row(fixture, records.get(pk), results.get(pk)),
                "live_line": live and _line_row(live, fixture.market_type.posed.name),
                "verification": asdict(checked[pk]) if pk in checked else None,
                "score_stale": fixture.pk in old,
                "score_stale_since": old.get(fixture.pk),
            }
        )
    return rows


def _live_lines(questions: list[int | None]) -> dict[int, Quote | None]:
    if not questions:
        return {}
    in_play = Line.objects.filter(question__in=questions, in_play=True)
    latest = in_play.values("question", "feed").annotate(last=Max("id")).values("last")
    quotes: dict[int, list[Quote]] = {}
    for line in Line.objects.filter(pk__in=latest):
        quotes.setdefault(line.question_id, []).append(line.quote)
    return {pk: leading_quote(each, LIVE_LINE_OUTDATED_AFTER) for pk, each in quotes.items()}


def _line_row(line: Quote, market: str) -> Row:
    return {
        "source": line.source,
        "source_name": source_name(line.source),
        "odds": floats(line.odds),
        "margin": float(margin(line.odds)),
        "market": market,
        "probabilities": floats(devig(line.odds, market)),
        "made_at": line.made_at,
    }


def _match_row(fixture: Fixture, record: QuestionRecord | None, result: Result | None) -> Row:
    scored = result if result and result.winner else fixture
    # A ruling replaces the feed's account of the match, shoot-out included.
    overruled = bool(result and result.source == Result.Source.OPERATOR)
    as_fed = fixture.status == Status.FINISHED and not overruled
    line = record.locked_line() if record else None
    market = (
        fixture.market if line and line.prices(fixture.market) else fixture.market_type.posed.name
    )
    return {
        "id": fixture.external_id,
        "competition": fixture.competition.slug,
        "sport": fixture.competition.family,
        "season": fixture.season,
        "stage": fixture.stage,
        "stage_name": stage_name(fixture),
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
        "winner": result and result.winner,
        "ending": fixture.competition.sport.ending(fixture) if as_fed else "",
        "void": bool(result and result.void),
        "note": result.reason if result else fixture.held_because,
        "supplied_times": fixture.competition.kind != Competition.Kind.LIVE,
        "line": line and _line_row(line, market),
    }


def flat_match(row: Row) -> Row:
    counted = {each["entrant"]: each["replay"] for each in row["forecasts"] if each["counted"]}
    state = row["verification"] and str(row["verification"]["state"])
    return {
        **row,
        "forecasts": len(counted),
        "replays": sum(counted.values()),
        "verification": state,
        **(_flat_line(row["line"]) if row["line"] else {}),
    }


def _flat_line(line: Row) -> Row:
    return {
        "line_source": line["source_name"],
        "line_market": line["market"],
        **{f"odds_{outcome}": price for outcome, price in line["odds"].items()},
        **{f"line_{outcome}": chance for outcome, chance in line["probabilities"].items()},
    }


def flat_forecasts(row: Row) -> Row:
    """A column for each outcome and entrant. Of two markets, the match's own is shown."""
    counted = [each for each in row["forecasts"] if each["counted"]]
    counted.sort(key=lambda each: each["market"] == row["market"])
    return {
        f"p_{outcome}:{each['entrant']}": each["probabilities"].get(outcome)
        for each in counted
        for outcome in MARKET_TYPES[row["market"]].posed.outcomes
    }
