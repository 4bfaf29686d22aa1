"""`forecasts.csv`: a row for each scored forecast, made a few questions at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain
from operator import attrgetter

from django.db.models.functions import Coalesce

from brier_cup.core.db import id_list
from brier_cup.core.tables import LINE_END, csv_cells, in_batches
from brier_cup.fixtures_app.models import Lock, Question
from brier_cup.forecasts.models import Forecast, ModelCall, Purpose
from brier_cup.leaderboard import marks, words
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.closing import value_of
from brier_cup.maths.probabilities import EVERY_OUTCOME
from brier_cup.maths.scoring import Score, brier, score_question, skill
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.models import Result
from brier_cup.settlement.record import Record
from brier_cup.settlement.sheets import costs_of, is_earlier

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


# A row is these four parts. Many rows share each of the first three, which are written only once.
QUESTION = [
    Column("question_id", WHOLE, "The question's id in the sealed record"),
    Column("question", TEXT, "Its title"),
    Column("source", TEXT, "Where it came from", general=True),
    Column("source_id", TEXT, "Its id there", general=True),
    Column("resolution_date", TEXT, "If it is asked for several dates", general=True),
    Column(f"label_{EACH}", TEXT, "That outcome in words", general=True),
    Column("event", TEXT, "Questions that share one are one observation", general=True),
    Column("locks_at", TEXT, "The deadline for forecasts, in UTC"),
    Column("supplied_times", FLAG, "The times were not stamped by the database"),
]
ENTRANT = [
    Column("entrant", TEXT, "Its slug. `market` is The Market, whose forecast is the price"),
    Column("kind", TEXT, "Such as `model`, `baseline`, `bot`, `imported` or `replay`"),
    Column("cautions", TEXT, "Reasons to doubt the entrant's record, separated by spaces"),
]
PRICE = [
    Column("market", TEXT, "What was forecast, such as `regulation`, the result after 90 minutes"),
    Column("outcome", TEXT, "What happened"),
    Column(f"price_{EACH}", NUMBER, "The last line's probability, with its margin removed"),
    Column(f"odds_{EACH}", NUMBER, "That line's decimal odds, as quoted"),
    Column("price_source", TEXT, "Who quoted it"),
    Column("earlier_price", FLAG, "It is an earlier price, not a closing one"),
]
FORECAST = [
    Column("made_at", TEXT, "When the forecast was made, in UTC"),
    Column(f"p_{EACH}", NUMBER, "The entrant's probability"),
    Column("brier", NUMBER, "Σ (p − outcome)² over every outcome: 0 is perfect, and 2 the worst"),
    Column("halved_brier", NUMBER, "On two outcomes, half: ForecastBench's Brier", general=True),
    Column("gap", NUMBER, "The Brier score minus the price's. Negative is better"),
    Column("skill", NUMBER, "The share of the coin flip's Brier score that was saved"),
    Column("log_score", NUMBER, "−ln p of what happened"),
    Column("rps", NUMBER, "The ranked probability score"),
    Column("pick", TEXT, "Its largest edge above 0.02 at its entry price, for the early read"),
    Column("entry_odds", NUMBER, "That outcome's odds at the entry price"),
    Column("closing_value", NUMBER, "`entry_odds` × the pick's `price_OUTCOME` − 1"),
    Column("untimed", FLAG, "The bet's entry price has no true time, so it may be flattered"),
    Column("cost_usd", NUMBER, "Of its calls on this question, with retries. Empty is unknown"),
    Column("rationale", TEXT, "The entrant's own reasons"),
]
PARTS = QUESTION, ENTRANT, PRICE, FORECAST
_ORIGIN = "source", "source_id", "resolution_date"


def _written(headings: Iterable[str], row: Row) -> str:
    return csv_cells(map(row.get, headings))


def _spread(prefix: str, numbers: Mapping[str, Decimal] | None) -> dict[str, float]:
    return {f"{prefix}_{outcome}": float(each) for outcome, each in (numbers or {}).items()}


def _price(score: Score) -> Row:
    return {
        "market": score.market,
        "outcome": score.outcome,
        **_spread("price", score.line_probabilities),
        **_spread("odds", score.line.odds if score.line else None),
        "price_source": score.line and score.line.source,
        "earlier_price": is_earlier(score.question),
    }


def _scores(score: Score, price_brier: float | None) -> Row:
    own, size = score.brier, len(score.probabilities)
    bet = value_of(score)
    return {
        **_spread("p", score.probabilities),
        "brier": own,
        "halved_brier": own / 2 if size == 2 else None,
        "gap": None if price_brier is None else own - price_brier,
        "skill": skill(own, size),
        "log_score": score.log_score,
        "rps": score.rps,
        "pick": bet.pick,
        "entry_odds": bet.odds and float(bet.odds),
        "closing_value": None if bet.value is None else float(bet.value),
        "untimed": bet.untimed,
    }


class Forecasts:
    """Only a settled question has scores, and nothing about one is hidden."""

    def __init__(self, record: Record) -> None:
        self._record, self._general = record, words.of(record).sport is None
        asked = record.question_rows().values_list("outcomes", flat=True).distinct()
        outcomes = sorted(set().union(*asked), key=EVERY_OUTCOME.index)
        parts = [[each for each in part if self._general or not each.general] for part in PARTS]
        self.columns = list(chain(*parts))
        self._parts = [
            {
                column.name.replace(EACH, outcome): column.type
                for column in part
                for outcome in (outcomes if EACH in column.name else [""])
            }
            for part in parts
        ]
        self.types = {name: type for part in self._parts for name, type in part.items()}

    def lines(self) -> Iterator[str]:
        """By lock, and then by entrant."""
        yield csv_cells(self.types) + LINE_END
        ruled = self._record.question_rows().filter(pk__in=Result.objects.values("question"))
        in_order = ruled.order_by(Lock.time_in_force(), "pk").values_list("pk", flat=True)
        yield from in_batches(list(in_order), self._lines)

    @cached_property
    def _entrants(self) -> dict[str, str]:
        return {
            slug: _written(
                self._parts[1],
                {"entrant": slug, "kind": member.kind, **marks.flat(marks.of(self._record, slug))},
            )
            for slug, member in self._record.board.members.items()
        }

    def _origins(self, ids: Sequence[int]) -> dict[int, Row]:
        worded = Coalesce("brief__labels", "surveyed__terms__outcomes")  # the second is the Arena's
        found = Question.objects.filter(pk__in=id_list(ids)).values_list(
            "pk", "outcomes", worded, *(f"origin__{name}" for name in _ORIGIN)
        )
        return {
            pk: dict(zip(_ORIGIN, origin, strict=True))
            | {f"label_{place}": label for place, label in zip(places, labels or (), strict=False)}
            for pk, places, labels, *origin in (found if self._general else ())
        }

    def _lines(self, ids: list[int]) -> Iterator[str]:
        questions = load_questions(Question.objects.filter(pk__in=id_list(ids)))
        here = {"question__in": id_list(ids)}
        reasons = dict(Forecast.everything.filter(**here).values_list("pk", "rationale"))
        calls = ModelCall.objects.filter(**here).exclude(purpose=Purpose.IN_PLAY)
        costs = {key: round(total, 9) for key, total in costs_of(calls).items()}
        origins = self._origins(ids)
        of_question, _, of_price, of_forecast = self._parts
        for pk in ids:
            question = questions[pk]
            about = {
                "question_id": pk,
                "question": question.title,
                "event": question.event,
                "locks_at": question.locks_at,
                "supplied_times": self._record.supplied_times,
            }
            asked = _written(of_question, about | origins.get(pk, {}))
            made = {entry.id: entry.made_at for entry in question.entries}
            prices: dict[str, tuple[str, float | None]] = {}
            for score in sorted(score_question(question), key=attrgetter("entrant")):
                if score.market not in prices:
                    fair = score.line_probabilities
                    theirs = brier(fair, score.outcome) if fair else None
                    prices[score.market] = _written(of_price, _price(score)), theirs
                priced, theirs = prices[score.market]
                forecast = score.forecast_id or 0
                own = _scores(score, theirs) | {
                    "made_at": made.get(forecast) or (score.line and score.line.made_at),
                    "cost_usd": costs.get((pk, score.entrant)),
                    "rationale": reasons.get(forecast),
                }
                entrant = self._entrants[score.entrant]
                yield f"{asked},{entrant},{priced},{_written(of_forecast, own)}{LINE_END}"
