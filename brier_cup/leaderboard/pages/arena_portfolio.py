"""One agent's statement, or the part of it that is about one position."""

from django.http import Http404, HttpRequest, HttpResponse

from brier_cup.leaderboard.arena import decisions, statements
from brier_cup.leaderboard.pages import arena
from brier_cup.leaderboard.pages.page import Table, page, paged, reads


@page
@reads("position", "page")
def portfolio(request: HttpRequest, pk: int) -> HttpResponse:
    chosen, row = arena.row_number(request, "position"), statements.portfolio(pk)
    lines = row["statement"]["lines"]
    if chosen is None:
        positions = [each for each in row["positions"] if each["open"]]
    else:
        positions = [each for each in row["positions"] if each["id"] == chosen]
        lines = [each for each in lines if each["position"] == chosen]
        if not positions:
            raise Http404("This portfolio has no such position.")
    feed = decisions.Feed(cohort=row["cohort"], entrant=row["entrant"], position=chosen)
    context = {
        "portfolio": row,
        "statement": row["statement"],
        "position": chosen and positions[0],
        "positions": positions,
        "page": paged(request, lines),
        "decisions": feed[: arena.RECENT],
    }
    owner = {name: row[name] for name in ("agent", "cohort", "entrant")}
    tables: dict[str, Table] = {
        "statement": (arena.STATEMENT_COLUMNS, (owner | each for each in lines)),
        "positions": arena.positions_table(positions),
    }
    return arena.show(request, "portfolio", context, tables | arena.feed_tables(feed))
