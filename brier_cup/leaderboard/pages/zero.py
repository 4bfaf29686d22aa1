"""Brier Zero: the operator's own questions."""

from collections.abc import Iterable, Iterator
from math import ceil

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from brier_cup.leaderboard.pages.page import Table, page, paged, reads, respond
from brier_cup.leaderboard.pages.zero_rows import Board, missing
from brier_cup.leaderboard.rows import Row
from brier_cup.monitoring import unanswered
from brier_cup.zero import questions as posed

STANDINGS_COLUMNS = [
    *("rank", "entrant", "name", "kind", "sees", "n", "skipped", "brier", "skill", "cost_usd"),
    "supplied_times",
]
QUESTION_COLUMNS = [
    *("id", "question", "closes_at", "state", "outcome", "happened", "pool", "claim", "claimant"),
    *("gap_points", "flagged", "criteria", "supplied_times", "pool_brier", "claim_brier"),
]
FORECAST_COLUMNS = [
    *("entrant", "name", "kind", "sees", "made_at", "counted", "outcome", "probability", "brier"),
    *("weight", "track_n", "track_error", "restatement", "assumptions", "rationale"),
    *("supplied_times", "rescaled_from"),
]


def _question_lines(questions: Iterable[Row]) -> Iterator[Row]:
    return (row | outcome for row in questions for outcome in row["outcomes"])


def _forecast_lines(forecasts: Iterable[Row]) -> Iterator[Row]:
    return (
        row | {"outcome": label, "probability": p, "assumptions": "\n".join(row["assumptions"])}
        for row in forecasts
        for label, p in row["chances"]
    )


@page
@reads("page")
def question_list(request: HttpRequest) -> HttpResponse:
    briefs = list(posed.briefs().order_by("-id"))
    board, listed = Board(), paged(request, briefs)
    standings = board.standings() if briefs else []
    context = {
        "page": listed,
        "questions": list(map(board.question, listed)),
        "board": board.with_pool(standings),
    }
    tables: dict[str, Table] = {
        "standings": (STANDINGS_COLUMNS, standings),
        "questions": (QUESTION_COLUMNS, _question_lines(map(board.question, briefs))),
    }
    return respond(request, "zero/questions", None, context, tables)


@page
def question(request: HttpRequest, question_id: int) -> HttpResponse:
    brief = get_object_or_404(posed.briefs(), question__pk=question_id)
    board = Board()
    row = board.question(brief)
    forecasts = board.forecasts(brief, row)
    absent = missing(brief, {each["entrant"] for each in forecasts}, is_open=row["state"] == "open")
    awaited = row["state"] == "open" and not row["favourite"]
    context = {
        "question": row,
        # Why is the operator's business, and the admin says it.
        "stalled": awaited and not unanswered.outlook().ready,
        "forecasts": forecasts,
        "missing": absent,
        "rulings": [
            {"result": brief.named.get(each.outcome), "reason": each.reason, "at": each.recorded_at}
            for each in brief.question.results.order_by("-id")
        ],
        "refresh_seconds": any(each["due"] for each in absent) and ceil(settings.POLL_SECONDS),
    }
    tables: dict[str, Table] = {
        "pool": (QUESTION_COLUMNS, _question_lines([row])),
        "forecasts": (FORECAST_COLUMNS, _forecast_lines(forecasts)),
    }
    return respond(request, "zero/question", None, context, tables)
