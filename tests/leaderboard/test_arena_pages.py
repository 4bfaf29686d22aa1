import csv
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brier_cup.arena import ledger, portfolios, prompts, survey
from brier_cup.arena.models import Agent, Completion, Valuation
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Entrant, ModelCall
from brier_cup.leaderboard import charts
from brier_cup.leaderboard.arena import books, cohorts, decisions, history, markets, standings
from brier_cup.markets.models import PolyMarket, Price
from brier_cup.markets.polymarket import thinning
from brier_cup.maths.probabilities import BINARY, FIRST, SECOND
from brier_cup.settlement import sheets
from tests.support import arena_scene
from tests.support.arena_scene import LATE, MARKUP, ONE, RANDOM, TWO
from tests.support.cup import KICKOFF, see
from tests.support.factories import (
    AgentFactory,
    ForecastFactory,
    ResolutionFactory,
    ValuationFactory,
)
from tests.support.helpers import rows, run, words
from tests.support.pages import crawl, pick, sheet
from tests.support.scenes import shared

OUTSIDE = r'<script>|(src|href)="(https?:)?//(?!testserver/)|<[^<>]* style='


@pytest.fixture
def scene(db):
    return shared(arena_scene.build)


def curve(found, slug, measure="pnl"):
    points = next(each["points"] for each in found["series"] if each["entrant"] == slug)
    return [point[measure] for point in points]


def test_the_leaderboard_compares_each_model_with_its_own_cohorts(scene):
    # The models' mean is +5% in the first cohort and +1% in the second.
    table = standings.leaderboard()
    assert [pick(row, "rank", "entrant", "excess_return", "mean_return") for row in table] == [
        (1, ONE, 0.0525, 0.0825),
        (2, LATE, 0.02, 0.03),
        (None, RANDOM, -0.055, -0.005),  # it made no decision in the second
        (3, TWO, -0.0625, -0.0325),
    ]
    figures = "pnl", "realised", "unrealised", "win_rate", "stake_brier", "cost_usd", "stale"
    assert [pick(row, *figures) for row in table] == [
        (1650, 1550, 100, 1, 0.36, 0.15, False),
        (300, 0, 300, None, None, 0.05, False),
        (-50, 0, -50, None, None, None, True),
        (-650, -650, 0, 0, 0.04, 0.2, False),
    ]


def test_a_model_that_never_decided_is_marked_and_counts_in_no_mean(scene, client):
    dud = AgentFactory(cohort=scene.first, entrant=roster.add("dud/model", lab="Dud"))
    address = f"/arena/cohorts/{scene.first.pk}/"
    assert "No decision yet" in words(client.get(address))
    arena_scene.call(dud, scene.rounds[0], error="timed out")
    Entrant.objects.filter(slug=TWO).update(active=False)
    assert cohorts.cohort(scene.first.pk)["mean_return"] == 0.05
    board = {row["entrant"]: row for row in sheet(client, "/arena/?csv=leaderboard")}
    marks = "mean_return", "decided", "failures", "retired"
    assert pick(board["dud/model"], *marks) == ("", "0", "1", "False")
    assert pick(board[TWO], *marks) == ("-0.0325", "2", "1", "True")
    for each in "/arena/", address:
        shown = words(client.get(each))
        assert "Dud Failed: never decided" in shown
        assert "Retired 1 failed decision" in shown


def test_the_board_measures_luck(scene, client):
    board = client.get("/api/leaderboard").json()["arena"]["leaderboard"]
    luck = {row["entrant"]: pick(row["luck"], "low", "high") for row in board}
    assert pick(luck, LATE, TWO) == ((-300, 300), (-650, 537.5))
    assert sheet(client, "/arena/?csv=leaderboard")[1]["luck_high"] == "300.0"
    shown = words(client.get("/arena/"))
    assert "−$300 to +$300" in shown
    assert "every model's P/L is within what luck alone gives" in shown

    bet = arena_scene.decide(scene.agents[1][LATE], scene.rounds[0], "BET")
    for n in range(10):
        arena_scene.buy(bet, arena_scene.market(f"30{n}", "0.9"), 0, 1000, 300, 0.1)
    assert "1 made more than luck usually gives" in words(client.get("/arena/"))


def test_a_model_has_its_cohorts_and_positions_and_a_new_one_has_none(scene, client):
    one = standings.model(ONE)
    assert [pick(row, "cash", "value") for row in one["agents"]] == [(1e4, 1e4), (11_050, 11_650)]
    assert [pick(row, "market", "shares", "cost", "realised") for row in one["positions"]] == [
        ("101", 1000, 500, 50),
        ("102", 0, 0, 1500),
    ]
    roster.add("new/model", lab="New")
    assert "has not been in a cohort" in words(client.get("/arena/models/new/model/"))


