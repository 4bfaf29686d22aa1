"""General questions as plain rows, each with its price, its forecasts and its result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from brier_cup.core.db import id_list
from brier_cup.fixtures_app.families import with_trait
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.forecasts.models import Forecast
from brier_cup.leaderboard.matches import forecast_rows
from brier_cup.leaderboard.rows import Row, floats
from brier_cup.leaderboard.scope import Scope
from brier_cup.markets.models import Line
from brier_cup.maths.markets import PLACES
from brier_cup.maths.record import QuestionRecord
from brier_cup.maths.scoring import brier
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.models import Result
from brier_cup.settlement.verification import standing_results

OPEN, AWAITING, RESOLVED = STATES = "open", "awaiting", "resolved"
ORIGIN = {
    **dict.fromkeys(("source", "source_id", "question_set", "background", "url", "credit"), ""),
    **dict.fromkeys(("resolution_date", "closes_at")),
}
"""Each field, and its value in a family whose questions have no `Origin`."""

FEW_COLUMNS = ["id", "locks_at", "state", "result", "price", "forecasts", "text"]
COLUMNS = [
    *("competition", "id", "source", "source_id", "question_set", "text", "outcomes", "event"),
    *("locks_at", "resolution_date", "closes_at", "state", "result", "void", "note"),
    *("price", "prices", "price_source", "priced_at", "earlier_price", "market_brier"),
    *("forecasts", "criteria", "url", "credit"),
]
FORECAST_COLUMNS = [
    *("entrant", "status", "made_at", "outcome", "probability", "price", "earlier_price"),
    *("happened", "brier", "gap", "rationale", "witnessed_at", "question", "text"),
]


def everything() -> QuerySet[Question]:
    """Matches, Brier Zero's questions and the Arena's have pages of their own."""
    asked = Question.objects.filter(fixture=None)
    return asked.exclude(competition__family__in=with_trait("slug"))


def of(scope: Scope) -> QuerySet[Question]:
    listed = not (scope.words.sport or any(each.traits.slug for each in scope.competitions))
    return scope.record.question_rows() if listed else Question.objects.none()


def in_state(state: str) -> Q:
    """A void question counts as resolved."""
    resolved = Q(Exists(Result.objects.filter(question=OuterRef("pk"))))
    if state == RESOLVED:
        return resolved
    is_open = Q(pk__in=Question.still_open().values("pk"))
    return is_open if state == OPEN else ~resolved & ~is_open


def found(
    scope: Scope, text: str = "", source: str = "", priced: bool | None = None
) -> QuerySet[Question]:
    """Those with every word of `text`, the last posed first."""
    wanted = [Q(title__icontains=word) for word in set(text.split())]
    if source:
        wanted.append(Q(origin__source=source))
    if priced is not None:
        quoted = Q(Exists(Line.objects.filter(question=OuterRef("pk"))))
        wanted.append(quoted if priced else ~quoted)
    return of(scope).filter(*wanted).order_by("-pk")


def credit_of(question: Question) -> str:
    return question.origin.credit if not question.fixture_id and hasattr(question, "origin") else ""


def question_rows(ids: Sequence[int]) -> list[Row]:
    """In the same order, and with no forecast that is still hidden."""
    if not ids:
        return []
    asked = Question.objects.filter(pk__in=id_list(ids))
    records, results = load_questions(asked), standing_results(asked)
    still_open = set(Question.still_open().filter(pk__in=id_list(ids)).values_list("pk", flat=True))
    said: dict[int, list[Row]] = defaultdict(list)
    for row in forecast_rows(Forecast.everything.filter(question__in=id_list(ids)), records):
        said[row["question"]].append(row)
    rows = {}
    for each in asked.select_related("brief", "origin", "held").prefetch_related("competition"):
        record, result, labels = records[each.pk], results.get(each.pk), _labels(each)
        outcome = (result and result.outcome) or None
        held = None if result else getattr(each, "held", None)
        origin = getattr(each, "origin", None)
        rows[each.pk] = {
            "id": each.pk,
            "competition": each.competition.slug,
            "text": each.title,
            "labels": labels,
            "criteria": each.brief.criteria if hasattr(each, "brief") else "",
            "event": each.event,
            **{name: getattr(origin, name, blank) for name, blank in ORIGIN.items()},
            "locks_at": record.locks_at,
            "state": RESOLVED if result else OPEN if each.pk in still_open else AWAITING,
            "outcome": outcome,
            "result": outcome and labels[outcome],
            "void": bool(result and result.void),
            "note": result.reason if result else "",
            "held_result": held and labels.get(held.outcome),
            "supplied_times": each.competition.kind != Competition.Kind.LIVE,
            "line": _line(record, outcome),
            "forecasts": said[each.pk],
        }
    return [rows[pk] for pk in ids]


def _labels(question: Question) -> dict[str, str]:
    if hasattr(question, "brief"):
        return question.brief.named
    return {place: f"The {place} outcome" for place in question.outcomes}


def _line(record: QuestionRecord, outcome: str | None) -> Row | None:
    if not (line := record.locked_line()):
        return None
    chances = floats(line.probabilities(record.market) or {})
    return {
        "source": line.source,
        "probabilities": chances,
        "made_at": line.made_at,
        "earlier": record.price_is_earlier(),
        "brier": brier(chances, outcome) if outcome else None,
    }


def flat(row: Row) -> Row:
    """`price` is of the first outcome."""
    line = row["line"] or {}
    chances = [round(each, 9) for each in line.get("probabilities", {}).values()]
    return {
        **row,
        "outcomes": "|".join(row["labels"].values()),
        "price": chances[0] if chances else None,
        "prices": "|".join(map(str, chances)),
        "price_source": line.get("source"),
        "priced_at": line.get("made_at"),
        "earlier_price": line.get("earlier"),
        "market_brier": line.get("brier"),
        "forecasts": sum(each["counted"] for each in row["forecasts"]),
    }


def status(forecast: Row) -> str:
    return "late" if forecast["late"] else "revised" if forecast["revised"] else "counted"


def gap(question: Row, forecast: Row) -> float | None:
    line = question["line"]
    return None if not line or forecast["brier"] is None else forecast["brier"] - line["brier"]


def flat_forecasts(row: Row) -> Iterator[Row]:
    """A row for each forecast and outcome, since labels differ from one question to the next."""
    line = row["line"]
    for each in row["forecasts"]:
        for place in PLACES[: len(row["labels"])]:
            yield {
                **each,
                "status": status(each),
                "outcome": row["labels"][place],
                "probability": each["probabilities"][place],
                "price": line and round(line["probabilities"][place], 9),
                "earlier_price": line and line["earlier"],
                "happened": row["outcome"] and place == row["outcome"],
                "gap": gap(row, each),
                "text": row["text"],
                "credit": row["credit"],
            }
