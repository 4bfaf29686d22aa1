"""What an ESPN event means, as far as that is the same in every sport. See docs/espn.md."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from django.conf import settings

from brier_cup.fixtures_app.espn import client
from brier_cup.fixtures_app.espn.wire import Event, Match, Team
from brier_cup.fixtures_app.models import Phase, Status
from brier_cup.maths.markets import MarketType, outcome_of

_STOPPED = {
    "STATUS_POSTPONED": Status.POSTPONED,
    "STATUS_CANCELED": Status.CANCELLED,
    "STATUS_ABANDONED": Status.ABANDONED,
    "STATUS_SUSPENDED": Status.SUSPENDED,
    "STATUS_FORFEIT": Status.AWARDED,
}
_UNPLAYED = (Status.SCHEDULED, Status.DELAYED, Status.POSTPONED, Status.CANCELLED)


@dataclass(frozen=True)
class Finish:
    """A match's result, or why it has none yet."""

    outcome_90: str = ""
    score_90: tuple[int, int] | None = None
    advanced: str = ""
    held_because: str = ""


class Reader(ABC):
    espn_path: str
    """What comes before the league in ESPN's address, such as "hockey"."""
    leagues: tuple[str, ...] = ()
    by_closing_year: tuple[str, ...] = ()
    """The leagues whose season spans the new year, and which ESPN numbers by its end."""
    heavy = False
    """A month's scoreboard is too large to read every few minutes."""
    relists = False
    """A suspended match is listed again on the day that it resumes, so the later listing stands."""
    periods: int
    """How many there are before overtime."""
    posed: MarketType
    """The market that its questions pose and its lines price."""
    finished = frozenset({"STATUS_FINAL"})
    named_phases = {"STATUS_HALFTIME": Phase.HALF_TIME}

    @property
    def address(self) -> str:
        sports = settings.ESPN_SPORTS_URL or urljoin(settings.ESPN_BASE_URL, ".").rstrip("/")
        return f"{sports}/{self.espn_path}"

    def scoreboard(self, league: str, dates: str, *, known: bool = False) -> client.Scoreboard:
        return client.scoreboard(league, dates, known=known, address=self.address)

    def status(self, match: Match) -> Status:
        kind = match.status.type
        if kind.name in _STOPPED:
            return _STOPPED[kind.name]
        if kind.name in self.finished and kind.completed:
            return Status.AWARDED if self.looks_awarded(match) else Status.FINISHED
        if match.delayed and not self._has_run(match):
            return Status.DELAYED
        return {"pre": Status.SCHEDULED, "in": Status.IN_PLAY}.get(kind.state, Status.UNKNOWN)

    def has_started(self, match: Match) -> bool:
        """Is it said to be under way or over? That is a claim, and `shows_play` the evidence."""
        now = self.status(match)
        if now in (Status.UNKNOWN, Status.SUSPENDED, Status.ABANDONED):
            return match.status.type.completed or self.shows_play(match)
        return now in (Status.IN_PLAY, Status.FINISHED, Status.AWARDED)

    def is_over(self, match: Match) -> bool:
        ended = match.status.type.completed or self.status(match) == Status.AWARDED
        return ended and self.has_started(match)

    def shows_play(self, match: Match) -> bool:
        """Period 1 is no evidence: a delayed start has it too."""
        return not self.is_unstarted(match) and self._has_run(match)

    def is_unstarted(self, match: Match) -> bool:
        """Is it said not to have begun? A suspension or an unknown status does not say."""
        return self.status(match) in _UNPLAYED

    def _has_run(self, match: Match) -> bool:
        return bool(
            self.minute(match)
            or match.status.period > 1
            or match.status.type.name in self.named_phases
            or any(each.score for each in match.competitors)
        )

    def phase(self, match: Match) -> Phase:
        if not self.has_started(match):
            return Phase.NOT_STARTED
        return self.named_phases.get(match.status.type.name, self.phase_of(match.status.period))

    def phase_of(self, period: int) -> Phase:
        if period > self.periods:
            return Phase.EXTRA_TIME
        return Phase.SECOND_HALF if 2 * period > self.periods else Phase.FIRST_HALF

    @abstractmethod
    def minute(self, match: Match) -> int:
        """How far play has got. It starts at 0 and rises, whichever way the clock runs."""

    def clock(self, match: Match) -> str:
        return match.status.display_clock

    def season(self, event: Event, league: str) -> int | None:
        """The year in which it opened."""
        return event.season.year and event.season.year - (league in self.by_closing_year)

    def is_neutral(self, match: Match) -> bool:
        return False

    def stage(self, event: Event) -> str:
        """The stage in words. A league's only "stage" is its season, which says nothing."""
        slug = event.season.slug
        if re.match(r"\d{4}-", slug) or slug == "regular-season":
            return ""
        group = re.search(r"\bGroup \w+$", event.match.alt_game_note)
        return group[0] if group else slug.replace("-", " ").capitalize()

    def finish(self, event: Event, league: str) -> Finish:
        match, now = event.match, self.status(event.match)
        if now == Status.AWARDED:
            return Finish(held_because="It looks awarded: the winner was not decided by the score.")
        if now == Status.UNKNOWN:
            return Finish(held_because=f"ESPN's status {match.status.type.name[:60]} is unknown.")
        if now != Status.FINISHED:
            return Finish()
        if match.home.score is None or match.away.score is None:
            return Finish(held_because="ESPN has it finished, but gives no score.")
        return self.result(event, league, (match.home.score, match.away.score))

    def result(self, event: Event, league: str, final: tuple[int, int]) -> Finish:
        """Of a match that was played to its end."""
        return Finish(outcome_of(*final), final)

    def looks_awarded(self, match: Match) -> bool:
        """An awarded match can look normal, but for a winner that contradicts its score."""
        if match.home.score is None or match.away.score is None:
            return False
        return any(each.winner and each.home_away != match.leader for each in match.competitors)

    def market(self, event: Event, league: str) -> str:
        """The one that models are asked about."""
        return self.posed.name

    def counts(self, event: Event) -> bool:
        """An exhibition does not, and is never stored."""
        return True

    def is_placeholder(self, team: Team) -> bool:
        return team.display_name == "TBD"

    def incidents(self, match: Match) -> list[dict[str, Any]]:
        return []