def test_kept_portfolios_follow_every_trade_price_resolution_and_call(scene):
    def check():
        kept, costs = books.current()
        assert {pk: each.portfolio for pk, each in kept.items()} == portfolios.load(
            Agent.objects.all()
        )
        return standings.leaderboard(), costs

    agent, fresh = scene.agents[1][LATE], arena_scene.market("301", "0.5")
    _, round, _ = arena_scene.start(scene.second.week + timedelta(weeks=1), [], [fresh])
    bet = arena_scene.decide(agent, round, "BET")
    market = PolyMarket.objects.filter(pk=fresh.pk)
    before = check()
    for change in (
        lambda: arena_scene.buy(bet, fresh, 1, 100, 40, 0.02),
        lambda: market.update(price=Decimal("0.9")),
        lambda: ResolutionFactory(market=fresh, payout=0),
        ledger.pay_out,
        lambda: arena_scene.call(agent, round),
        lambda: arena_scene.decide(scene.agents[1][RANDOM], round, "HOLD"),
        lambda: Entrant.objects.filter(slug=LATE).update(name="Renamed"),
    ):
        change()
        assert before != (before := check())


def test_the_tables_are_worked_out_again_only_for_a_change_in_the_arena(scene, monkeypatch):
    before = standings.leaderboard(), standings.stated()
    standings.leaderboard()[0].clear()  # a caller's rows are its own
    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    with monkeypatch.context() as patch:
        patch.delattr(standings.accounts, "load")
        patch.delattr(standings.rows, "standings")
        assert (standings.leaderboard(), standings.stated()) == before
    Entrant.objects.filter(slug=ONE).update(name="Renamed")
    assert "Renamed" in [row["name"] for row in standings.stated()]


def test_old_prices_are_thinned_within_a_day_and_keep_each_periods_last(db):
    now, market = datetime(2026, 6, 1, tzinfo=UTC), arena_scene.market("301", "0.5")
    Price.objects.all().delete()
    minutes = [days * 1440 - past for days in (40, 10, 1) for past in (0, 10, 20, 70, 80)]
    Price.objects.bulk_create(
        Price(market=market, at=now - timedelta(minutes=each), mid="0.5") for each in minutes
    )
    for turn in range(144):
        thinning.thin(thinning.due(now + turn * thinning.TURN), now)
    kept = [(now - each["at"]) // timedelta(minutes=1) for each in markets.prices("301")]
    assert kept == [minutes[n] for n in (0, 4, 7, 9, 10, 11, 12, 13, 14)]


def test_the_cohorts_command(scene, settings):
    settings.ARENA_DECIDING_COHORTS = 1
    second, first = rows("cohorts")
    assert pick(second, "cohort", "status") == (scene.second.pk, "deciding")
    assert pick(first, "status", "mean_return") == ("holding", 0.05)
    assert [
        (*pick(row, "entrant", "cash", "value"), [each["market"] for each in row["positions"]])
        for row in first["agents"]
    ] == [(ONE, 11_050, 11_650, ["101"]), (RANDOM, 9700, 9950, ["104"]), (TWO, 9350, 9350, [])]
    assert len(list(csv.DictReader(run("cohorts", "--csv").splitlines()))) == 7
    assert "11650" in run("cohorts")
    Completion.objects.create(cohort=scene.first)
    assert cohorts.cohort(scene.first.pk)["status"] == "complete"


def test_no_cohorts(db):
    assert rows("cohorts") == []
    assert "start_cohort" in run("cohorts")


def test_the_feed_shows_fills_refusals_failures_and_what_is_pending(scene, client):
    feed = decisions.recent()
    assert len(feed) == 8
    (failed,) = (row for row in feed if row["status"] == "failed")
    assert pick(failed, "entrant", "cohort", "action") == (TWO, scene.first.pk, None)
    assert failed["call"] == ModelCall.objects.filter(outcome="malformed").latest("id").pk
    sale, bet = decisions.recent(cohort=scene.first.pk, entrant=ONE)
    fills = [pick(fill, "shares", "price", "amount") for fill in sale["fills"] + bet["fills"]]
    assert fills == [(1000, 0.55, 550), (2500, 0.4, 1000), (2000, 0.49, 1000)]
    shown = words(client.get("/arena/decisions/"))
    for expected in ("Failed: no decision", "Pending", "Refused", "amount: NaN", "Partly filled"):
        assert expected in shown

    arena_scene.decide(scene.agents[0][TWO], scene.rounds[1], "HOLD")
    assert "failed" not in {row["status"] for row in decisions.recent()}


def test_a_cohorts_start_and_end_are_no_jump(scene):
    assert curve(history.performance(), ONE) == [0, 1500, 1500, 1650]
    assert curve(history.performance(), LATE) == [0, 300]
    assert curve(history.performance("1w"), TWO) == [-500, -500, -650]
    first = history.performance("1d", cohort=scene.first.pk)
    assert curve(first, RANDOM, "value") == [10_000, 9950]
    assert curve(first, RANDOM, "stale") == [False, True]

    # The first cohort now ends before the range begins.
    ended = Valuation.objects.filter(agent__cohort=scene.first)
    ended.filter(at__gt=scene.now - timedelta(days=1)).delete()
    for span in ("1h", "1d", "all"):
        assert curve(history.performance(span, entrant=ONE), ONE)[-1] == 1500


def test_a_long_history_is_sampled_and_keeps_its_ends(scene, client):
    agent = scene.agents[1][LATE]
    Valuation.objects.bulk_create(
        Valuation(agent=agent, at=scene.now - timedelta(days=9, minutes=10 * n), value=10_000 + n)
        for n in range(1000)
    )
    pnl = curve(history.performance(), LATE)
    assert (pnl[0], pnl[-1]) == (999, 300)
    assert len(pnl) <= history.MOST_TIMES + 1
    brief = curve(client.get("/api/performance-data?times=10").json(), LATE)
    assert (brief[0], brief[-1], len(brief) <= 11) == (999, 300, True)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "101 102 103 104 105"),
        ("q=HAPPEN+rain", "101"),
        ("q=104", "104"),
        ("q=%25", ""),
        ("state=resolved", "102 103"),
        ("held=true", "101 104"),
        ("held=false&state=open", "105"),
        ("sort=price", "102 101 103 104 105"),
        ("sort=ends", "102 103 101 104 105"),
    ],
)
def test_searching_markets(scene, client, query, expected):
    found = sheet(client, f"/arena/markets/?csv=markets&{query}")
    assert [row["market"] for row in found] == expected.split()


