"""Ledger rows. They follow from the facts and are not stored, so they have no ids."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.fixtures_app.models import Question
from brier_cup.leaderboard import ledgers, marks
from brier_cup.leaderboard.api import shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.forecasts import placed
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import (
    Dated,
    Paged,
    Scoped,
    choice,
    matching,
    text,
)
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths.columns import Array
from brier_cup.maths.record import MARKET
from brier_cup.settlement.record import Record


class BetQuery(Scoped, Dated, Paged):
    entrant = text("A model's slug, or an imported name.")
    match_id = text("A match's `id`.")
    result = choice(["win", "loss", "no bet"])


def chosen(record: Record, slugs: list[str], asked: Mapping[str, Any]) -> Array:
    """Each row as an index into `slugs` and one into that purse.

    Filters come after the fold, so they never change a stake.
    """
    found, kickoffs = [np.zeros((0, 2), int)], [np.zeros(0)]
    matched = record.question_rows().filter(matching(asked, match_id="fixture__external_id"))
    questions = list(matched.values_list("pk", flat=True)) if "match_id" in asked else None
    for number, slug in enumerate(slugs):
        purse = record.board.purse(slug)
        kickoff = record.board.column("kickoff", purse.rows)
        kept = np.ones(len(kickoff), bool)
        if questions is not None:
            kept &= np.isin(purse.rows["question"], questions)
        if "result" in asked:
            results = np.where(purse.stakes > 0, np.where(purse.won, "win", "loss"), "no bet")
            kept &= results == asked["result"]
        if "since" in asked:
            kept &= kickoff >= asked["since"].timestamp()
        if "until" in asked:
            kept &= kickoff < asked["until"].timestamp()
        found.append(np.column_stack([np.full(kept.sum(), number), np.flatnonzero(kept)]))
        kickoffs.append(kickoff[kept])
    # The sort is stable, so each entrant's rows stay in the order in which they were staked.
    return np.concatenate(found)[np.concatenate(kickoffs).argsort(kind="stable")]


def located(bets: list[Row]) -> list[Row]:
    loaded = Question.objects.select_related("competition", "fixture")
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
        bettors = sorted(record.board.members.keys() - {MARKET})
        slugs = [slug for slug in bettors if asked.get("entrant", slug) == slug]
        found = chosen(record, slugs, asked)

        def bet_rows(numbers: list[int]) -> list[Row]:
            bets = ledgers.at(record.board, [(slugs[i], n) for i, n in found[numbers]])
            return located([bet | marks.of(record, bet["entrant"]) for bet in bets])

        return paged(request, asked, range(len(found)), bet_rows)
