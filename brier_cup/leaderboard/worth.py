"""Skill against cost: which model is worth its price."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, log10

from brier_cup.core.text import counted
from brier_cup.leaderboard import marks
from brier_cup.leaderboard.charts import Chart, Series, Tick, line_chart
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.templatetags.cup import signed
from brier_cup.maths import costs
from brier_cup.maths.board import Placing, in_common
from brier_cup.maths.cautions import in_doubt
from brier_cup.maths.field import BASELINE
from brier_cup.maths.record import MARKET
from brier_cup.maths.verdict import AHEAD, FEWEST_FOR_A_VERDICT, Comparison, official

COST_COLUMNS = ["entrant", "name", "cost_per_forecast_usd", "n", "skill", "shared", "gap"]


def price(cost: float) -> str:
    """To two significant figures, since most forecasts cost a fraction of a cent."""
    return f"${cost:,.{max(2, 1 - floor(log10(cost)))}f}" if cost > 0 else "nothing"


@dataclass(frozen=True)
class Offer:
    name: str
    cost: float
    score: float
    """Higher is better."""
    n: int
    standing: Placing

    @property
    def price(self) -> str:
        return price(self.cost)


class Worth:
    """Always by model, since a lab has no one price."""

    def __init__(self, scope: Scope) -> None:
        self.record, self.words = scope.record, scope.words
        board = self.record.board
        self._costs = dict(costs.per_forecast(board))
        played = board.standings(by_lab=False) if self._costs else ()
        self._models = [
            (each, {"name": each.entrant.name, **marks.of_standing(self.record, each)})
            for each in played
            if each.n and each.entrant.slug != MARKET and each.entrant.kind != BASELINE
        ]
        self._paid = [pair for pair in self._models if pair[0].entrant.slug in self._costs]
        self._sound = [(each, row) for each, row in self._paid if not in_doubt(row["cautions"])]
        # The gap is taken match by match, so an easy run of matches flatters nobody.
        self.by_gap = any(each.vs_market and each.vs_market.n for each, _ in self._sound)

    @property
    def known(self) -> bool:
        """Is the cost of any scored model known?"""
        return bool(self._paid)

    @cached_property
    def offers(self) -> list[Offer]:
        """The cheapest first. A newcomer's few matches would swamp the scale, so it waits."""
        found = []
        for each, row in self._sound:
            versus = each.vs_market if self.by_gap else None
            score, n = (-(versus.gap or 0), versus.n) if versus else (each.skill or 0, each.n)
            if n:
                cost = self._costs[each.entrant.slug]
                found.append(Offer(marks.named(row), cost, score, n, each))
        found.sort(key=lambda each: (each.cost, -each.score, each.standing.entrant.slug))
        return [each for each in found if each.n >= FEWEST_FOR_A_VERDICT] or found

    @property
    def measure(self) -> str:
        return f"Brier gained on the market, per {self.words.one}" if self.by_gap else "Skill"

    def _duel(self, ours: Offer, theirs: Offer) -> Comparison:
        board = self.record.board
        shared = in_common(ours.standing.scores, theirs.standing.scores)
        return official(board.head_to_head(*shared), max(board.entrants, len(self.offers)))

    @cached_property
    def sentence(self) -> str:
        """To be worth its price, the best must beat the cheapest and the best of the cheaper."""
        if not self.offers:
            return "No model with a sound record and a known cost has been scored."
        best = max(self.offers, key=lambda each: each.score)
        at = f"{best.price} a forecast"
        if len(self.offers) == 1:
            return f"{best.name} costs {at}, and there is no other model to weigh it against."
        cheaper = [each for each in self.offers if each.cost < best.cost]
        if not cheaper:
            return f"{best.name} is the best buy so far: it scores best and costs least, at {at}."
        closest = max(cheaper, key=lambda each: each.score)
        for rival in [closest] if closest is cheaper[0] else [cheaper[0], closest]:
            duel = self._duel(best, rival)
            if duel.verdict == AHEAD:
                continue
            shared = f"on the {self.words.count(duel.n)} that both priced"
            if not duel.n:
                why = f"they have no {self.words.one} in common"
            elif duel.level or (duel.gap or 0) >= 0:
                why = f"it does no better {shared}"
            else:
                why = f"its lead {shared} could be luck"
            return (
                f"{best.name} scores best, at {at}, but has not proved worth more than "
                f"{rival.name}, which costs {rival.price}: {why}."
            )
        return (
            f"{best.name} is worth its price so far: at {at}, it has beaten {closest.name}, "
            "the best of the cheaper models, by more than luck can explain."
        )

    @property
    def notes(self) -> list[str]:
        few = f"with under {FEWEST_FOR_A_VERDICT} {'priced ' * self.by_gap}{self.words.many}"
        reasons = {
            "with no known cost": len(self._models) - len(self._paid),
            "in doubt": len(self._paid) - len(self._sound),
            few: len(self._sound) - len(self.offers),
        }
        out = ", ".join(f"{counted(n, 'entrant')} {why}" for why, n in reasons.items() if n)
        counts = sorted(each.n for each in self.offers) or [0]
        uneven = (
            f"The models were scored on different {self.words.many}, from {counts[0]:,} to "
            f"{counts[-1]:,} of them, so the dots are not equally sure."
        )
        return [
            *["Cost counts failed calls too, but not those made in play."] * bool(self.offers),
            *[uneven] * (counts[0] != counts[-1]),
            *[f"Left out: {out}."] * bool(out),
        ]

    @cached_property
    def chart(self) -> Chart | None:
        """Each step along is ten times the cost, and a free model stands before the first."""
        powers = [log10(each.cost) for each in self.offers if each.cost > 0]
        low, high = floor(min(powers, default=-3)), ceil(max(powers, default=-2))
        steps = range(low, max(high, low + 1) + 1)
        ticks = [Tick(n, f"${10.0**n:,.{max(-n, 0)}f}") for n in steps][:: ceil(len(steps) / 4)]
        free = low - max(len(steps) / 3, 1)
        ticks += [Tick(free, "Free")] * (len(powers) < len(self.offers))
        dots = [
            Series(each.name, [(log10(each.cost) if each.cost > 0 else free, each.score)])
            for each in self.offers
        ]
        scores = [0, *(each.score for each in self.offers)]
        return line_chart(
            f"{self.measure}, against the cost of a forecast. Up and to the left is better",
            dots,
            x_ticks=ticks,
            show=lambda score: signed(score, 3),
            baseline=0,
            y_range=(min(scores), max(scores)),
        )

    def rows(self) -> list[Row]:
        return [
            {
                **marks.flat(row),
                "entrant": each.entrant.slug,
                "cost_per_forecast_usd": self._costs.get(each.entrant.slug),
                "n": each.n,
                "skill": each.skill,
                "shared": each.vs_market and each.vs_market.n,
                "gap": each.vs_market and each.vs_market.gap,
            }
            for each, row in self._models
        ]