def test_a_market_has_its_holders_its_prices_and_the_rules_that_were_shown(scene, client):
    rain = markets.market("101")
    assert [pick(row, "entrant", "value") for row in rain["positions"]] == [
        (LATE, 1800),
        (ONE, 600),
    ]
    assert [point["price"] for point in rain["history"]] == [0.4, 0.5, 0.6]
    assert [(each["current"], len(each["shown"])) for each in rain["wordings"]] == [
        (True, 0),
        (False, 2),
    ]
    for market, expected in (
        ("102", "resolved to Yes"),
        ("103", "resolved 50-50"),
        ("104", "Stale: the last look found no price"),
        ("105", "no price yet"),
    ):
        assert expected in words(client.get(f"/arena/markets/{market}/"))


def test_stated_probabilities_count_questions_and_events_apart(scene, client, settings):
    settings.DEMO_MODE = True
    then = scene.now - timedelta(days=3)
    siblings = [arena_scene.market(f"20{n}", "0.5", payout="1", event_id="7") for n in (1, 2)]
    PolyMarket.objects.filter(event_id="7").update(state="open")  # as they were then
    _, round, _ = arena_scene.start(scene.first.week - timedelta(weeks=1), [], siblings)
    for each in survey.pose(round, then).questions.all():
        ForecastFactory(
            question=each.question,
            entrant=scene.agents[0][ONE].entrant,
            market=BINARY,
            probabilities={FIRST: "0.8", SECOND: "0.2"},
            asking=0,
            supplied_at=then,
        )
    survey.settle()
    row = next(row for row in standings.stated() if row["entrant"] == ONE)
    assert (row["n"], row["brier"]) == (2, pytest.approx(0.08))
    assert "0.080 −0.420 on 1 event" in words(client.get("/arena/"))
    first = sheet(client, "/arena/?csv=stated")[0]
    assert pick(first, "supplied_times", "official_verdict") == ("True", row["official"]["verdict"])


def test_an_empty_arena_says_what_happens_next(db, client):
    pages = crawl(client)
    assert {response.status_code for response in pages.values()} == {200}
    assert "no model has placed a bet" in words(pages["/arena/"])
    assert "brier-cup start_cohort" in words(pages["/arena/cohorts/"])
    assert "brier-cup sync_markets" in words(pages["/arena/markets/"])


