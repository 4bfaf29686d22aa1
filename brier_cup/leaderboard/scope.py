"""Which part of the record a reader is looking at."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404

from brier_cup.core.periods import ALWAYS, EXAMPLES, Period, read_moment
from brier_cup.fixtures_app.families import FAMILIES
from brier_cup.fixtures_app.models import Competition, Fixture, Question
from brier_cup.leaderboard import sources, words
from brier_cup.leaderboard.words import Wording
from brier_cup.settlement.record import Record

ALL = "all"
"""The first family that is live. Any other is `all:FAMILY`, which no slug can be."""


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


def _live(competitions: Iterable[Competition]) -> list[Competition]:
    return [each for each in competitions if each.kind != Competition.Kind.ARCHIVE]


def _first_family(competitions: list[Competition]) -> str:
    """Of the live ones, if there are any."""
    among = _live(competitions) or competitions
    return next(iter(words.in_order(each.family for each in among)), "")


def _begun(competitions: Iterable[Competition]) -> list[Competition]:
    """Takes those that `Scope.from_query` read."""
    return [each for each in competitions if vars(each).get("begun")]


@dataclass
class Scope:
    known: list[Competition]
    """Those on offer. A built-in one has to be asked for by its slug."""
    competition: Competition | None
    """None is one family's live competitions together. Archives only ever stand alone."""
    season: int | None = None
    by_lab: bool = True
    period: Period = ALWAYS
    pooled: str = ""
    """The family whose live competitions are meant, if not the first."""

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
        pools = {f"{ALL}:{name}": name for name, each in FAMILIES.items() if not each.slug}
        if competition is None and slug not in ("", ALL, *pools):
            raise Http404("There is no such competition.")
        year = int(season) if season else None
        scope = cls(known, competition, year, by != "model", pooled=pools.get(slug, ""))
        filled = _begun(known)
        return scope if slug else scope.opening(_first_family(filled))

    def opening(self, family: str) -> Self:
        """What a reader sees first of a family. With only one thing to show, that is by name."""
        filled = [each for each in _begun(self.known) if each.family == family]
        live = _live(filled)
        alone = len(live) == 1 or (filled and not live)
        return replace(self, competition=(live or filled)[0] if alone else None, pooled=family)

    def all_of(self, family: str) -> Self:
        return replace(self, competition=None, pooled=family)

    @property
    def families(self) -> list[Self]:
        """The live competitions together, of each family that is on offer."""
        return [self.all_of(name) for name in words.in_order(each.family for each in self.known)]

    @cached_property
    def family(self) -> str:
        if self.competition:
            return self.competition.family
        return self.pooled or _first_family(self.known)

    @property
    def kin(self) -> list[Competition]:
        """Those on offer in this family."""
        return [each for each in self.known if each.family == self.family]

    @property
    def filled(self) -> list[Competition]:
        """Those of `kin` that have a match or a question."""
        return _begun(self.kin)

    @cached_property
    def words(self) -> Wording:
        return words.of_family(self.family) if self.family else words.FOOTBALL

    @cached_property
    def credit(self) -> str:
        return sources.credit(self.competitions)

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
        """Of one family, since unlike things are never averaged."""
        return [self.competition] if self.competition else _live(self.kin)

    @property
    def archives_left_out(self) -> list[Competition]:
        """Those that "all competitions" would seem to cover."""
        archives = [each for each in self.kin if each.kind == Competition.Kind.ARCHIVE]
        return [] if self.competition else archives

    @cached_property
    def record(self) -> Record:
        return Record(self.competitions, self.season, self.period)

    @cached_property
    def _pool(self) -> str:
        return ALL if self.family == _first_family(self.known) else f"{ALL}:{self.family}"

    @property
    def query(self) -> dict[str, str]:
        """The parameters that carry this scope to another page."""
        query = {"competition": self.competition.slug if self.competition else self._pool}
        return query | ({"season": str(self.season)} if self.season else {}) | self.period.query

    @property
    def title(self) -> str:
        several = any(each.family != self.family for each in self.known)
        pool = f"{self.words.label}: all competitions" if several else "All competitions"
        name = self.competition.name if self.competition else pool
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
