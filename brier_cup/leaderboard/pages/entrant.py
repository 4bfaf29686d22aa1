"""A model's page, and a lab's, which is the same page over its members' folded record."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

from django.core.paginator import Page
from django.db.models import Count, Max, Min
from django.http import Http404, HttpRequest, HttpResponse

from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Entrant, ModelCall, RosterChange
from brier_cup.leaderboard import (
    bankrolls,
    early,
    ledgers,
    marks,
    notices,
    plots,
    questions,
    rows,
    versus,
)
from brier_cup.leaderboard.figures import reliability_diagram
from brier_cup.leaderboard.pages.page import Table, later, page, paged, reads, respond
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths.cautions import in_doubt
from brier_cup.maths.field import REPLAY, SETUP
from brier_cup.maths.history import calls, notable
from brier_cup.maths.probabilities import PLACES
from brier_cup.maths.record import MARKET
from brier_cup.maths.standings import Member
from brier_cup.settlement.record import Record
from brier_cup.settlement.verification import verifications
from brier_cup.zero.models import Brief

CALL_COLUMNS = [
    "list",
    "entrant",
    "kickoff",
    "match",
    "outcome",
    "said",
    "market_said",
    "brier",
    "gap",
]
RECORD_COLUMNS = CALL_COLUMNS[1:]
LAST_CALL_COLUMNS = [*marks.COLUMNS, "earlier_price"]
LINEAGE_COLUMNS = ["at", "entrant", "action", "replaces"]
GAP_COLUMNS = ["measure", *rows.COMPARISON_COLUMNS]
CALIBRATION_COLUMNS = ["low", "high", "forecast", "observed", "count"]
NOTABLE = 5


@page
@reads("by", "page")
def model(request: HttpRequest, slug: str) -> HttpResponse:
    return _entrant(request, lambda member: member.slug == slug, {"slug": slug}, by_lab=False)


@page
@reads("by", "page")
def lab(request: HttpRequest, name: str) -> HttpResponse:
    return _entrant(request, lambda member: member.lab == name, {"lab__name": name}, by_lab=True)


def _scope(request: HttpRequest, lookup: dict[str, str]) -> Scope:
    """The reader's scope or, if the address names none, the one in which this entrant plays."""
    query = request.GET.dict()
    if not query.get("competition"):
        homes = set(Entrant.objects.filter(**lookup).values_list("archive__slug", flat=True))
        if homes:
            query["competition"] = "all" if None in homes else min(filter(None, homes))
    return Scope.dated(query)


def _entrant(
    request: HttpRequest, chosen: Callable[[Member], bool], lookup: dict[str, str], *, by_lab: bool
) -> HttpResponse:
    scope = _scope(request, lookup)
    record = scope.record
    if not record.archived:
        named = Entrant.objects.filter(archive=None, **lookup)
        # A withdrawn model is shown only where there would otherwise be no page.
        record.include(named.filter(withdrawn_at=None) or named)
    board = record.board
    standings = board.standings(by_lab=by_lab)
    standing = next((each for each in standings if chosen(each.entrant)), None)
    if standing is None:
        raise Http404

    slugs = [member.slug for member in standing.members if member.slug != MARKET]
    betting = slugs if scope.words.sport else []
    purses = [bankrolls.bankroll(record, slug) for slug in betting]
    purses.sort(key=lambda row: (-row["bankroll"], row["entrant"]))
    best, worst = (list(calls(board, standing, each)) for each in notable(standing, NOTABLE))
    lineage = [] if record.archived else _lineage(standing.entrant.lab)
    by_model = rows.brief_standings(record, by_lab=False)
    lab_mates = [row for row in by_model if row["lab"] == standing.entrant.lab]
    ledger_page = _ledger_page(request, record, betting)
    _locate([*best, *worst, *ledger_page], scope)
    own = rows.standing(record, standing, by_lab=by_lab) | rows.diagnosis(record, standing)
    steps, gaps = own["calibration"]["points"], _gaps(own, blended=bool(scope.words.sport))
    name = marks.named({**own, "name": own["lab" if by_lab else "name"]})
    diagram, read = reliability_diagram(steps), early.of_entrant(own)
    figures = {
        "record": plots.record(scope, [(name, standing)]),
        "calibration": plots.calibration([(name, diagram)] if steps else []),
    }
    if read:
        figures["early-read"] = early.figure(name, read, board.closing_history(standing.scores))
    context = {
        "by_lab": by_lab,
        "row": own,
        "gaps": gaps,
        "shared_level": notices.shared_level(record),
        "compared_as": versus.LAB + own["lab"] if by_lab and slugs else own["entrant"],
        "cautions": marks.notes([own], "lab" if by_lab else "name", scope.words),
        "doubted": in_doubt(own["cautions"]),
        **_setup(standing.entrant, scope),
        "diagram": diagram,
        "field": len(standings),
        "chart": figures["record"].plot,
        "early": read,
        "early_chart": read and figures["early-read"].plot,
        "early_caveats": early.caveats(lab_mates),
        "best": best,
        "worst": worst,
        "lineage": lineage,
        "lab_mates": lab_mates,
        "bankrolls": purses,
        "page": ledger_page,
    }
    listed = [{**row, "list": "best"} for row in best] + [{**row, "list": "worst"} for row in worst]

    def measured_mates() -> list[Row]:
        measured = rows.standings(record, by_lab=False)
        return [rows.flat_standing(measured[row["rank"] - 1]) for row in lab_mates]

    tables: dict[str, Table] = {
        "gaps": (
            later(GAP_COLUMNS, [*marks.COLUMNS, *rows.OFFICIAL_COLUMNS, marks.EARLIER]),
            [marks.flat(own) | each | rows.flat_official(each) for each in gaps],
        ),
        "calibration": (CALIBRATION_COLUMNS, steps),
        "record": (
            later(RECORD_COLUMNS, LAST_CALL_COLUMNS),
            lambda: marks.added(record, calls(board, standing)),
        ),
        "calls": (later(CALL_COLUMNS, LAST_CALL_COLUMNS), marks.added(record, listed)),
        "models": (later(rows.STANDINGS_COLUMNS, rows.LAST_STANDINGS_COLUMNS), measured_mates),
        "lineage": (LINEAGE_COLUMNS, lineage),
        "ledger": (
            later(ledgers.COLUMNS, ["replay"]),
            lambda: marks.added(record, ledgers.whole(board, betting)),
        ),
    }
    return respond(request, "entrant", scope, context, tables, figures=figures)


