"""One match: who said what, when, and what came of it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from brier_cup.fixtures_app.models import Fixture, Lock, Question
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import ModelCall, Purpose
from brier_cup.forecasts.predict import is_asked, open_fixtures
from brier_cup.leaderboard import ledgers, marks, matches, plots
from brier_cup.leaderboard.pages import cards, in_play
from brier_cup.leaderboard.pages.page import Table, later, page, respond
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths import kelly
from brier_cup.maths.field import BASELINE, BOT
from brier_cup.maths.record import BY_OPERATOR, MARKET, QuestionRecord
from brier_cup.maths.scoring import score_question
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.record import Record

FORECAST_COLUMNS = [
    *("entrant", "status", "market", "home", "draw", "away", "made_at", "brier"),
    *("pick", "odds", "stake", "pnl", "rationale", "error", "witnessed_at"),
]


@page
def match(request: HttpRequest, competition: str, match_id: str) -> HttpResponse:
    everything = matches.in_order(Fixture.objects.all())
    fixture = get_object_or_404(everything, competition__slug=competition, external_id=match_id)
    scope = Scope([fixture.competition], fixture.competition)
    is_open = open_fixtures().filter(pk=fixture.pk).exists()
    asked = load_questions(Question.objects.filter(current_for=fixture))
    question = next(iter(asked.values()), None)
    card = {**matches.match_rows([fixture])[0], "fixture": fixture}
    card |= cards.chances_to_forecast(fixture, question)
    entries = _entries(card, question, _bets(fixture, question, scope.record))
    missing = _missing(
        fixture, {each["entrant"] for each in entries if not each["priced_other_sides"]}, is_open
    )
    for each in (*entries, *missing):
        each["cautions"] = marks.of(scope.record, each["entrant"])["cautions"]
    play = in_play.InPlay(fixture)
    scores = score_question(question) if question else ()
    market = next((each for each in scores if each.entrant == MARKET), None)
    tasks = fixture.competition.sport.tasks
    for each in entries:
        each["task"] = tasks[each["market"]]
    context = {
        "match": card,
        "sport": fixture.competition.sport,
        "task": tasks[fixture.market],
        "is_open": is_open,
        "had_models": bool(question and _had_models(question, scope.record)),
        "entries": [each for each in entries if each["status"] != "revised"],
        "revised": [each for each in entries if each["status"] == "revised"],
        "missing": missing,
        "replayed": any(each.get("replay") for each in (*entries, *missing)),
        "market_score": market,
        "results": fixture.question.results.order_by("id") if fixture.question else (),
        "play": play,
        "lock_history": _lock_history(fixture),
    }
    flat = [{**each, **each["probabilities"], **each["bet"]} for each in entries]
    if line := card["line"]:
        about = {
            "entrant": MARKET,
            "status": "counted",
            "replay": False,
            "brier": market and market.brier,
        }
        flat.insert(0, {**line, **line["probabilities"], **about, "odds": None})
    columns = later(FORECAST_COLUMNS, [*marks.COLUMNS, "replayed_at", "rescaled_from"])
    tables: dict[str, Table] = {
        "forecasts": (columns, map(marks.flat, flat + missing)),
        "in-play": (in_play.COLUMNS, play.rows),
    }
    subject = f"{fixture.kickoff:%Y-%m-%d} {fixture}"
    legend = "Circles are scores, H for home and A for away. Y and R are yellow and red cards."
    figure = plots.of_chart(play.chart, "Minute", "Chance", f"{fixture}. {legend}")
    return respond(request, "match", scope, context, tables, subject, {"in-play": figure})


def _had_models(question: QuestionRecord, record: Record) -> bool:
    """Was anyone seated who would have been asked?"""
    asked = (each for each in record.board.members.values() if each.kind not in (BASELINE, BOT))
    return any(question.open_during(*stint) for each in asked for stint in each.stints)


def _lock_history(fixture: Fixture) -> list[Row]:
    """Each final lock, unless the only one is plainly the kickoff."""
    locks = list(Lock.objects.filter(question__current_for=fixture, final=True).order_by("id"))
    if len(locks) == 1 and locks[0].reason.startswith(fixture.competition.sport.words.kickoff):
        return []
    return [
        {
            "recorded_at": lock.recorded_at,
            "locks_at": lock.locks_at,
            "source": "operator" if lock.reason.startswith(BY_OPERATOR) else "feed",
            "reason": lock.reason.removeprefix(BY_OPERATOR),
        }
        for lock in locks
    ]


def _bets(
    fixture: Fixture, question: QuestionRecord | None, record: Record
) -> dict[int | None, Row]:
    """By forecast. Until the match settles, only the share of the bankroll is known."""
    if question and question.ruling:
        scored = {each.entrant: each.forecast_id for each in score_question(question)}
        shown = "pick", "odds", "stake", "pnl", "reason"
        return {
            scored[row["entrant"]]: {key: row[key] for key in shown}
            for row in ledgers.whole(record.board, list(scored.keys() - {MARKET}), [question.id])
        }
    if question is None or not fixture.started or fixture.outcome_90:
        return {}
    bankroll, line = kelly.STARTING_BANKROLL, question.locked_line()
    pending: dict[int | None, Row] = {}
    for entry in question.standing_entries().values():
        bet = kelly.wager(bankroll, entry.probabilities, entry.market, line, outcome="")
        share = bet.stake / bankroll
        pending[entry.id] = {
            "pick": bet.pick,
            "odds": bet.odds,
            "share": share,
            "reason": bet.reason,
        }
    return pending


def _entries(card: Row, question: QuestionRecord | None, bets: dict[int | None, Row]) -> list[Row]:
    def status(forecast: Row) -> str:
        if forecast["priced_other_sides"]:
            return "other sides"
        if forecast["late"]:
            return "late"
        if forecast["revised"]:
            return "revised"
        settled = question is not None and question.ruling is not None
        return "not scored" if settled and forecast["brier"] is None else "counted"

    entries = [
        {**each, "status": status(each), "bet": bets.get(each["id"], {})}
        for each in card["forecasts"]
    ]
    return sorted(entries, key=lambda each: (each["status"] != "counted", each["brier"] or 0))


def _missing(fixture: Fixture, answered: set[str], is_open: bool) -> list[Row]:
    """Models that failed, and those still to be asked."""
    scored = Purpose.FORECAST, Purpose.REPLAY
    attempts = ModelCall.objects.filter(question__current_for=fixture, purpose__in=scored)
    missing: dict[str, Row] = {}
    for pk, slug, name, error, purpose in attempts.order_by("id").values_list(
        "pk", "entrant__slug", "entrant__name", "error", "purpose"
    ):
        # A good call with no forecast is a sample, with more to come.
        state = {"status": "failed", "error": error, "call": pk} if error else {"status": "waiting"}
        missing[slug] = {
            "entrant": slug,
            "name": name,
            "replay": purpose == Purpose.REPLAY,
            **state,
        }
    for each in roster.askable(twins=True) if is_open else ():
        if each.slug not in answered and is_asked(each, fixture):
            who = {"entrant": each.slug, "name": each.name, "replay": False}
            missing.setdefault(each.slug, {**who, "status": "waiting"})
    return [row for slug, row in missing.items() if slug not in answered]
