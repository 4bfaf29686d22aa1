"""Leagues of matches with their lines, forecasts and results, in the order of their kickoffs."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from benchmarks.data.field import Field
from benchmarks.data.scene import Scene
from brier_cup.core.facts import exact
from brier_cup.fixtures_app.models import Competition, Fixture, Lock, Phase, Question, Team
from brier_cup.forecasts import prompts
from brier_cup.forecasts.models import Entrant, Forecast, InPlayForecast, Moment, Purpose
from brier_cup.markets.models import Line
from brier_cup.maths.probabilities import AWAY, HOME, OUTCOMES, REGULATION, outcome_of
from brier_cup.maths.record import Quote
from brier_cup.settlement.models import Result

TEAMS, LINES_AT_HOURS = 20, (72, 30, 6, 1)
IN_PLAY, UPCOMING = 0.001, 0.01
"""As shares of all matches: ten and a hundred at full scale."""
SKIPS = REVISIONS = 0.1
WINDOW, MINUTE_NOW = timedelta(hours=24), 30
WAYS = OUTCOMES[REGULATION]

Chances = list[float]


class Cup:
    def __init__(self, scene: Scene, field: Field) -> None:
        self.scene, self.field, self.dice, self.add = scene, field, scene.dice, scene.add

    def play(self, matches: int, competitions: int) -> None:
        leagues = [self._league(number) for number in range(1, competitions + 1)]
        now, start = self.scene.now, self.scene.start
        live, ahead = max(1, round(matches * IN_PLAY)), max(2, round(matches * UPCOMING))
        past, span = matches - live - ahead, now - start - timedelta(hours=3)
        kickoffs = [start + span * number / past for number in range(past)]
        kickoffs += [now - timedelta(minutes=MINUTE_NOW)] * live
        kickoffs += [now + 2 * WINDOW * (number + 1) / ahead for number in range(ahead)]
        for number, kickoff in enumerate(kickoffs):
            home, away = self.dice.sample(leagues[number % competitions], 2)
            fixture = Fixture(
                competition=home.competition,
                external_id=str(700_000 + number),
                season=now.year - (number < matches / 3),
                stage="Regular season",
                venue=f"{home.name} Stadium",
                kickoff=kickoff.replace(second=0, microsecond=0),
                home=home,
                away=away,
            )
            self._match(fixture, finished=number < past)

    def _league(self, number: int) -> list[Team]:
        league = Competition.objects.create(
            slug=f"league.{number}",
            name=f"League {number:02}",
            kind=Competition.Kind.DEMO,
            split_season=True,
        )
        return Team.objects.bulk_create(
            Team(competition=league, name=f"{self.scene.prose.name()} FC", espn_id=str(each))
            for each in range(TEAMS)
        )

    def _match(self, fixture: Fixture, *, finished: bool) -> None:
        kickoff, started = fixture.kickoff, fixture.kickoff < self.scene.now
        truth = self._blur([0.45, 0.26, 0.29], 0.4)
        score = self._score(truth) if finished else (1, 0)
        sides = {
            "competition": fixture.competition_id,
            "home": fixture.home_id,
            "away": fixture.away_id,
        }
        question = self.add(
            Question,
            title=str(fixture),
            outcomes=WAYS,
            fixture=self.scene.tables.next_id(Fixture),
            **sides,
        )
        about = "external_id", "season", "stage", "venue", "kickoff"
        self.add(
            Fixture,
            question=question,
            **sides,
            **{name: getattr(fixture, name) for name in about},
            **(self._state(score, finished) if started else {}),
        )
        lock = {"question": question, "scheduled_at": kickoff, "locks_at": kickoff}
        self.add(Lock, reason="scheduled", **lock)
        quotes = [
            self._line(question, truth, at)
            for hours in LINES_AT_HOURS
            if (at := kickoff - timedelta(hours=hours)) < self.scene.now
        ]
        if kickoff - WINDOW < self.scene.now:
            self._forecasts(fixture, question, truth, quotes[1])
        if started:
            self.add(Lock, reason="kickoff", final=True, **lock)
        if finished:
            goals = _goals(score) | _goals(score, "_90")
            self.add(Result, question=question, outcome=outcome_of(*score), source="feed", **goals)
        elif started:
            self._in_play(fixture, question, truth)

    def _blur(self, chances: Chances, noise: float) -> Chances:
        weights = [each * self.dice.lognormvariate(0, noise) for each in chances]
        return [each / sum(weights) for each in weights]

    def _stated(self, truth: Chances, noise: float) -> dict[str, Decimal]:
        home, draw, _ = (int(each * 100) for each in self._blur(truth, noise))
        percents = home, draw, 100 - home - draw
        return {way: Decimal(each).scaleb(-2) for way, each in zip(WAYS, percents, strict=True)}

    def _score(self, truth: Chances) -> tuple[int, int]:
        outcome, fewer = self.dice.choices(WAYS, truth)[0], self.dice.choice((0, 0, 1, 1, 2))
        more = fewer + self.dice.choice((1, 1, 2, 3))
        return {HOME: (more, fewer), AWAY: (fewer, more)}.get(outcome, (fewer, fewer))

    def _state(self, score: tuple[int, int], finished: bool) -> dict[str, Any]:
        minute = 90 if finished else MINUTE_NOW
        events = [("goal", HOME)] * score[0] + [("goal", AWAY)] * score[1]
        events += [("yellow_card", side) for side in self.dice.choices((HOME, AWAY), k=3)]
        timed = sorted((self.dice.randint(1, minute), *each) for each in events)
        state = _goals(score) | {
            "status": "finished" if finished else "in_play",
            "started": True,
            "steady": True,
            "phase": int(Phase.SECOND_HALF if finished else Phase.FIRST_HALF),
            "minute": minute,
            "clock": f"{minute}'",
            "incidents": [
                {"kind": kind, "side": side, "minute": at, "clock": f"{at}'"}
                for at, kind, side in timed
            ],
        }
        if finished:
            state |= _goals(score, "_90") | {"outcome_90": outcome_of(*score)}
        return state

    def _line(self, question: int, truth: Chances, at: datetime) -> Quote:
        prices = (Decimal(f"{max(1.01, 0.95 / each):.2f}") for each in self._blur(truth, 0.05))
        odds, source = dict(zip(WAYS, prices, strict=True)), "DraftKings"
        pk = self.add(
            Line, question=question, feed="espn", source=source, odds=exact(odds), supplied_at=at
        )
        return Quote(pk, odds, source, at)

    def _forecasts(self, fixture: Fixture, question: int, truth: Chances, line: Quote) -> None:
        at, scene = fixture.kickoff - WINDOW, self.scene
        asked = {
            Entrant.Kind.MODEL.value: scene.prompt(prompts.before_kickoff(fixture)),
            Entrant.Kind.TWIN.value: scene.prompt(prompts.with_price(fixture, line)),
        }
        for entrant in self.field.at(at):
            is_bot, luck = entrant.kind == Entrant.Kind.BOT, self.dice.random()
            times = (luck > SKIPS) + (luck > 1 - REVISIONS) if is_bot else 1
            for revision in range(times):
                stated = self._stated(truth, 0.08 + entrant.pk % 7 * 0.04)
                rationale = scene.prose.about(220 if entrant.kind in asked else 60)
                extra: dict[str, Any] = {}
                if entrant.kind in asked:
                    errand = f"forecast:{question}:{entrant.pk}:0"
                    answer, prompt = {**stated, "rationale": rationale}, asked[entrant.kind]
                    call = scene.call(entrant, Purpose.FORECAST, errand, prompt, answer, question)
                    extra = {"call": call, "asking": 0}
                elif is_bot:
                    extra = {"salt": f"{self.dice.getrandbits(128):032x}"}
                self.add(
                    Forecast,
                    question=question,
                    entrant=entrant.pk,
                    market=REGULATION,
                    probabilities=exact(stated),
                    rationale=rationale,
                    supplied_at=at + timedelta(seconds=entrant.pk + 30 * revision),
                    **extra,
                )

    def _in_play(self, fixture: Fixture, question: int, truth: Chances) -> None:
        for kind, minute, goals in ("kickoff", 1, 0), ("quiet", 11, 0), ("goal", 20, 1):
            state = _goals((goals, 0)) | {
                "kind": kind,
                "phase": int(Phase.FIRST_HALF),
                "minute": minute,
                "clock": f"{minute}'",
                "home_red_cards": 0,
                "away_red_cards": 0,
            }
            moment = self.add(Moment, question=question, **state)
            prompt = self.scene.prompt(prompts.in_play(fixture, Moment(**state), REGULATION))
            for entrant in self.field.models_at(self.scene.now):
                stated, rationale = self._stated(truth, 0.2), self.scene.prose.about(220)
                errand, answer = (
                    f"in_play:{moment}:{entrant.pk}",
                    {**stated, "rationale": rationale},
                )
                self.add(
                    InPlayForecast,
                    moment=moment,
                    entrant=entrant.pk,
                    call=self.scene.call(
                        entrant, Purpose.IN_PLAY, errand, prompt, answer, question
                    ),
                    market=REGULATION,
                    probabilities=exact(stated),
                    rationale=rationale,
                )


def _goals(score: tuple[int, int], suffix: str = "") -> dict[str, Any]:
    return {f"home_score{suffix}": score[0], f"away_score{suffix}": score[1]}