def _setup(member: Member, scope: Scope) -> Row:
    """How it is asked, and when it really was."""
    if member.kind not in (SETUP, REPLAY):
        return {}
    archive = scope.competition if member.kind == REPLAY else None
    entrant = Entrant.objects.get(slug=member.slug, archive=archive)
    made = ModelCall.objects.filter(entrant=entrant, question__in=scope.record.question_rows())
    asked = made.aggregate(count=Count("id"), first=Min("recorded_at"), last=Max("recorded_at"))
    return {"setup": entrant.setup, "asked": asked}


def _gaps(row: Row, *, blended: bool) -> list[Row]:
    if not (row["vs_market"] and row["vs_market"]["n"]):
        return []
    then = "a day before the lock" if row["replay"] else "when it forecast"
    blend = row["blend"]
    return [
        {"measure": name, "label": label, **alone, "official": official}
        for name, label, alone, official in (
            ("vs_market", "Against the last line", row["vs_market"], row["official"]),
            (
                "vs_market_then",
                f"Against the line {then}",
                row["vs_market_then"],
                row["official_then"],
            ),
            ("blend", "Its blend, against the last line", blend["vs_market"], blend["official"]),
        )
        if blended or name != "blend"
    ]


def _ledger_page(request: HttpRequest, record: Record, slugs: list[str]) -> Page[Any]:
    """The newest rows first, across a lab's models."""
    board = record.board
    owners, numbers = ledgers.in_order(board, slugs)
    shown = paged(request, range(len(owners))[::-1])
    wanted = [(slugs[owners[n]], numbers[n]) for n in shown]
    shown.object_list = [
        {**bet, "name": board.members[bet["entrant"]].name}
        for bet in ledgers.at(record.board, wanted)
    ]
    return shown


def _locate(listed: Sequence[Row], scope: Scope) -> None:
    """Give each row its match's address, sides and badge, or else its outcomes' labels."""
    asked = {row["question"] for row in listed}
    matches = scope.fixtures().filter(question__in=asked)
    columns = "question", "competition__slug", "external_id", "home__name", "away__name"
    found = {
        question: dict(zip(("competition", "id", "home", "away"), about, strict=True))
        for question, *about in matches.values_list(*columns)
    }
    briefs = Brief.objects.filter(question__in=asked - found.keys()).select_related("question")
    found |= {each.question_id: each.named for each in briefs}
    paged_questions = set(questions.everything().filter(pk__in=asked).values_list("pk", flat=True))
    checked = verifications(Question.objects.filter(pk__in=matches.values("question")))
    for row in listed:
        row["where"] = found.get(row["question"]) or {
            each: f"the {each} outcome" for each in PLACES
        }
        row["page"] = row["question"] in paged_questions
        row["verification"] = checked.get(row["question"])


def _lineage(lab_name: str) -> list[Row]:
    stored = RosterChange.objects.filter(entrant__lab__name=lab_name).order_by("id")
    changes = list(stored.select_related("entrant", "replaces"))
    return [
        {
            "at": change.made_at,
            "entrant": change.entrant.slug,
            "name": change.entrant.name,
            "action": change.action,
            "replaces": change.replaces and change.replaces.slug,
            "replaces_name": change.replaces and change.replaces.name,
        }
        for change, following in zip_longest(changes, changes[1:])
        # A substitution is stored as a retirement and a joining, and reads better as one.
        if not (following and following.replaces)
    ]
