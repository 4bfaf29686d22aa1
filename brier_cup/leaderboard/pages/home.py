from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from brier_cup.leaderboard import marks, notices, plots, questions, rows
from brier_cup.leaderboard.figures import forest
from brier_cup.leaderboard.headline import ONLY_ARCHIVES
from brier_cup.leaderboard.pages import cards
from brier_cup.leaderboard.pages.page import Table, is_download, later, page, reads, respond
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import table
from brier_cup.leaderboard.worth import COST_COLUMNS, Worth
from brier_cup.maths.record import MARKET


def _uneven(scope: Scope) -> bool:
    """Is someone's mean Brier over other questions than the rest's?"""
    standings = scope.record.board.standings(by_lab=scope.by_lab)
    played = (each.scores for each in standings if each.n)
    return len({(each["question"].tobytes(), each["market"].tobytes()) for each in played}) > 1


def _matches(scope: Scope) -> dict[str, list[Row]]:
    lists = {
        "live": cards.live(scope),
        "upcoming": cards.upcoming(scope)[:6],
        "played": cards.played(scope)[:3],
    }
    groups = {name: list(each.values_list("pk", flat=True)) for name, each in lists.items()}
    dealt = iter(cards.by_id([pk for group in groups.values() for pk in group]))
    return {name: [next(dealt) for _ in group] for name, group in groups.items()}


def _questions(scope: Scope) -> dict[str, list[Row]]:
    """A result is told best beside a price, so those that have one are preferred."""
    priced = bool(scope.record.board.scores(MARKET)) or None
    lists = {}
    for state, most, wanted in ((questions.OPEN, 6, None), (questions.RESOLVED, 3, priced)):
        found = questions.found(scope, priced=wanted).filter(questions.in_state(state))
        lists[state] = questions.question_rows(list(found.values_list("pk", flat=True)[:most]))
    return lists


@page
@reads("by")
def home(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    if scope.competition and (own := scope.competition.traits.page) and not is_download(request):
        return redirect(own)
    record, by_lab = scope.record, scope.by_lab
    shown = table.Table.of(scope)
    standings = shown.standings
    gaps = [
        {"name": name, **row["official"], marks.EARLIER: row[marks.EARLIER]}
        for name, row in shown.rivals
    ]
    only_archives = shown.headline.answer == ONLY_ARCHIVES.answer
    plot, worth = forest(gaps), Worth(scope)
    context = {
        "headline": shown.headline,
        "answers": shown.beside_others(),
        "archives": scope.archives_left_out if only_archives else [],
        "shared_level": notices.shared_level(record),
        "cautions": shown.notes,
        "replayed": notices.replayed(record),
        "forest": plot,
        "worth": worth,
        **shown.early_read,
        "standings": standings,
        "uneven": _uneven(scope),
        "scored": any(row["n"] for row in standings),
        **(_matches(scope) if scope.words.sport else _questions(scope)),
    }
    tables: dict[str, Table] = {
        "standings": (
            later(rows.STANDINGS_COLUMNS, rows.LAST_STANDINGS_COLUMNS),
            lambda: map(rows.flat_standing, rows.standings(record, by_lab=by_lab)),
        ),
        "gaps": (later(["name", *rows.COMPARISON_COLUMNS, "alpha"], [marks.EARLIER]), gaps),
        "cost": (later(COST_COLUMNS), worth.rows),
    }
    figures = {"gaps": plots.gaps(scope, plot), "cost": plots.cost(worth)}
    return respond(request, "home", scope, context, tables, figures=figures)
