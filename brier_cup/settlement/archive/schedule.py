"""An archive's matches, and which of them a row means."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils.text import slugify

from brier_cup.core.tables import iso
from brier_cup.fixtures_app.models import Competition, Fixture, Status, Team
from brier_cup.fixtures_app.names import TeamNames, name_key
from brier_cup.fixtures_app.questions import pose_imported
from brier_cup.settlement.archive.spreadsheet import Place

NEARBY_HOURS = 24
NEARBY = timedelta(hours=NEARBY_HOURS)
IN_A_SERIES = NEARBY / 2
"""Two-way sides meet on days running: a night game, then one the next afternoon."""
IN_A_SEASON = timedelta(days=150)


@dataclass(frozen=True, slots=True)
class Listing:
    """A match as one row names it."""

    place: Place
    kickoff: datetime
    time_known: bool
    home: str
    away: str
    may_drift: bool = False
    """Its publisher moves kickoffs, so one a little off a known match's means that match."""

    def __str__(self) -> str:
        return f"{self.home} v {self.away} at {iso(self.kickoff)}"


def described(fixture: Fixture) -> str:
    return f"{fixture} at {iso(fixture.kickoff)}"


def on_day(day: datetime, moment: datetime) -> bool:
    """`day` is a bare date's first moment, in its file's time zone."""
    return day <= moment < day + timedelta(days=1)


def _fits(game: Fixture, listing: Listing) -> bool:
    if game.time_known == listing.time_known:
        return abs(game.kickoff - listing.kickoff) <= IN_A_SERIES
    day, timed = (listing, game) if game.time_known else (game, listing)
    # An evening game in the Americas falls on the next day in UTC.
    return day.kickoff <= timed.kickoff < day.kickoff + NEARBY + IN_A_SERIES


