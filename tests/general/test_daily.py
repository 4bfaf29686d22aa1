"""`follow polymarket`, from posing to settling, against Polymarket on loopback."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError

from brier_cup.backoffice import health
from brier_cup.config import tasks
from brier_cup.core.jobs import Report
from brier_cup.core.models import JobRun
from brier_cup.demo import daily_history
from brier_cup.demo import openrouter as personas
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.demo.world import World
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.forecasts import budget, roster
from brier_cup.markets import diagnosis
from brier_cup.markets.models import PolyMarket
from brier_cup.markets.polymarket import catalogue
from brier_cup.maths.markets import posed_by
from brier_cup.monitoring import backlog, readiness, troubles
from brier_cup.settlement.models import Result
from tests.support.admin import url
from tests.support.bots import Player
from tests.support.cup import model
from tests.support.exports import exported
from tests.support.factories import ArchiveFactory
from tests.support.fakes import completion
from tests.support.helpers import by_entrant, capture, in_hours, needs_shared, run
from tests.support.polymarket import ended, row
from tests.support.stopped_clock import NOON

HOUR = 3600


def after(hours):
    return (NOON + timedelta(hours=hours)).isoformat()


def soon(id=1, **changes):
    return row(id, **{"endDate": after(72)} | changes)


def done(id, first, **changes):
    return ended(str(first), str(1 - first), **{"id": id, "endDate": after(72)} | changes)


def book(token, mid):
    bid, ask = (str(Decimal(str(mid)) + Decimal(step)) for step in ("-0.0001", "0.0001"))
    sides = {"bids": [{"price": bid, "size": "9"}], "asks": [{"price": ask, "size": "9"}]}
    return {"asset_id": token, **sides}


def offer(poly, *rows, mids=None):
    poly.rows = list(rows)
    poly.books = [book(f"{r['id']}0", (mids or {}).get(int(r["id"]), 0.4)) for r in rows]


def posed():
    return [int(each) for each in Question.objects.values_list("origin__source_id", flat=True)]


def question(id=1):
    return Question.objects.get(origin__source_id=str(id))


def outcomes():
    rows = Result.objects.values_list("question__origin__source_id", "outcome")
    return {int(id): outcome for id, outcome in rows}


def play(bot, chance, *ids):
    chances = {"first": chance, "second": 1 - chance}
    items = [{"question": question(id).pk, "probabilities": chances} for id in ids]
    assert bot.codes(*items) == [None] * len(ids)


def briers():
    rows = by_entrant("standings", "polymarket").values()
    return {row["entrant"]: (row["n"], round(row["brier"], 4)) for row in rows if row["n"]}


def test_it_is_off_until_followed(poly):
    tasks.sync_questions()
    assert "No competition is followed" in run("sync_fixtures")
    assert poly.requests == []
    assert not JobRun.objects.exists()
    assert "sync_questions" not in [each.job for each in health.of_jobs()]


def test_only_undecided_markets_that_outlast_the_lock_are_posed(poly, clock):
    offer(
        poly,
        *(soon(id) for id in (1, 2, 3, 4, 5)),
        soon(6, endDate=after(7 * 24)),
        soon(7, gameStartTime="2026-03-08 12:00:01+00"),
        soon(10, endDate=after(7 * 24 + 1)),
        soon(11, endDate=after(24)),
        soon(12, gameStartTime="2026-03-07 10:00:00+00"),
        soon(13, eventStartTime=after(23)),
        soon(14, events=[{"id": "9", "startTime": after(24)}]),
        soon(15, umaResolutionStatus="proposed"),
        soon(16, acceptingOrders=False),
        soon(17, endDate=None),
        soon(18, outcomes='["Rationale", "No"]'),
        soon(19),
        soon(20),
        mids={2: 0.03, 3: 0.97, 4: 0.029, 5: 0.971},
    )
    poly.books.pop()
    poly.books[-1]["bids"] = []
    said = run("follow", "Polymarket")
    assert "posed 5 questions" in said
    assert "Market 18 is left out" in said
    assert sorted(posed()) == [1, 2, 3, 6, 7]
    asked = poly.requests[0].query
    assert asked["end_date_min"] == "2026-03-08T12:00:00Z"
    assert asked["end_date_max"] == "2026-03-14T12:00:00Z"
    assert question().locks.get().locks_at == NOON + timedelta(days=1)


def test_each_day_has_the_most_traded_that_were_not_posed_before(poly, clock, settings):
    settings.POLYMARKET_DAILY_QUESTIONS = 2
    far = [soon(id, endDate=after(999)) for id in range(100, 140)]
    siblings = [soon(id, events=[{"id": "77"}], endDate=after(160)) for id in (5, 4, 3, 1)]
    offer(poly, *far, *siblings, soon(2))
    run("follow", "polymarket")
    clock.wait(11 * HOUR)
    assert "posed 0 questions" in run("follow", "polymarket")
    assert sorted(posed()) == [1, 2]
    clock.wait(72 * HOUR)  # the days of downtime are not made up for
    tasks.sync_questions()
    tasks.sync_questions()
    assert sorted(posed()) == [1, 2, 3, 4]
    assert [question(id).event for id in (1, 2, 3, 4)] == ["77", "market:2", "77", "77"]


def test_the_market_is_the_last_midpoint_before_the_lock(poly, clock):
    offer(poly, soon())
    run("follow", "polymarket")
    play(Player(), 0.9, 1)
    for hours, mid in ((23, 0.7), (0.5, 0.7), (1, 0.99)):
        clock.wait(hours * HOUR)
        offer(poly, soon(), mids={1: mid})
        tasks.sync_questions()
    assert question().lines.count() == 2
    clock.wait(50 * HOUR)
    offer(poly, done(1, 1))
    tasks.sync_questions()
    assert briers() == {"market": (1, 0.18), "bot/ada": (1, 0.02)}


def test_an_early_result_waits_for_the_close_and_a_50_50_voids(poly, clock):
    offer(poly, soon(1), soon(2), soon(3))
    run("follow", "polymarket")
    assert "No longer" in run("follow", "polymarket", "--stop")
    clock.wait(30 * HOUR)
    offer(poly, done(1, 1), done(2, 0.5), soon(3, umaResolutionStatus="disputed"), soon(4))
    assert "held until the scheduled close: 1" in run("sync_fixtures")
    run("settle")
    assert outcomes() == {2: ""}
    clock.wait(42 * HOUR)
    assert len(list(backlog.WORK["result"].due())) == 1
    assert "Recorded 1 result" in run("settle")
    poly.rows[2] = done(3, 0)
    run("sync_fixtures")
    assert outcomes() == {1: "first", 2: "", 3: "second"}
    poly.requests.clear()
    tasks.sync_questions()
    assert poly.requests == []
    assert sorted(posed()) == [1, 2, 3]


@pytest.mark.parametrize("noticed", [10, 40], ids=["while open", "after downtime"])
@pytest.mark.parametrize(
    "news", [done(1, 1, closedTime=after(5)), soon(gameStartTime=after(5)), soon(endDate=after(5))]
)
def test_a_market_that_ends_early_locks_its_question_back_then(poly, clock, news, noticed):
    offer(poly, soon())
    run("follow", "polymarket")
    bot = Player()
    play(bot, 0.5, 1)
    clock.wait(6 * HOUR)
    play(bot, 1, 1)  # it knows
    offer(poly, news, mids={1: 0.99})
    clock.wait((noticed - 6) * HOUR)
    run("sync_fixtures")
    assert bot.questions() == []
    clock.wait(72 * HOUR)
    offer(poly, done(1, 1))
    run("sync_fixtures")
    assert briers() == {"market": (1, 0.72), "bot/ada": (1, 0.5)}


def test_a_result_that_the_arena_reads_first_moves_the_lock_back_too(poly, clock):
    offer(poly, soon())
    run("follow", "polymarket")
    bot = Player()
    play(bot, 0.5, 1)
    clock.wait(6 * HOUR)
    play(bot, 1, 1)  # it knows
    clock.wait(HOUR)
    offer(poly, done(1, 1, closedTime=after(5)))
    catalogue.refresh(PolyMarket.objects.all(), Report())
    run("settle")
    clock.wait(72 * HOUR)
    run("sync_fixtures")
    assert briers() == {"market": (1, 0.72), "bot/ada": (1, 0.5)}


def test_no_forecast_counts_on_a_game_that_turns_out_to_have_begun(poly, clock, tmp_path):
    offer(poly, soon())
    run("follow", "polymarket")
    clock.wait(HOUR)
    play(Player(), 1, 1)
    clock.wait(72 * HOUR)
    offer(poly, done(1, 1, gameStartTime=after(-1)))
    run("sync_fixtures")
    assert (outcomes(), briers()) == ({1: "first"}, {})
    assert exported("polymarket", tmp_path).verdict() == "VERIFIED"


def test_one_alert_names_who_has_not_answered_the_days_questions(poly, clock, openrouter):
    def alerts():
        return [text for key, text in troubles.current().items() if "forecasts_missing" in key]

    offer(poly, soon(1), soon(2))
    run("follow", "polymarket")
    model()
    assert alerts() == []
    clock.wait(23.75 * HOUR)
    assert alerts() == [
        "Questions of polymarket lock at 08 Mar 12:00 UTC, with no forecast from acme/one on 2."
    ]
    for id, left in ((1, ["acme/one on 1."]), (2, [])):
        said = {
            "market": posed_by(question(id).outcomes).name,
            "probabilities": {"first": "0.5", "second": "0.5"},
        }
        question(id).forecasts.create(entrant=model(), **said)
        assert [each.partition("from ")[2] for each in alerts()] == left


def test_a_proposed_result_closes_the_question_at_once(poly, clock):
    offer(poly, soon())
    run("follow", "polymarket")
    clock.wait(HOUR)
    offer(poly, soon(umaResolutionStatus="proposed"))
    assert "Open: 0" in run("sync_fixtures")
    assert question().locks.get(final=True).locks_at == clock.now
    assert outcomes() == {}


def test_a_market_that_the_arena_saw_the_other_way_round_keeps_its_sides(poly, clock):
    offer(poly, soon(outcomes='["No", "Yes"]', clobTokenIds='["11", "10"]'))
    catalogue.sync_top(Report(), NOON)
    offer(poly, soon(), mids={1: 0.2})
    run("follow", "polymarket")
    assert question().brief.labels == ["No", "Yes"]
    clock.wait(72 * HOUR)
    offer(poly, done(1, 0))
    run("sync_fixtures")
    assert outcomes() == {1: "first"}
    assert briers() == {"market": (1, 0.08)}


@pytest.mark.parametrize("path", ["/gamma/markets/keyset", "/clob/books"])
def test_an_outage_is_told_and_the_day_is_posed_after_it(poly, client, path):
    offer(poly, soon(endDate=in_hours(72).isoformat()))
    poly.broken[path] = Response({}, 503)
    with pytest.raises(CommandError, match=r"not posed yet.*HTTP 503"):
        run("follow", "polymarket")

    def told():
        [job] = (each for each in health.of_jobs() if each.subject == "polymarket")
        stale = client.get("/api/health").json()["stale_feeds"]
        return job.state, stale, readiness.checks()["feeds"].ok

    assert told() == ("Failed", ["polymarket"], False)
    [finding] = diagnosis._polymarket()
    assert "HTTP 503" in finding.text
    assert finding.fix
    poly.broken.clear()
    tasks.sync_questions()
    assert told() == ("OK", [], True)
    assert posed() == [1]


def test_models_answer_once_from_the_daily_budget_and_see_no_price(poly, openrouter):
    offer(poly, soon(endDate=in_hours(72).isoformat()), mids={1: 0.437})
    model()
    openrouter.usual = lambda body: completion({"Yes": 0.6, "No": 0.4}, model=body["model"])
    run("follow", "polymarket")
    assert len(list(backlog.WORK["forecast"].due())) == 1
    run("predict")
    run("predict")
    [call] = openrouter.calls
    assert "By the town's gauge." in json.dumps(call)
    assert "0.437" not in json.dumps(call)
    assert question().forecasts.get(entrant__slug="acme/one").chances["first"] == Decimal("0.6")
    assert budget.spent_today().total == Decimal("0.01")
    assert list(backlog.WORK["forecast"].due()) == []


def test_the_admin_follows_and_stops(poly, admin_client, woken):
    offer(poly, soon(endDate=in_hours(72).isoformat()))
    admin_client.post(url(Competition, "add"), {"slug": "polymarket"})
    assert (woken, poly.requests) == ([("sync_questions",)], [])
    tasks.sync_questions()
    assert posed() == [1]
    admin_client.post(url(Competition.objects.get(), "stop"))
    assert not Competition.objects.get().following


@pytest.mark.parametrize(
    ("option", "cause"), [(("--window", 3), "no window"), (("--months", "2026-06"), "no months")]
)
def test_a_leagues_options_are_refused(db, option, cause):
    with pytest.raises(CommandError, match=cause):
        run("follow", "polymarket", *option)
    assert not Competition.objects.exists()


def test_an_archive_of_that_name_is_left_alone(db):
    ArchiveFactory(slug="polymarket", family="general")
    with pytest.raises(CommandError, match="of kind archive"):
        run("follow", "polymarket")


@needs_shared
def test_real_markets_go_from_posing_to_settling(poly, clock, tmp_path):
    """The World Cup's round of 16, on 28 June and 1 July. The books are made from its prices."""
    before, later, match = (
        capture(f"polymarket/event_{name}.json")
        for name in ("pair_before", "pair_after", "match_open")
    )

    def serve(*events):
        poly.rows = [m | {"events": [{"id": e["id"]}]} for e in events for m in e["markets"]]
        poly.rows.sort(key=lambda m: -m.get("volumeNum", 0))

    def first(market, field):
        return json.loads(market[field])[0]

    serve(before, match)
    prices = {int(m["id"]): float(first(m, "outcomePrices")) for m in poly.rows}
    poly.books = [book(first(m, "clobTokenIds"), prices[int(m["id"])]) for m in poly.rows]
    clock.now = datetime(2026, 6, 28, 12, tzinfo=UTC)
    assert "posed 20 questions" in run("follow", "polymarket")
    fair = [m for m in before["markets"] if 0.03 <= prices[int(m["id"])] <= 0.97]
    busiest = sorted(fair, key=lambda m: -m["volumeNum"])[:20]
    assert set(posed()) == {int(m["id"]) for m in busiest}  # the match is busier, but is today
    play(Player(), 0.5, *posed())
    run("follow", "polymarket", "--stop")

    serve(later)
    clock.now = datetime(2026, 7, 1, 20, tzinfo=UTC)
    run("sync_fixtures")
    assert outcomes() == {}
    canada = question(2415424).locks.get(final=True)
    assert canada.locks_at == datetime(2026, 6, 28, 23, 5, 7, tzinfo=UTC)

    clock.now = datetime(2026, 7, 4, tzinfo=UTC)
    run("settle")
    closed = (m for m in later["markets"] if m["closed"] and int(m["id"]) in posed())
    paid = {int(m["id"]): int(first(m, "outcomePrices")) for m in closed}
    assert set(paid.values()) == {0, 1}
    assert outcomes() == {id: "first" if won else "second" for id, won in paid.items()}
    brier = sum(2 * (prices[id] - won) ** 2 for id, won in paid.items()) / len(paid)
    assert briers() == {"market": (len(paid), round(brier, 4)), "bot/ada": (len(paid), 0.5)}
    assert exported("polymarket", tmp_path).verdict() == "VERIFIED"


def test_the_demo_has_settled_questions_and_open_ones(committed_db, settings):
    settings.DEMO_MODE, world = True, World()
    roster.add(personas.SHARP.slug, lab=personas.SHARP.lab)
    with LoopbackServer(world.respond) as server:
        settings.OPENROUTER_BASE_URL, settings.OPENROUTER_API_KEY = f"{server.url}/v1", "demo"
        settings.POLYMARKET_GAMMA_URL = f"{server.url}/gamma"
        settings.POLYMARKET_CLOB_URL = f"{server.url}/clob"
        daily_history.replay(world)
    scored = briers()
    assert min(scored[each][0] for each in ("market", personas.SHARP.slug)) >= 10
    assert Question.still_open().count() >= 2
