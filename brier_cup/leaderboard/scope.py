"""Which part of the record a reader is looking at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404

from brier_cup.core.periods import ALWAYS, EXAMPLES, Period, read_moment
from brier_cup.fixtures_app.models import Competition, Fixture, Question
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.settlement.record import Record

ALL = "all"


class BadParameter(Exception):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"The parameter {name} {problem}.")
        self.name = name


def _end(query: Mapping[str, Any], name: str) -> datetime | None:
    """The API has already read its own."""
    given = query.get(name) or None
    try:
        return read_moment(given) if isinstance(given, str) else given
    except ValueError:
        raise BadParameter(name, f"must be a date or time such as {EXAMPLES}") from None


@dataclass
class Scope:
    known: list[Competition]
    """Those on offer. A built-in one has to be asked for by its slug."""
    competition: Competition | None
    """None is one family's live competitions together. Archives only ever stand alone."""
    season: int | None = None
    by_lab: bool = True
    period: Period = ALWAYS

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> Self:
        own = {"competition": OuterRef("pk")}
        begun = Exists(Fixture.objects.filter(**own)) | Exists(Question.objects.filter(**own))
        everything = Competition.everything.annotate(begun=begun).order_by("name", "slug")
        known: list[Competition] = [each for each in everything if not each.traits.slug]
        slug, season, by = (query.get(name) or "" for name in ("competition", "season", "by"))
        if season and not (season.isascii() and season.isdecimal() and len(season) == 4):
            raise BadParameter("season", "must be the year in which a season starts, such as 2026")
        if by not in ("", "lab", "model"):
            raise BadParameter("by", "must be lab or model")

        competition = next((each for each in everything if each.slug == slug), None)
        if competition is None and slug not in ("", ALL):
            raise Http404("There is no such competition.")
        if not slug:
            filled = [each for each in everything if each.begun and each in known]
            live = [each for each in filled if each.kind != Competition.Kind.ARCHIVE]
            # With only one thing to show, show it by name.
            if len(live) == 1 or (filled and not live):
                competition = (live or filled)[0]
        return cls(known, competition, int(season) if season else None, by != "model")

    @classmethod
    def dated(cls, query: Mapping[str, Any]) -> Self:
        """With `since` and `until` too. The API's lists give those meanings of their own."""
        ends = _end(query, "since"), _end(query, "until")
        try:
            period = Period(*ends)
        except ValueError:
            raise BadParameter("until", "must be later than since") from None
        return replace(cls.from_query(query), period=period)

    @cached_property
    def competitions(self) -> list[Competition]:
        if self.competition:
            return [self.competition]
        live = [each for each in self.known if each.kind != Competition.Kind.ARCHIVE]
        # Unlike things are never averaged. Sports come first, in the order of their list.
        families = [each.family for each in live]
        first = next((name for name in (*SPORTS, *families) if name in families), None)
        return [each for each in live if each.family == first]

    @property
    def archives_left_out(self) -> list[Competition]:
        """Those that "all competitions" would seem to cover."""
        archives = [each for each in self.known if each.kind == Competition.Kind.ARCHIVE]
        return [] if self.competition else archives

    @cached_property
    def record(self) -> Record:
        return Record(self.competitions, self.season, self.period)

    @property
    def query(self) -> dict[str, str]:
        """The parameters that carry this scope to another page."""
        query = {"competition": self.competition.slug if self.competition else ALL}
        return query | ({"season": str(self.season)} if self.season else {}) | self.period.query

    @property
    def title(self) -> str:
        name = self.competition.name if self.competition else "All competitions"
        season = self.season_name(self.season) if self.season else ""
        return ", ".join(filter(None, (name, season, str(self.period))))

    def season_name(self, year: int) -> str:
        return self.competition.season_name(year) if self.competition else str(year)

    def seasons(self) -> list[tuple[int, str]]:
        matches = Fixture.objects.filter(competition__in=self.competitions).order_by("-season")
        years = matches.values_list("season", flat=True).distinct()
        return [(year, self.season_name(year)) for year in years if year]

    def fixtures(self) -> QuerySet[Fixture]:
        fixtures = Fixture.objects.filter(competition__in=self.competitions)
        if self.period:
            return fixtures.filter(question__in=self.record.question_rows())
        return fixtures if self.season is None else fixtures.filter(season=self.season)
