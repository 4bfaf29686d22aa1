"""What a sport says beyond how its scoreboard is read: its words, its prompt and its pace."""

from collections.abc import Mapping
from datetime import UTC, timedelta
from typing import NamedTuple

from brier_cup.fixtures_app.espn.reader import Reader
from brier_cup.fixtures_app.models import Fixture, Phase
from brier_cup.maths.elo import Tuning
from brier_cup.maths.markets import DRAW

HOME_SIDE, AWAY_SIDE = "the home side", "the away side"


class Words(NamedTuple):
    match: str
    matches: str
    kickoff: str
    full_time: str
    goals: str

    def say(self, text: str) -> str:
        """Put a fixed phrase about a kickoff into these words."""
        return text.replace("kickoff", self.kickoff)


class Task(NamedTuple):
    """How prompts and pages put one market."""

    text: str
    heading: str
    span: str  # "the probabilities ..."
    priced: str  # "it priced ..."
    verb: str = "win"


class Sport(Reader):
    name: str
    """Stored as its competitions' family."""
    label: str
    words: Words
    tasks: Mapping[str, Task]
    endings: Mapping[int, str] = {}
    """By its last phase, how a finished match was decided, if its scores do not tell."""
    breaks: tuple[Phase, ...] = (Phase.HALF_TIME,)
    in_play = txline = False
    longest = timedelta(hours=3)
    """No final whistle is stored, so a replay takes a match as over this long after its start."""
    elo = Tuning()

    @property
    def opening(self) -> str:
        return f"Forecast this {self.label} {self.words.match}."

    @property
    def two_way(self) -> bool:
        return DRAW not in self.posed.outcomes

    @property
    def quoted(self) -> Task:
        return self.tasks[self.posed.name]

    def facts(self, fixture: Fixture) -> dict[str, str]:
        """What a prompt says of a match."""
        kickoff = fixture.kickoff.astimezone(UTC)
        return {
            "Competition": fixture.competition.name,
            "Stage": fixture.stage,
            "Leg": f"{fixture.leg} of 2" if fixture.leg else "",
            self.words.kickoff.capitalize(): f"{kickoff:%Y-%m-%d %H:%M} UTC",
            "Venue": fixture.venue,
            "Home": fixture.home.name,
            "Away": fixture.away.name,
            **_site(fixture),
        }

    def anonymous_facts(self, fixture: Fixture) -> dict[str, str]:
        return {"Home": HOME_SIDE, "Away": AWAY_SIDE, **_site(fixture)}

    def ending(self, fixture: Fixture) -> str:
        return self.endings.get(fixture.phase, "")

    def elapsed(self, fixture: Fixture) -> tuple[int, int | None]:
        """The least and, if the clock tells, the most minutes since it began."""
        return 0, None


def _site(fixture: Fixture) -> dict[str, str]:
    return {"Site": "neutral, so the home side is so only in name"} if fixture.neutral else {}