@pytest.mark.slow
def test_every_link_works_and_outside_text_stays_text(scene, client):
    pages, downloads = crawl(client), set()
    assert {f"/calls/{pk}/" for pk in ModelCall.objects.values_list("pk", flat=True)} < pages.keys()
    for address, response in pages.items():
        assert response.status_code == 200, address
        if "csv=" in address and address.startswith("/arena"):
            downloads.add(re.search(r"csv=(\w+)", address)[1])
            table = csv.reader(response.content.decode("utf-8-sig").splitlines())
            assert not any(cell.startswith("=") for row in table for cell in row), address
        elif "csv=" not in address:
            assert not re.search(OUTSIDE, response.text), address
    assert downloads == {
        *("leaderboard", "value", "decisions", "fills", "agents", "positions", "cohorts"),
        *("markets", "prices", "calls", "statement"),
    }
    shown = words(pages["/arena/"])
    assert f"2 of 3 models are in profit: One {MARKUP} leads" in shown
    assert "Stale" in shown
    assert "<script>" not in client.get("/arena/markets/", {"q": MARKUP}).text


def test_overdue_valuations_are_announced_while_a_cohort_runs(scene, client):
    assert "may be out of date. The operator" not in words(client.get("/arena/"))
    Valuation.objects.filter(at__gt=scene.now - timedelta(hours=1)).delete()
    shown = words(client.get("/arena/?range=1h"))
    assert "may be out of date. The operator" in shown
    assert "Nothing was valued in this range" in shown
    Completion.objects.create(cohort=scene.first)
    assert "The operator" not in words(client.get(f"/arena/cohorts/{scene.first.pk}/"))


def test_the_methodology_shows_both_prompts(db, client):
    shown = words(client.get("/methodology/"))
    assert " ".join(prompts.example().split()) in shown
    assert "resolves to the FIRST of its two outcomes" in shown


@pytest.mark.parametrize(
    ("address", "status", "named"),
    [
        ("?range=2y", 400, "parameter range"),
        ("?csv=secrets", 400, "parameter csv"),
        ("markets/?q=%00", 400, "parameter q"),
        ("markets/?state=x", 400, "parameter state"),
        ("markets/?held=x", 400, "parameter held"),
        ("markets/?sort=x", 400, "parameter sort"),
        ("decisions/?page=9", 400, "parameter page"),
        ("decisions/?cohort=²", 400, "parameter cohort"),
        ("decisions/?entrant=%00", 404, "Nothing here"),
        ("models/no/one/", 404, "Nothing here"),
        ("markets/999/", 404, "Nothing here"),
        ("portfolios/0/", 404, "Nothing here"),
        (f"portfolios/{10**30}/", 404, "Nothing here"),
        ("portfolios/1/?position=x", 400, "parameter position"),
        ("decisions/?decision=7", 404, "Nothing here"),
        ("decisions/?position=7", 404, "Nothing here"),
        ("decisions/?market=%00", 404, "Nothing here"),
        ("cohorts/0/", 404, "Nothing here"),
        (f"cohorts/{10**30}/", 404, "Nothing here"),
    ],
)
def test_a_bad_address_says_what_is_wrong(db, client, address, status, named):
    response = client.get(f"/arena/{address}")
    assert response.status_code == status
    assert named in response.text


def test_query_counts_do_not_grow_with_the_data(scene, client):
    def counts():
        sheets.warm(), books.warm(), standings.stated()
        found = {}
        for address in (
            *("", "models/", f"models/{ONE}/", "cohorts/", f"cohorts/{scene.first.pk}/"),
            *("markets/", "markets/?csv=markets", "markets/101/", "decisions/", "calls/"),
            *(f"portfolios/{scene.agents[0][ONE].pk}/", "?csv=statement"),
        ):
            with CaptureQueriesContext(connection) as queries:
                assert client.get(f"/arena/{address}").status_code == 200
            found[address] = len(queries)
        return found

    before = counts()
    for n in range(1, 5):
        roster.add(f"lab{n}/model", lab=f"Lab {n}")
        listed = [scene.markets["open"], arena_scene.market(f"30{n}", "0.5")]
        week = scene.second.week + timedelta(weeks=n)
        _, round, agents = arena_scene.start(week, roster.active(), listed)
        arena_scene.call(scene.agents[0][TWO], round, error="timed out")
        for agent in agents.values():
            bet = arena_scene.decide(agent, round, "BET")
            for market in listed:
                arena_scene.buy(bet, market, 0, 100, 50, 0.02)
            ValuationFactory(agent=agent, at=scene.now)
    assert counts() == before


def test_bars_grow_from_zero():
    found = charts.bar_chart("", [("A", 300), ("B", -100)], str)
    assert (found.zero, [(bar.x, bar.width) for bar in found.bars]) == (25, [(25, 75), (0, 25)])
    assert charts.bar_chart("", [("A", 0)], str).bars[0].width == 0
