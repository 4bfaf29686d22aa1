"""`forecasts.csv`: a row for each scored forecast, made a few questions at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from operator import attrgetter

from django.db.models import FloatField, Sum

from brier_cup.core.db import id_list
from brier_cup.core.tables import csv_pieces, in_batches, iso
from brier_cup.fixtures_app.models import Lock, Question
from brier_cup.forecasts.models import Forecast, ModelCall, Purpose
from brier_cup.leaderboard import marks, words
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.probabilities import EVERY_OUTCOME
from brier_cup.maths.record import QuestionRecord
from brier_cup.maths.scoring import Score, score_question
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.record import Record
from brier_cup.settlement.sheets import is_earlier

TEXT, NUMBER, WHOLE, FLAG = "string", "float64", "int64", "bool"
EACH = "OUTCOME"


@dataclass(frozen=True)
class Column:
    name: str
    """With `EACH` in it, there is one for each outcome."""
    type: str
    """As Hugging Face's `datasets` names it."""
    meaning: str
    general: bool = False
    """Only for questions that are no match."""


COLUMNS = [
    Column("question_id", WHOLE, "The question's id in the sealed record"),
    Column("question", TEXT, "Its title"),
    Column("source", TEXT, "Where it came from", general=True),
    Column("source_id", TEXT, "Its id there", general=True),
    Column("resolution_date", TEXT, "If it is asked for several dates", general=True),
    Column(f"label_{EACH}", TEXT, "That outcome in words", general=True),
    Column("event", TEXT, "Questions that share one are one observation", general=True),
    Column("locks_at", TEXT, "The deadline for forecasts, in UTC"),
    Column("entrant", TEXT, "Its slug. `market` is The Market, whose forecast is the price"),
    Column("kind", TEXT, "Such as `model`, `baseline`, `bot`, `imported` or `replay`"),
    Column("cautions", TEXT, "Reasons to doubt the entrant's record, separated by spaces"),
    Column("made_at", TEXT, "When the forecast was made, in UTC"),
    Column("supplied_times", FLAG, "The times were not stamped by the database"),
    Column("market", TEXT, "What was forecast, such as `regulation`, the result after 90 minutes"),
    Column(f"p_{EACH}", NUMBER, "The entrant's probability"),
    Column(f"price_{EACH}", NUMBER, "The last line's probability, with its margin removed"),
    Column(f"odds_{EACH}", NUMBER, "That line's decimal odds, as quoted"),
    Column("price_source", TEXT, "Who quoted it"),
    Column("earlier_price", FLAG, "It is an earlier price, not a closing one"),
    Column("outcome", TEXT, "What happened"),
    Column("brier", NUMBER, "Σ (p − outcome)² over every outcome: 0 is perfect, and 2 the worst"),
    Column("halved_brier", NUMBER, "On two outcomes, half: ForecastBench's Brier", general=True),
    Column("gap", NUMBER, "The Brier score minus the price's. Negative is better"),
    Column("skill", NUMBER, "The share of the coin flip's Brier score that was saved"),
    Column("log_score", NUMBER, "−ln p of what happened"),
    Column("rps", NUMBER, "The ranked probability score"),
    Column("cost_usd", NUMBER, "Of its calls on this question, with retries. Empty is unknown"),
    Column("rationale", TEXT, "The entrant's own reasons"),
]
_ORIGIN = "source", "source_id", "resolution_date"


@cache
def _name(prefix: str, outcome: str) -> str:
    return f"{prefix}_{outcome}"


def _spread(prefix: str, numbers: Mapping[str, Decimal] | None) -> Row:
    return {_name(prefix, outcome): float(each) for outcome, each in (numbers or {}).items()}


def _about(question: QuestionRecord) -> Row:
    line = question.locked_line()
    return {
        "question_id": question.id,
        "question": question.title,
        "event": question.event,
        "locks_at": iso(question.locks_at),
        **_spread("odds", line and line.odds),
        "price_source": line and line.source,
        "earlier_price": is_earlier(question),
    }


def _scores(score: Score) -> Row:
    brier = score.brier
    return {
        "market": score.market,
        **_spread("p", score.probabilities),
        **_spread("price", score.line_probabilities),
        "outcome": score.outcome,
        "brier": brier,
        "halved_brier": brier / 2 if len(score.probabilities) == 2 else None,
        "gap": score.gap,
        "skill": score.skill,
        "log_score": score.log_score,
        "rps": score.rps,
    }


@dataclass
class Forecasts:
    """Only a settled question has scores, and nothing about one is hidden."""

    record: Record

    @cached_property
    def _general(self) -> bool:
        return words.of(self.record).sport is None

    @property
    def columns(self) -> list[Column]:
        return [each for each in COLUMNS if self._general or not each.general]

    @cached_property
    def types(self) -> dict[str, str]:
        """By heading."""
        asked = self.record.question_rows().values_list("outcomes", flat=True).distinct()
        outcomes = sorted(set().union(*asked), key=EVERY_OUTCOME.index)
        return {
            column.name.replace(EACH, outcome): column.type
            for column in self.columns
            for outcome in (outcomes if EACH in column.name else [""])
        }

    def pieces(self) -> Iterator[str]:
        """By lock, and then by entrant."""
        ruled = self.record.question_rows().filter(results__isnull=False).distinct()
        in_order = ruled.order_by(Lock.time_in_force(), "pk").values_list("pk", flat=True)
        return csv_pieces(list(self.types), in_batches(list(in_order), self._rows))

    @cached_property
    def _entrants(self) -> dict[str, Row]:
        return {
            slug: {
                "entrant": slug,
                "kind": member.kind,
                "supplied_times": self.record.supplied_times,
                **marks.flat(marks.of(self.record, slug)),
            }
            for slug, member in self.record.board.members.items()
        }

    def _origins(self, ids: Sequence[int]) -> dict[int, Row]:
        if not self._general:
            return {}
        found = Question.objects.filter(pk__in=id_list(ids)).values_list(
            "pk", "outcomes", "brief__labels", *(f"origin__{name}" for name in _ORIGIN)
        )
        return {
            pk: dict(zip(_ORIGIN, origin, strict=True))
            | {
                _name("label", place): label
                for place, label in zip(places, labels or (), strict=False)
            }
            for pk, places, labels, *origin in found
        }

    def _rows(self, ids: list[int]) -> Iterator[Row]:
        questions = load_questions(Question.objects.filter(pk__in=id_list(ids)))
        here = {"question__in": id_list(ids)}
        reasons = dict(Forecast.everything.filter(**here).values_list("pk", "rationale"))
        calls = ModelCall.objects.filter(**here).exclude(purpose=Purpose.IN_PLAY)
        paid = calls.values_list("question", "entrant__slug").annotate(
            total=Sum("cost", output_field=FloatField())
        )
        costs = {(pk, slug): total and round(total, 9) for pk, slug, total in paid}
        origins = self._origins(ids)
        for question in map(questions.__getitem__, ids):
            about = _about(question) | origins.get(question.id, {})
            made = {entry.id: entry.made_at for entry in question.entries}
            for score in sorted(score_question(question), key=attrgetter("entrant")):
                forecast = score.forecast_id or 0
                yield {
                    **about,
                    **self._entrants[score.entrant],
                    **_scores(score),
                    "made_at": made.get(forecast) or (score.line and score.line.made_at),
                    "cost_usd": costs.get((question.id, score.entrant)),
                    "rationale": reasons.get(forecast),
                }
