"""Results or fixtures, a page at a time."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from brier_cup.core.tables import in_batches
from brier_cup.leaderboard import matches
from brier_cup.leaderboard.finding import Search
from brier_cup.leaderboard.pages import cards
from brier_cup.leaderboard.pages.page import (
    Table,
    is_download,
    later,
    page,
    paged,
    reads,
    respond,
    to_its_list,
)
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter, Scope

LISTS = {"results": cards.played, "upcoming": cards.upcoming}
COLUMNS = later(
    ["competition", *matches.MATCH_COLUMNS], ["replays", *matches.LINE_COLUMNS, "winner"]
)


def _flat(ids: list[int]) -> Iterator[Row]:
    return map(matches.flat_match, matches.match_rows(matches.by_id(ids)))


def _shown(request: HttpRequest) -> str:
    if (show := request.GET.get("show", "")) and show not in LISTS:
        raise BadParameter("show", "must be results or upcoming")
    return show


def table(request: HttpRequest, scope: Scope, wanted: Q) -> Table:
    """The list that the address names or, if it names none, every match."""
    show = _shown(request)
    fixtures = LISTS[show](scope) if show else matches.in_order(scope.fixtures())
    return COLUMNS, in_batches(fixtures.filter(wanted).values_list("pk", flat=True), _flat)


def listing(request: HttpRequest, scope: Scope, wanted: Q) -> dict[str, Any]:
    """What parts/match_list.html shows."""
    ids = {
        name: each(scope).filter(wanted).values_list("pk", flat=True)
        for name, each in {**LISTS, "live": cards.live}.items()
    }
    counts = {name: ids[name].count() for name in LISTS}
    show = _shown(request) or ("results" if counts["results"] else "upcoming")
    listed, live = paged(request, ids[show]), list(ids["live"])
    dealt = cards.by_id([*live, *listed])
    return {
        "show": show,
        "counts": counts,
        "page": listed,
        "live": dealt[: len(live)],
        "listed": dealt[len(live) :],
    }


@page
@reads("by", "show", "page", "team", "date")
def match_list(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    if not scope.words.sport:
        return to_its_list(request, scope)
    search = Search.from_query(scope, request.GET)
    if is_download(request):
        tables = {"matches": table(request, scope, search.wanted)}
        return respond(request, "matches", scope, {}, tables)
    context = {"search": search, **listing(request, scope, search.wanted)}
    return respond(request, "matches", scope, context)
