"""How the forecasts moved during a match."""

from functools import cached_property

from brier_cup.fixtures_app.models import Fixture, Phase
from brier_cup.forecasts.models import InPlayForecast
from brier_cup.leaderboard.charts import Chart, Point, Series, Tick, line_chart
from brier_cup.leaderboard.matches import LIVE_LINE_OUTDATED_AFTER
from brier_cup.leaderboard.rows import Row, floats
from brier_cup.markets.models import Line
from brier_cup.maths.odds import devig
from brier_cup.maths.probabilities import HOME
from brier_cup.maths.record import leading_quote
from brier_cup.maths.standings import THE_MARKET

COLUMNS = ["minute", "moment", "score", "entrant", "market", "home", "draw", "away", "rationale"]
INCIDENTS = {"goal": "Goal", "red_card": "Red card", "yellow_card": "Yellow card"}


class InPlay:
    def __init__(self, fixture: Fixture) -> None:
        self.fixture = fixture

    @cached_property
    def rows(self) -> list[Row]:
        forecasts = InPlayForecast.objects.filter(moment__question__current_for=self.fixture)
        return [
            {
                "minute": each.moment.minute,
                "moment": each.moment.get_kind_display(),
                "score": f"{each.moment.home_score}–{each.moment.away_score}",
                "entrant": each.entrant.slug,
                "name": each.entrant.name,
                "market": each.market,
                "draw": None,
                **floats(each.chances),
                "rationale": each.rationale,
                "rescaled_from": each.rescaled_from,
                "call": each.call_id,
            }
            for each in forecasts.select_related("moment", "entrant").order_by("moment", "entrant")
        ]

    @cached_property
    def incidents(self) -> list[Row]:
        teams = {"home": self.fixture.home.name, "away": self.fixture.away.name}
        return [
            {**each, "what": INCIDENTS[each["kind"]], "team": teams[each["side"]]}
            for each in self.fixture.incidents
        ]

    @cached_property
    def market_curve(self) -> list[Point]:
        """Each line that was the live one in its time. Two feeds at once would make a zigzag."""
        # A live 90-minute line that expects a draw says little about who will go through.
        if self.fixture.market_type.second_to:
            return []
        lines = Line.objects.filter(question__current_for=self.fixture, in_play=True)
        curve: list[Point] = []
        leader = None
        for line in lines.order_by("id"):
            quote = line.quote
            leader = leading_quote((leader or quote, quote), LIVE_LINE_OUTDATED_AFTER)
            if leader is quote:
                curve.append(
                    (line.minute or 0, float(devig(quote.odds, self.fixture.market)[HOME]))
                )
        return curve

    @cached_property
    def chart(self) -> Chart | None:
        fixture, market = self.fixture, self.fixture.market
        points: dict[tuple[str, str], list[Point]] = {}
        for row in self.rows:
            if row["market"] == market:
                curve = points.setdefault((row["entrant"], row["name"]), [])
                curve.append((row["minute"], row[HOME]))

        def until_now(curve: list[Point]) -> list[Point]:
            return [*curve, (max(curve[-1][0], fixture.minute), curve[-1][1])] if curve else []

        series = [Series(name, until_now(curve)) for (_, name), curve in sorted(points.items())]
        series.append(Series(THE_MARKET.name, until_now(self.market_curve), market=True))
        minutes = [0, 45, 90, *([120] if fixture.phase >= Phase.EXTRA_TIME else [])]
        verb = fixture.competition.sport.tasks[market].verb
        return line_chart(
            f"The chance that {fixture.home} {verb}, by match minute",
            series,
            x_ticks=[Tick(minute, f"{minute}′") for minute in minutes],
            show="{:.0%}".format,
            y_range=(0, 1),
            stepped=True,
            marks=[
                Tick(
                    each["minute"],
                    each["side" if each["kind"] == "goal" else "kind"][0].upper(),
                    f"{each['clock']} {each['what']}, {each['team']}",
                    each["kind"],
                )
                for each in self.incidents
            ],
        )
