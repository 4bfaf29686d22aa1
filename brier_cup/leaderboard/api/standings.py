"""The leaderboard, alone or with its matches."""

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.leaderboard import marks, matches, notices, rows, versus
from brier_cup.leaderboard.api import arena_shapes, scoping, shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.parameters import (
    Ranged,
    choice,
)
from brier_cup.leaderboard.arena import standings as arena
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter, Scope
from brier_cup.maths.closing import FLATTERED

# An answer that is polled must stay small. A tournament fits whole, and so can a league's season.
NEAREST_MATCHES, WHOLE_UP_TO, MOST_MATCHES = 30, 128, 600


class BoardQuery(Ranged):
    by = choice(["lab", "model"], "By lab, the default, a lab's models fold into one record.")


class StateQuery(BoardQuery):
    matches = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=MOST_MATCHES,
        help_text="List this many, those nearest to now.",
    )


class PairQuery(Ranged):
    a = serializers.CharField(max_length=200, help_text="An `entrant`, `market` or `lab:NAME`.")
    b = serializers.CharField(max_length=200, help_text="Its rival.")


def board(scope: Scope) -> Row:
    table = rows.standings(scope.record, by_lab=scope.by_lab)
    cautions = marks.notes(table, "lab" if scope.by_lab else "name", scope.words)
    if any(row["closing_value"] and row["closing_value"]["untimed"] for row in table):
        cautions.append(f"On closing-line value: {FLATTERED}")
    return {
        **scoping.about(scope),
        "by": "lab" if scope.by_lab else "model",
        "stale": any(each.stale for each in scope.competitions),
        "warnings": notices.warnings(scope.competitions, scope.record) + cautions,
        "leaderboard": table,
    }


class Leaderboard(PublicView):
    @operation("leaderboard", arena_shapes.Leaderboard, BoardQuery)
    def get(self, request: Request) -> Response:
        """The standings of the Cup and of the Arena, best first."""
        cup = board(Scope.dated(BoardQuery.of(request)))
        tables = {"leaderboard": arena.leaderboard(), "stated": arena.stated()}
        return Response({**cup, "arena": tables})


class HeadToHead(PublicView):
    @operation("head_to_head", shapes.HeadToHead, PairQuery)
    def get(self, request: Request) -> Response:
        """Two entrants or labs, on the matches that both priced. A negative gap favours `a`."""
        asked = PairQuery.of(request)
        scope = Scope.dated(asked)
        for name in "ab":
            if asked[name] not in versus.sides(scope.record):
                raise Http404(f"The parameter {name} names no entrant in this competition.")
        if asked["a"] == asked["b"]:
            raise BadParameter("b", "must name another entrant than a")
        row = versus.row(scope.record, asked["a"], asked["b"])
        return Response({**scoping.about(scope), **row})


class State(PublicView):
    @operation("state", shapes.State, StateQuery)
    def get(self, request: Request) -> Response:
        """Matches, forecasts and leaderboard of one competition, in one answer.

        A competition of up to 128 matches is listed whole. A larger one, or several together,
        list the 30 nearest to now unless `matches` asks for more.
        """
        asked = StateQuery.of(request)
        scope = Scope.dated(asked)
        fixtures = scope.fixtures()
        count = fixtures.count()
        whole = scope.competition and count <= WHOLE_UP_TO
        if count > (most := asked.get("matches", count if whole else NEAREST_MATCHES)):
            fixtures = matches.nearest(fixtures, most)
        listed = matches.match_rows(matches.in_order(fixtures))
        return Response({**board(scope), "match_count": count, "matches": listed})
