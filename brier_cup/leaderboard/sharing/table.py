"""The home page's answer and standings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.urls import reverse

from brier_cup.leaderboard import early, marks, rows
from brier_cup.leaderboard.headline import ONLY_ARCHIVES, Headline, headline, rival_standings
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import previews


@dataclass(frozen=True)
class Table:
    scope: Scope
    headline: Headline
    standings: list[Row]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        standings = rows.brief_standings(scope.record, by_lab=scope.by_lab)
        whole = not (scope.period or scope.season)
        if whole and scope.archives_left_out and not any(row["n"] for row in standings):
            because = scope.words.say(ONLY_ARCHIVES.because)
            return cls(scope, replace(ONLY_ARCHIVES, because=because), standings)
        answer = headline(
            scope.record.board.standings(by_lab=scope.by_lab),
            by_lab=scope.by_lab,
            cautions={row["entrant"]: row["cautions"] for row in standings},
            period=scope.period,
            words=scope.words,
            against={row["entrant"]: marks.against(row) for row in standings},
        )
        return cls(scope, answer, standings)

    @classmethod
    def of_family(cls, scope: Scope, family: str) -> Self:
        """Its live board or, while that has settled nothing, its first archive that has."""
        opening = scope.opening(family)
        archives = (each for each in opening.filled if each.kind == each.Kind.ARCHIVE)
        scopes = (opening, *(replace(opening, competition=each) for each in archives))
        return cls.of(next((s for s in scopes if s.record.board.count("settled")), opening))

    def beside_others(self) -> list[Self]:
        """One for each family that has data, this among them. None if it would stand alone."""
        scope = self.scope
        if scope.period or scope.season:
            return []
        tables = [
            self if each.family == scope.family else self.of_family(scope, each.family)
            for each in scope.families
            if each.filled or each.family == scope.family
        ]
        return tables if len(tables) > 1 else []

    @property
    def address(self) -> str:
        return previews.address(reverse("home"), self.scope)

    @property
    def notes(self) -> list[str]:
        name = "lab" if self.scope.by_lab else "name"
        return marks.notes(self.standings, name, self.scope.words)

    @cached_property
    def rivals(self) -> list[tuple[str, Row]]:
        """The names and rows that the answer covers."""
        by_lab, by_slug = self.scope.by_lab, {row["entrant"]: row for row in self.standings}
        cautions = {slug: row["cautions"] for slug, row in by_slug.items()}
        placings = self.scope.record.board.standings(by_lab=by_lab)
        found = rival_standings(placings, by_lab=by_lab, cautions=cautions)
        return [(name, by_slug[slug]) for name, _, slug in found]

    @property
    def early_read(self) -> Row:
        """For a template."""
        caveats = early.caveats(self.standings)
        return {"early": early.of_field(self.rivals, self.standings), "early_caveats": caveats}

    @property
    def preview(self) -> previews.Preview:
        return previews.of_home(self.scope, self.headline, self.standings)
