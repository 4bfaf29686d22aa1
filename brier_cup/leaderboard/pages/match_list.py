from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse

from brier_cup.core.tables import in_batches
from brier_cup.leaderboard import matches
from brier_cup.leaderboard.pages import cards
from brier_cup.leaderboard.pages.page import is_download, later, page, paged, reads, respond
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter, Scope

LISTS = {"results": cards.played, "upcoming": cards.upcoming}


def _flat(ids: list[int]) -> Iterator[Row]:
    return map(matches.flat_match, matches.match_rows(matches.by_id(ids)))


@page
@reads("by", "show", "page")
def match_list(request: HttpRequest) -> HttpResponse:
    scope, show = Scope.dated(request.GET), request.GET.get("show")
    if show and show not in LISTS:
        raise BadParameter("show", "must be results or upcoming")
    if is_download(request):
        ids = matches.in_order(scope.fixtures()).values_list("pk", flat=True)
        table = later(["competition", *matches.MATCH_COLUMNS], ["replays"]), in_batches(ids, _flat)
        return respond(request, "matches", scope, {}, {"matches": table})
    show = show or ("results" if cards.played(scope).exists() else "upcoming")
    listed = paged(request, LISTS[show](scope).values_list("pk", flat=True))
    live = list(cards.live(scope).values_list("pk", flat=True))
    dealt = cards.by_id([*live, *listed])
    context = {
        "show": show,
        "page": listed,
        "live": dealt[: len(live)],
        "listed": dealt[len(live) :],
    }
    return respond(request, "matches", scope, context)
