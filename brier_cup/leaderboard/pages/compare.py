"""Head to head: any two entrants, on the matches that both priced."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse

from brier_cup.leaderboard import marks, versus
from brier_cup.leaderboard.figures import forest
from brier_cup.leaderboard.pages.page import Table, later, page, reads, respond
from brier_cup.leaderboard.scope import BadParameter, Scope


@page
@reads("by", "a", "b")
def compare(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    members = scope.record.board.members
    a, b = (request.GET.get(name, "") for name in "ab")
    if any(slug and slug not in members for slug in (a, b)):
        raise Http404
    if a and a == b:
        raise BadParameter("b", "must name another entrant than a")

    context: dict[str, Any] = {
        "members": sorted(members.values(), key=lambda each: (each.name.casefold(), each.slug)),
        "pickers": [("a", "Entrant", a), ("b", "Against", b)],
    }
    tables: dict[str, Table] = {}
    if a and b:
        row = versus.row(scope.record, a, b)
        context["row"], context["sides"] = row, [row["a"], row["b"]]
        context["stressed"], context["sentence"] = versus.sentence(row)
        context["cautions"] = marks.notes(context["sides"])
        gap = {**row, "name": marks.named(row["a"]), "doubted": versus.doubted(row)}
        context["forest"] = forest([gap] if row["n"] else [])
        tables["head-to-head"] = later(versus.COLUMNS, versus.MARK_COLUMNS), [versus.flat(row)]
    return respond(request, "compare", scope, context, tables)
