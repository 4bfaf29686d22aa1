"""From a record of facts to one score per entrant and question."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import fsum, log

from brier_cup.maths.entry_prices import EntryPrice, entry_prices
from brier_cup.maths.markets import SECONDS
from brier_cup.maths.probabilities import EVERY_OUTCOME, Chances, Probabilities
from brier_cup.maths.record import MARKET, Entry, QuestionRecord, Quote

PRIOR_MATCHES = 10
LEAST_PROBABILITY = 1e-6
NO_PRICE = EntryPrice()


def brier(probabilities: Chances, outcome: str) -> float:
    """Σ (p − hit)² over the outcomes (Brier, 1950): 0 is perfect and 2 the worst.

    0.5 / 0.3 / 0.2 on a home win scores 0.25 + 0.09 + 0.04 = 0.38.
    """
    return fsum([(float(p) - (name == outcome)) ** 2 for name, p in probabilities.items()])


def log_score(probabilities: Chances, outcome: str) -> float:
    """−ln p of what happened (Good, 1952): 0 is perfect and 13.82 the worst.

    Anything under one in a million, 0 included, counts as that, so a mean stays finite.
    0.5 / 0.3 / 0.2 on a home win scores ln 2 = 0.693.
    """
    return log(1 / max(float(probabilities[outcome]), LEAST_PROBABILITY))


def rps(probabilities: Chances, outcome: str) -> float:
    """The ranked probability score (Epstein, 1969): 0 is perfect and 1 the worst.

    Σ (cumulative p − cumulative hit)² / (k − 1) in the order home, draw, away, so a draw is a
    nearer miss than the other side's win. On two outcomes it is half the Brier.
    0.5 / 0.3 / 0.2 on a home win scores (0.25 + 0.04) / 2 = 0.145.
    """
    ordered = sorted(probabilities, key=EVERY_OUTCOME.index)
    return ranked_error([float(probabilities[name]) - (name == outcome) for name in ordered])


def ranked_error(errors: Sequence[float]) -> float:
    """`rps` from each outcome's p − hit, in rank order."""
    return fsum(total**2 for total in accumulate(errors[:-1])) / (len(errors) - 1)


def skill(score: float, outcomes: int) -> float:
    """The share of the coin flip's Brier, (k − 1) / k, that was saved. Higher is better.

    A Brier of 0.38 on three outcomes is a skill of 0.43.
    """
    baseline = (outcomes - 1) / outcomes
    return (baseline - score) / baseline


def shrunken_skill(skills: Sequence[float], skipped: int = 0) -> float:
    """Σ skill / (n + 10): everyone starts with ten coin flips, so a lucky start cannot lead."""
    return fsum(skills) / (len(skills) + skipped + PRIOR_MATCHES)


@dataclass(slots=True)  # not frozen, for the reason that `Entry` is not
class Score:
    question: QuestionRecord
    entrant: str
    forecast_id: int | None
    market: str
    probabilities: Probabilities
    outcome: str
    line: Quote | None
    line_probabilities: Probabilities | None
    entry_price: EntryPrice = NO_PRICE

    @property
    def brier(self) -> float:
        return brier(self.probabilities, self.outcome)

    @property
    def log_score(self) -> float:
        return log_score(self.probabilities, self.outcome)

    @property
    def rps(self) -> float:
        return rps(self.probabilities, self.outcome)

    @property
    def event(self) -> str | int:
        """Scores that share this are one observation."""
        return self.question.event or self.question.id

    @property
    def skill(self) -> float:
        return skill(self.brier, len(self.probabilities))

    @property
    def line_then(self) -> Probabilities | None:
        """The line as it stood when the forecast was made."""
        entry = next((each for each in self.question.entries if each.id == self.forecast_id), None)
        line = self.question.line_at(entry.made_at) if entry else None
        return line.probabilities(self.market) if line else None

    @property
    def gap(self) -> float | None:
        """This Brier minus The Market's in the same market. Negative is better."""
        if self.line_probabilities is None:
            return None
        return self.brier - brier(self.line_probabilities, self.outcome)


def _own_market(question: QuestionRecord) -> str:
    tie = question.ruling and question.ruling.advanced and not question.archived
    return SECONDS.get(question.market, question.market) if tie else question.market


def scored_entries(question: QuestionRecord) -> Collection[tuple[Entry, str]]:
    """One for each entrant, with its outcome: on the match's own market where it priced both."""
    if (ruling := question.ruling) is None:
        return ()
    own, entries = _own_market(question), question.standing_entries().values()
    outcomes = {market: ruling.settles(market) for market in {each.market for each in entries}}
    chosen = {}
    for each in entries:
        if (outcome := outcomes[each.market]) and (
            each.market == own or each.entrant not in chosen
        ):
            chosen[each.entrant] = each, outcome
    return chosen.values()


def score_question(question: QuestionRecord) -> Iterator[Score]:
    """The `scored_entries`, and then The Market."""
    if question.ruling is None:
        return
    own, line, chosen = _own_market(question), question.locked_line(), scored_entries(question)
    entries = [entry for entry, _ in chosen]
    markets = {own, question.market, *(entry.market for entry in entries)}
    fair = {market: line.probabilities(market) if line else None for market in markets}
    for (entry, outcome), price in zip(chosen, entry_prices(question, entries, line), strict=True):
        market, said = entry.market, entry.probabilities
        yield Score(
            question, entry.entrant, entry.id, market, said, outcome, line, fair[market], price
        )
    market = own if fair[own] else question.market
    if (quoted := fair[market]) and (happened := question.ruling.settles(market)):
        yield Score(question, MARKET, None, market, quoted, happened, line, quoted)


def score_all(questions: Iterable[QuestionRecord]) -> dict[str, list[Score]]:
    """Each entrant's scores, in kickoff order."""
    scores: dict[str, list[Score]] = {}
    for question in sorted(questions, key=lambda q: (q.kickoff, q.title, q.id)):
        for score in score_question(question):
            scores.setdefault(score.entrant, []).append(score)
    return scores