class Schedule:
    """Every match of an archive, held in memory and locked until the transaction ends."""

    def __init__(self, competition: Competition, teams: TeamNames) -> None:
        self.competition, self.teams, self.sport = competition, teams, competition.sport
        self.fixtures: list[Fixture] = []
        self._by_sides: dict[tuple[Team | None, Team | None], list[Fixture]] = defaultdict(list)
        self._playing: dict[tuple[Team | None, datetime], Fixture] = {}
        self._exactly: dict[tuple[Team | None, Team | None, datetime], Fixture] = {}
        self.twice_in_a_day: list[str] = []
        self.moved: list[str] = []
        self._joined: dict[tuple[datetime, str, str], Fixture] = {}
        # The lock keeps an operator's ruling from landing between our reading and our writing.
        stored = competition.fixtures.select_for_update(of=["self"])
        for fixture in stored.select_related("home", "away", "question").order_by("id"):
            self._index(fixture)
        self.stored_before = len(self.fixtures)

    def declare(
        self, listings: Sequence[Listing], *, may_drift: bool = False
    ) -> Iterator[Fixture | None]:
        """The match for each row of a results file. A new one is not saved until `save_new`.

        With `may_drift`, a row whose kickoff is a little off a known match's means that match.
        None stands for a row that was left out as a slip.
        """
        unlisted = {each.external_id for each in self.fixtures}
        unlisted -= {each.external_id for each in map(self._exact, listings) if each}
        for listing in listings:
            fixture = None
            with listing.place.slips:
                known = self._exact(listing) or self._unmoved(listing, unlisted, may_drift)
                fixture = known or self._add(listing)
                if listing.may_drift and not known:
                    self._postpone_for(fixture, listing, unlisted)
            yield fixture

    def join(self, listing: Listing, *, may_add: bool) -> Fixture:
        """The match that a line or a forecast is about."""
        key = listing.kickoff, listing.home, listing.away
        if key not in self._joined:
            fixture = self._exact(listing) or self._only_nearby(listing)
            if not fixture and not may_add:
                cause = f"the archive has no match {listing}. {self._hint(listing)}"
                raise listing.place.refusal(cause)
            self._joined[key] = fixture or self._add(listing)
        return self._joined[key]

    def save_new(self) -> None:
        new = [each for each in self.fixtures if each.pk is None]
        if new:
            pose_imported(self.competition, Fixture.objects.bulk_create(new, batch_size=500))

    def _meetings(self, home: str, away: str) -> list[Fixture]:
        return self._by_sides.get((self.teams.find(home), self.teams.find(away)), [])

    def _exact(self, listing: Listing) -> Fixture | None:
        home, away = self.teams.find(listing.home), self.teams.find(listing.away)
        return self._exactly.get((home, away, listing.kickoff))

    def _nearby(self, kickoff: datetime, home: str, away: str) -> list[Fixture]:
        return [
            each for each in self._meetings(home, away) if abs(each.kickoff - kickoff) <= NEARBY
        ]

    def _candidates(self, listing: Listing) -> list[Fixture]:
        if not self.sport.two_way or listing.may_drift:
            return self._nearby(listing.kickoff, listing.home, listing.away)
        return [each for each in self._meetings(listing.home, listing.away) if _fits(each, listing)]

    def _only_nearby(self, listing: Listing) -> Fixture | None:
        nearby = self._candidates(listing)
        if not (nearby or listing.time_known or self.sport.two_way):
            # An evening match in the Americas falls on the next day in UTC.
            nearby = self._nearby(listing.kickoff + NEARBY / 2, listing.home, listing.away)
        if len(nearby) > 1:
            kickoffs = " or ".join(iso(each.kickoff) for each in nearby)
            raise listing.place.refusal(
                f"{listing} could be the match at {kickoffs}. Give its exact kickoff."
            )
        return nearby[0] if nearby else None

    def _unmoved(self, listing: Listing, unlisted: set[str], may_drift: bool) -> Fixture | None:
        """A stored match close by is this one, unless the file lists that one as well."""
        stored = [each for each in self._candidates(listing) if each.external_id in unlisted]
        if (may_drift or listing.may_drift) and len(stored) == 1:
            return stored[0]
        same_day = [each for each in stored if on_day(listing.kickoff, each.kickoff)]
        if len(same_day) == 1 and not listing.time_known:
            return same_day[0]
        if stored:
            raise listing.place.refusal(
                f"the archive has {described(stored[0])}, and a stored kickoff cannot move to "
                f"{iso(listing.kickoff)}. Use the stored one or, if that is wrong, import the "
                "files again under a new slug, results first."
            )
        return None

    def _postpone_for(self, new: Fixture, listing: Listing, unlisted: set[str]) -> None:
        """A lock cannot move, and one that is days off would let in late forecasts or results."""
        for old in self._meetings(listing.home, listing.away):
            dropped = old.external_id in unlisted and old.status == Status.SCHEDULED
            if dropped and abs(old.kickoff - new.kickoff) <= IN_A_SEASON:
                old.status = Status.POSTPONED
                old.save(update_fields=["status"])
                self.moved.append(
                    f"{described(old)} has moved to {iso(new.kickoff)}, and is added again. "
                    "The first is marked postponed, and its forecasts never score."
                )

    def _check_sides(self, listing: Listing) -> None:
        home, away = self.teams.find(listing.home), self.teams.find(listing.away)
        if (home and home == away) or name_key(listing.home) == name_key(listing.away):
            raise listing.place.refusal(f"{listing.home!r} and {listing.away!r} are one team.")
        mirrored = self._exactly.get((away, home, listing.kickoff))
        for team in filter(None, (home, away)):
            if not (other := mirrored or self._playing.get((team, listing.kickoff))):
                continue
            both = f"both {listing.home} v {listing.away} and"
            # A bare date is no shared kickoff: a side can play twice in a day.
            if mirrored or (listing.time_known and other.time_known):
                raise listing.place.refusal(
                    f"{team} cannot play {both} {described(other)}. If they are one match, put "
                    "home and away the same way round, and join different spellings with --aliases."
                )
            self.twice_in_a_day.append(f"{listing.place}: {team} plays {both} {other}")

    def _add(self, listing: Listing) -> Fixture:
        self._check_sides(listing)
        home, away = self.teams.find_or_add(listing.home), self.teams.find_or_add(listing.away)
        fixture = Fixture(
            competition=self.competition,
            external_id=_external_id(listing.kickoff, home, away),
            kickoff=listing.kickoff,
            time_known=listing.time_known,
            home=home,
            away=away,
            market=self.sport.posed.name,
        )
        self._index(fixture)
        return fixture

    def _index(self, fixture: Fixture) -> None:
        self.fixtures.append(fixture)
        self._by_sides[fixture.home, fixture.away].append(fixture)
        self._exactly[fixture.home, fixture.away, fixture.kickoff] = fixture
        for team in (fixture.home, fixture.away):
            if fixture.time_known or (team, fixture.kickoff) not in self._playing:
                self._playing[team, fixture.kickoff] = fixture

    def _hint(self, listing: Listing) -> str:
        for name in (listing.home, listing.away):
            if not self.teams.find(name):
                close = self.teams.closest(name)
                guess = f" (did you mean {close.name!r}?)" if close else ""
                return (
                    f"No team is called {name!r}{guess}. Join spellings with --aliases, "
                    "or add the match with --results."
                )
        if reverse := self._nearby(listing.kickoff, listing.away, listing.home):
            return f"It has {described(reverse[0])}: are the sides, and their numbers, reversed?"
        for name in (listing.home, listing.away):
            if other := self._playing.get((self.teams.find(name), listing.kickoff)):
                return f"It has {other} at that time. If that is the match, spell its sides alike."
        if meetings := self._meetings(listing.home, listing.away):
            nearest = min(meetings, key=lambda each: abs(each.kickoff - listing.kickoff))
            far = "too far" if self.sport.two_way else f"over {NEARBY_HOURS} hours"
            return (
                f"The nearest is at {iso(nearest.kickoff)}, {far} away. "
                "Correct the kickoff, or add the match with --results."
            )
        return "Add it with --results, with empty scores if it has not been played."


def _external_id(kickoff: datetime, home: Team, away: Team) -> str:
    """The digest tells apart names that have no ASCII form, or the same one."""
    identity = "\n".join([iso(kickoff), name_key(home.name), name_key(away.name)])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:10]
    sides = (slugify(team.name)[:40] for team in (home, away))
    return "-".join(filter(None, [f"{kickoff:%Y%m%d-%H%M}", *sides, digest]))
