"""What each baseline says of a match."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from brier_cup.baselines.entrants import COIN_FLIP, DIXON_COLES, ELO
from brier_cup.core.facts import exact
from brier_cup.core.text import counted
from brier_cup.fixtures_app.sports import Sport
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.maths import averaging, dixon_coles
from brier_cup.maths.elo import Elo, Tuning
from brier_cup.maths.markets import DRAW, OUTCOMES, REGULATION, WINNER
from brier_cup.maths.played import Played
from brier_cup.maths.probabilities import Probabilities

LONGEST_MATCH = Sport.longest


@dataclass(frozen=True, slots=True)
class Pairing:
    home: int
    away: int
    market: str = REGULATION
    lead: int = 0
    """In a second leg, the home side's lead from the first."""
    neutral: bool = False


@dataclass(frozen=True, slots=True)
class Opinion:
    market: str
    probabilities: Probabilities
    rationale: str

    def forecast(self, entrant: Entrant, question_id: int, at: datetime | None) -> Forecast:
        return Forecast(
            question_id=question_id,
            entrant_id=entrant.pk,
            market=self.market,
            probabilities=exact(self.probabilities),
            rationale=self.rationale,
            supplied_at=at,
        )


def coin_flip(market: str) -> Opinion:
    chances = averaging.coin_flip(OUTCOMES[market])
    return Opinion(market, chances, "The same chance for each outcome.")


class Learner:
    """Moves through a competition's matches, and knows only those that it has passed."""

    def __init__(self, matches: Iterable[Played], tuning: Tuning = Sport.elo) -> None:
        self._matches = list(matches)
        self._elo = Elo.tuned(tuning)
        self._fit: dixon_coles.Fit | None = None
        self._at, self._seen = datetime.min.replace(tzinfo=UTC), 0

    def move_to(self, at: datetime, *, before: datetime | None = None) -> None:
        """Stand at `at`, having seen the matches that kicked off `before`. Never go back."""
        seen = bisect_left(self._matches, before or at, key=lambda match: match.kickoff)
        assert seen >= self._seen, "Elo cannot unlearn a match"
        if (at, seen) != (self._at, self._seen):
            self._at, self._seen, self._fit = at, seen, None

    def opinion(self, slug: str, pairing: Pairing) -> Opinion:
        ask = {COIN_FLIP: self._coin_flip, ELO: self._by_elo, DIXON_COLES: self._by_dixon_coles}
        return ask[slug](pairing)

    def _coin_flip(self, pairing: Pairing) -> Opinion:
        return coin_flip(pairing.market)

    def _by_elo(self, pairing: Pairing) -> Opinion:
        elo, home, away, at = self._elo, pairing.home, pairing.away, self._at
        elo.learn(self._matches[elo.matches : self._seen])
        if pairing.market == WINNER:
            chances = elo.winner(home, away, at, neutral=pairing.neutral)
        elif DRAW not in OUTCOMES[pairing.market]:
            chances = elo.advance(home, away, at, pairing.lead)
        else:
            chances = elo.regulation(home, away, at)
        site = f"with {elo.home_advantage:.0f} for playing at home"
        grounds = f"Rated {elo.rating(home, at):.0f} against {elo.rating(away, at):.0f}, "
        grounds += "at a neutral site" if pairing.neutral else site
        return _reasoned(pairing, chances, grounds, elo.matches)

    @cached_property
    def _scores(self) -> dixon_coles.Scores:
        return dixon_coles.Scores(self._matches)

    def _by_dixon_coles(self, pairing: Pairing) -> Opinion:
        fit = self._fit = self._fit or self._scores.fit(self._at, self._seen)
        home, away = pairing.home, pairing.away
        if DRAW not in OUTCOMES[pairing.market]:
            chances = fit.advance(home, away, pairing.lead)
        else:
            chances = fit.regulation(home, away)
        scored, conceded = fit.expected_goals(home, away)
        grounds = f"Expects {scored:.2f} goals against {conceded:.2f}"
        return _reasoned(pairing, chances, grounds, fit.matches)


def _reasoned(pairing: Pairing, chances: dict[str, float], grounds: str, matches: int) -> Opinion:
    nouns = ("earlier game",) if pairing.market == WINNER else ("earlier match", "earlier matches")
    rationale = f"{grounds}, from {counted(matches, *nouns)}."
    if pairing.lead:
        side = "home" if pairing.lead > 0 else "away"
        rationale += f" The {side} side leads by {abs(pairing.lead)} from the first leg."
    return Opinion(pairing.market, averaging.rounded(chances), rationale)
