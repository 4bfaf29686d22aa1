"""Head to head: any two entrants or labs, on the matches that both priced."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse

from brier_cup.leaderboard import marks, notices, plots, versus
from brier_cup.leaderboard.figures import forest
from brier_cup.leaderboard.pages.page import Table, is_download, later, page, reads, respond
from brier_cup.leaderboard.scope import BadParameter, Scope
from brier_cup.maths.field import BASELINE, REPLAY
from brier_cup.maths.standings import Member


def _choices(sides: dict[str, list[Member]], *chosen: str) -> dict[str, list[tuple[str, str]]]:
    """The names and keys under each heading of a picker."""
    entrants, labs = [], []
    for key, (*_, member) in sides.items():
        if key == member.slug:
            entrants.append((member.name + " (replay)" * (member.kind == REPLAY), key))
        elif member.kind != BASELINE or key in chosen:  # a baseline's lab is only itself
            labs.append((member.lab, key))
    groups = {"Entrants": entrants, "Labs": labs}
    return {
        heading: sorted(group, key=lambda each: (each[0].casefold(), each[1]))
        for heading, group in groups.items()
        if group
    }


@page
@reads("by", "a", "b")
def compare(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    sides = versus.sides(scope.record)
    a, b = (request.GET.get(name, "") for name in "ab")
    if any(slug and slug not in sides for slug in (a, b)):
        raise Http404
    twice = bool(a) and a == b
    if twice and is_download(request):
        raise BadParameter("b", "must name another entrant than a")

    context: dict[str, Any] = {
        "members": scope.record.board.members,
        "choices": _choices(sides, a, b),
        "twice": twice,
        "pickers": [("a", "Entrant", a), ("b", "Against", b)],
    }
    tables: dict[str, Table] = {}
    figures = {}
    if a and b and not twice:
        row = versus.row(scope.record, a, b)
        context["row"], context["sides"] = row, [row["a"], row["b"]]
        context["stressed"], context["sentence"] = versus.sentence(row, scope.words)
        context["cautions"] = marks.notes(context["sides"], wording=scope.words)
        context["shared_level"] = notices.shared_level(scope.record)
        gap = {**row["official"], "name": marks.named(row["a"]), "doubted": versus.doubted(row)}
        gap[marks.EARLIER] = row[marks.EARLIER]
        context["forest"] = forest([gap] if row["n"] else [])
        rival = marks.named(row["b"])
        figures["gaps"] = plots.gaps(scope, context["forest"], *context["cautions"], rival=rival)
        tables["head-to-head"] = later(versus.COLUMNS, versus.LAST_COLUMNS), [versus.flat(row)]
    response = respond(request, "compare", scope, context, tables, figures=figures)
    if twice:
        response.status_code = 400
    return response
