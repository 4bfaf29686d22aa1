"""Ledger rows. They follow from the facts and are not stored, so they have no ids."""

from collections.abc import Mapping
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.fixtures_app.models import Question
from brier_cup.leaderboard import bankrolls, ledgers, marks
from brier_cup.leaderboard.api import shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.forecasts import PLACED, placed
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import Dated, Paged, Scoped, choice, matching, text
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths.columns import Array
from brier_cup.settlement.record import Record


class BetQuery(Scoped, Dated, Paged):
    entrant = text("A model's slug, or an imported name.")
    match_id = text("A match's `id`.")
    result = choice(["win", "loss", "no bet"])


def chosen(record: Record, slugs: list[str], asked: Mapping[str, Any]) -> Array:
    matched = record.question_rows().filter(matching(asked, match_id="fixture__external_id"))
    questions = list(matched.values_list("pk", flat=True)) if "match_id" in asked else None
    filters = {name: asked.get(name) for name in ("result", "since", "until")}
    return record.board.bets(slugs, "kickoff", questions, **filters)


def located(bets: list[Row]) -> list[Row]:
    loaded = Question.objects.select_related(*PLACED)
    questions = loaded.in_bulk({bet["question"] for bet in bets})
    return [bet | placed(questions[bet["question"]]) for bet in bets]


class BetList(PublicView):
    @operation("list_bets", shapes.BetPage, BetQuery)
    def get(self, request: Request) -> Response:
        """One row per scored forecast, in kickoff order, "no bet" included.

        Bankrolls start at 1,000 within the chosen competition and season, whose default is the
        leaderboard's. `since` and `until` apply to the kickoff.
        """
        asked = BetQuery.of(request)
        record = Scope.from_query(asked).record
        slugs = [slug for slug in bankrolls.bettors(record) if asked.get("entrant", slug) == slug]
        found = chosen(record, slugs, asked)

        def bet_rows(numbers: list[int]) -> list[Row]:
            bets = ledgers.at(record.board, [(slugs[i], n) for i, n in found[numbers]])
            return located([bet | marks.of(record, bet["entrant"]) for bet in bets])

        return paged(request, asked, range(len(found)), bet_rows)
