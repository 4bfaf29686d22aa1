"""One entrant's record."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db.models import Q
from django.http import Http404
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.forecasts.models import Entrant, RosterChange
from brier_cup.leaderboard import bankrolls, marks, rows
from brier_cup.leaderboard.api import arena_shapes, forecasts, scoping
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.openapi import in_path, operation
from brier_cup.leaderboard.api.parameters import (
    Ranged,
)
from brier_cup.leaderboard.arena import standings as arena
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter, Scope
from brier_cup.maths.record import MARKET
from brier_cup.maths.standings import THE_MARKET, Member
from brier_cup.settlement.record import Record

RECENT = 20


def find(slug: str, asked: Mapping[str, Any]) -> tuple[Entrant, Scope]:
    """The entrant, and the scope to judge it in. A roster model comes before an imported name."""
    scope = Scope.dated(asked)
    named = Entrant.objects.filter(slug=slug).select_related("lab", "archive")
    if "competition" in asked:
        named = named.filter(archive=scope.competition if scope.record.archived else None)
    found = list(named.order_by("archive__slug"))
    if not found:
        raise Http404("There is no such model.")
    if model := next((each for each in found if each.archive is None), None):
        # The default scope can be an archive, where no roster model plays.
        return model, replace(scope, competition=None) if scope.record.archived else scope
    if len(found) > 1:
        archives = ", ".join(each.archive.slug for each in found if each.archive)
        raise BadParameter("competition", f"is needed, since this name is in each of: {archives}")
    return found[0], replace(scope, competition=found[0].archive)


def roster_lineage(entrant: Entrant) -> list[Row]:
    changes = RosterChange.objects.filter(entrant__lab=entrant.lab)
    stints: list[Row] = []
    for change in changes.select_related("entrant", "replaces").order_by("id"):
        if change.action == RosterChange.Action.JOINED:
            replaces = change.replaces.slug if change.replaces else None
            stints.append(_stint(change.entrant, change.made_at, replaces))
        elif stints:
            stints[-1]["retired_at"] = change.made_at  # a lab has one seat
    return stints


def archive_lineage(entrant: Entrant, record: Record) -> list[Row]:
    members = sorted(record.board.members.values(), key=Member.seniority)
    in_lab = [each for each in members if each.lab == entrant.lab.name and each.seated]
    return [_stint(each, each.seated[0]) for each in in_lab]


def _stint(who: Entrant | Member, joined_at: object, replaces: str | None = None) -> Row:
    named = {"entrant": who.slug, "name": who.name}
    return {**named, "joined_at": joined_at, "retired_at": None, "replaces": replaces}


def performance(who: Entrant | Member, scope: Scope) -> Row:
    """Each part is null for an entrant that has not played in this scope."""
    record = scope.record
    own, lab = (record.board.placing(who.slug, by_lab=each) for each in (False, True))
    purse = bankrolls.bankroll(record, who.slug) if who.slug in bankrolls.bettors(record) else None
    return {
        "entrant": who.slug,
        "name": who.name,
        "sees": who.sees,
        **marks.of(record, who.slug),
        **scoping.about(scope),
        "standing": own and rows.standing(record, own, by_lab=False),
        "lab_standing": lab and rows.standing(record, lab, by_lab=True),
        **(rows.diagnosis(record, own) if own else {"calibration": None, "blend": None}),
        "bankroll": purse and {key: purse[key] for key in ("bankroll", "bets", "wins", "luck")},
    }


def arena_record(slug: str) -> Row:
    stated = next((row for row in arena.stated() if row["entrant"] == slug), None)
    return {**arena.model(slug), "stated": stated}


def model_row(entrant: Entrant, scope: Scope) -> Row:
    record, setup = scope.record, entrant.setup
    made = forecasts.Newest(record.question_rows(), Q(entrant=entrant))
    return {
        **performance(entrant, scope),
        "lab": entrant.lab.name,
        "kind": entrant.kind,
        "active": entrant.active,
        "setup": setup and {"content": setup.content, "knows_until": setup.knows_until},
        "lineage": archive_lineage(entrant, record) if entrant.archive else roster_lineage(entrant),
        "recent_forecasts": forecasts.standalone_rows(made.by_index(slice(RECENT))),
        "arena": None if entrant.archive else arena_record(entrant.slug),
    }


def market_row(scope: Scope) -> Row:
    """The Market has no seat or bankroll, and its forecasts are the matches' lines."""
    about = {"lab": THE_MARKET.lab, "kind": MARKET, "active": not scope.record.archived}
    lacking: Row = {"setup": None, "lineage": [], "recent_forecasts": [], "arena": None}
    return {**performance(THE_MARKET, scope), **about, **lacking}


class ModelDetail(PublicView):
    @operation(
        "model", arena_shapes.Model, in_path("slug", "A leaderboard row's `entrant`."), Ranged
    )
    def get(self, request: Request, slug: str) -> Response:
        """An entrant's lab, lineage, standing, calibration, blend, bankroll and Arena record.

        An imported name needs `competition` if another archive or a roster model shares it.
        """
        asked = Ranged.of(request)
        if slug == MARKET:
            return Response(market_row(Scope.dated(asked)))
        return Response(model_row(*find(slug, asked)))
