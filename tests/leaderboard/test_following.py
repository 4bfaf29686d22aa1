"""Following a team: finding its matches, its page, and what a match says of itself."""

import csv
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.models import Competition, Fixture, Team
from brier_cup.forecasts import roster
from brier_cup.forecasts.predict import predict
from brier_cup.leaderboard.names import source_name, stage_name
from brier_cup.leaderboard.pages import page as pages
from brier_cup.leaderboard.pages.in_play import InPlay
from brier_cup.markets.lines import record_line
from brier_cup.settlement.archive.football_data import fetching, quotes
from tests.support.bots import Player, item
from tests.support.cup import KICKOFF, LEAGUE, MATCH, match, model, play, see
from tests.support.fakes import completion
from tests.support.helpers import in_hours, run, words
from tests.support.pages import sheet

PHONE = {"width": 360, "height": 700}
SEASONS = """Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,AvgCH,AvgCD,AvgCA
E0,16/03/2024,15:00,Atlético Ayle,Brill,0,1,2.0,4.0,4.0
E0,17/08/2024,15:00,Atlético Ayle,Brill,2,0,2.0,4.0,4.0
E0,24/08/2024,15:00,Cowes,Atlético Ayle,2,0,2.0,4.0,4.0
E0,24/08/2024,17:30,Brill,Deal,2,0,2.0,4.0,4.0
E0,31/08/2024,15:00,Deal,Cowes,,,2.0,4.0,4.0
"""
# Owl reads Ayle better than the market and Wren, and is far the worse on the other match.
FORECASTS = """kickoff,home,away,entrant,p_home,p_draw,p_away
2024-08-17T14:00Z,Atlético Ayle,Brill,Owl,0.6,0.2,0.2
2024-08-24T14:00Z,Cowes,Atlético Ayle,Owl,0.6,0.2,0.2
2024-08-24T16:30Z,Brill,Deal,Owl,0.1,0.1,0.8
2024-08-17T14:00Z,Atlético Ayle,Brill,Wren,0.4,0.3,0.3
2024-08-24T16:30Z,Brill,Deal,Wren,0.8,0.1,0.09
"""


@pytest.fixture
def league(db, tmp_path):
    (seasons := tmp_path / "E0.csv").write_text(SEASONS)
    (forecasts := tmp_path / "forecasts.csv").write_text(FORECASTS)
    run("import_football_data", "epl", seasons, "--no-baselines")
    run("import_archive", "epl", "--forecasts", forecasts, "--assume-in-time")
    return f"/teams/{Team.objects.get(name='Atlético Ayle').pk}/"


def listed(client, query):
    found = sheet(client, f"/matches/?csv=matches&{query}")
    return [f"{row['home'][0]}{row['away'][0]}" for row in found]


def test_matches_are_found_by_team_and_day(league, client):
    assert listed(client, "team=ayle+ATLETICO") == ["AB", "AB", "CA"]
    assert listed(client, "team=ayle&season=2024&show=results") == ["CA", "AB"]
    assert listed(client, "date=2024-08-24") == ["CA", "BD"]
    assert listed(client, "date=2024-08-24&team=deal") == ["BD"]
    assert listed(client, "show=upcoming") == ["DC"]
    assert listed(client, "team=%00") == listed(client, "date=9999-12-31") == []
    assert "No team here has “Zed”" in words(client.get("/matches/?team=Zed"))
    assert "Results 0 Upcoming 1" in words(client.get("/matches/?date=2024-08-31"))
    refused = client.get("/matches/?date=24/08/2024")
    assert (refused.status_code, "must be a day" in refused.text) == (400, True)


def test_a_team_is_judged_on_its_own_matches(league, client):
    table = sheet(client, f"{league}?season=2024&csv=standings")
    assert [(row["entrant"], row["n"], float(row["brier"])) for row in table] == [
        ("Owl", "2", pytest.approx(0.24)),
        ("market", "2", pytest.approx(0.375)),
        ("Wren", "1", pytest.approx(0.54)),
    ]
    shown = words(client.get(f"{league}?season=2024"))
    assert "Owl has read Atlético Ayle best so far, with a Brier score of 0.240 over 2" in shown
    assert "too few matches to tell skill from luck" in shown
    assert "Only The Market can be judged" in words(client.get(f"{league}?season=2023"))
    assert client.get(f"/teams/{10**30}/").status_code == 404


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("/?csv=standings&by=model", "epl-by-model-standings"),
        ("/matches/?csv=matches&show=upcoming&season=2024", "epl-2024-25-upcoming-matches"),
        ("/matches/?csv=matches&team=%22Brill%0D%0A/&page=2", "epl-brill-matches"),
        ("/models/Owl/?csv=ledger&since=2024-08-20", "epl-models-owl-since-2024-08-20-ledger"),
        ("/matches/?csv=matches&team=" + "x" * 500, "epl-" + "x" * 166 + "-matches"),
    ],
)
def test_a_download_is_named_for_its_content(league, client, address, name):
    disposition = client.get(address)["Content-Disposition"]
    assert disposition == f'attachment; filename="brier-cup-{name}.csv"'


def test_the_command_has_the_line_and_each_entrants_probabilities(league):
    first, second, *_ = csv.DictReader(run("matches", "epl", "--csv").splitlines())
    assert list(second)[13:15] == ["replays", "line_source"]
    assert second["line_source"] == "Average closing odds (football-data.co.uk)"
    figures = "odds_draw", "line_home", "line_away", "p_home:Owl", "p_draw:Wren"
    assert [float(second[name]) for name in figures] == [4, 0.5, 0.25, 0.6, 0.3]
    assert first["p_home:Owl"] == ""


def test_codes_are_shown_as_names(league, client):
    fixture = Fixture.objects.earliest("kickoff")
    for address in ("/", "/matches/", league, f"/matches/epl/{fixture.external_id}/"):
        shown = words(client.get(address))
        for expected in ("Average closing odds", "English Premier League", "Full time"):
            assert expected in shown
        assert not re.search("AvgC|E0", shown)
    assert "No forecast was imported" in shown
    assert "Average closing odds" in words(client.get("/bankroll/"))


def test_an_imported_forecast_says_that_it_was_rescaled(league, client):
    fixture = Fixture.objects.get(home__name="Brill")
    shown = words(client.get(f"/matches/epl/{fixture.external_id}/"))
    assert re.findall(r"Rescaled from a sum of ([\d.]+)", shown) == ["0.99"]


def test_every_division_and_set_of_columns_has_a_name():
    archive = Competition(kind="archive", split_season=True)
    for code in fetching.MAIN_LEAGUES:
        assert " " in stage_name(Fixture(competition=archive, stage=code))
    assert stage_name(Fixture(competition=Competition(kind="archive"), stage="G1")) == "G1"
    for names in (quotes._CLOSING, quotes._OLD_EXTRA_CLOSING, quotes._EARLIER):
        for prefix, name in names.items():
            closing = names is not quotes._EARLIER
            shown = source_name(str(quotes.Quoter(prefix, name, closing)))
            assert shown.endswith(
                f"{'closing' if closing else 'earlier'} odds (football-data.co.uk)"
            )
    assert source_name("DraftKings") == "DraftKings"


def test_after_a_postponement_only_the_standing_forecast_counts(openrouter):
    model(), see(KICKOFF), predict()
    see(KICKOFF, "POSTPONED"), see(in_hours(20)), predict()
    states = [(each["counted"], each["revised"], each["late"]) for each in match()["forecasts"]]
    assert states == [(False, True, False), (True, False, False)]


def test_a_rescaled_forecast_says_so_whoever_made_it(openrouter, client):
    said = '{"home": 0.5, "draw": 0.3, "away": 0.21}'
    openrouter.usual = lambda body: completion(said, model=body["model"])
    model()
    fixture = see(KICKOFF, home="Home 1")
    Player("short").results(item(fixture, {"home": 0.33, "draw": 0.33, "away": 0.33}))
    Player("exact").results(item(fixture, {"home": 0.1 + 0.2, "draw": 0.3, "away": 0.4}))
    play(score=None)

    sums = re.findall(r"Rescaled from a sum of ([\d.]+)", words(client.get(MATCH)))
    assert sorted(sums) == ["0.99", "1.01", "1.01"]  # the model's in-play forecast too
    assert [each["rescaled_from"] for each in match()["forecasts"]] == [1.01, None, 0.99]
    table = sheet(client, f"{MATCH}?csv=forecasts")
    stated = {row["entrant"]: row["rescaled_from"] for row in table if row["rescaled_from"]}
    assert stated == {"acme/one": "1.01", "bot/short": "0.99"}


def test_a_match_without_forecasts_says_why(openrouter, client):
    def why(id):
        return words(client.get(f"/matches/{LEAGUE}/{id}/"))

    def finish(id):
        see(KICKOFF, id=id), see(KICKOFF, "FULL_TIME", (1, 0), id=id)

    finish("unseated"), see(in_hours(99), id="far")
    assert "None was on the roster while it was open" in why("unseated")
    assert re.search("models are asked from .* None is on the roster", why("far"))
    model(), finish("missed")
    assert "None was called" in why("missed")
    see(in_hours(-3), "FULL_TIME", (1, 0), id="old")
    assert "by the time the match was listed here, it was already closed" in why("old")
    see(KICKOFF, "POSTPONED", id="off")
    assert "when the match is on again" in why("off")
    see(KICKOFF, id="tbd", home="Group A Winner")
    assert "until both sides are known" in why("tbd")
    assert client.get(f"/matches/{LEAGUE}/tbd/").text.count("/teams/") == 1
    competitions.unfollow(LEAGUE)
    assert "this competition is not followed" in why("far")
    assert "No model answered before the lock" in words(client.get("/matches/"))


def test_the_markets_curve_follows_whichever_feed_led_at_the_time(db, settings):
    settings.DEMO_MODE = True  # only there can a line's time be supplied
    see(KICKOFF)
    fixture, start = Fixture.objects.get(), datetime(2025, 3, 1, tzinfo=UTC)
    feeds = {1: "espn", 5: "espn", 10: "txline", 11: "espn", 12: "txline", 30: "espn", 40: "txline"}
    for minute, feed in feeds.items():
        fixture.minute = minute
        odds = {"home": 2 + Decimal(minute) / 100, "draw": Decimal(3), "away": Decimal(4)}
        record_line(fixture, feed, feed, odds, in_play=True, at=start + timedelta(minutes=minute))
    assert [minute for minute, _ in InPlay(fixture).market_curve] == [1, 5, 10, 12, 30, 40]


def test_a_follower_finds_a_team_and_keeps_the_season(transactional_db, league, visit, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 1)
    page = visit("/matches/?season=2024", viewport=PHONE)
    page.get_by_role("link", name="Page 3").click()
    expect(page.locator(".card h3")).to_contain_text("Atlético Ayle 2 Brill 0")
    page.get_by_label("Team", exact=True).fill("atletico")
    page.get_by_label("Date (UTC)").fill("2024-08-24")
    page.get_by_role("button", name="Find").click()
    page.get_by_role("link", name="Cowes 2 Atlético Ayle 0").click()
    expect(page.locator("#score")).to_contain_text("Full time")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV of forecasts").click()
    assert "2024-08-24-cowes-v-atlético-ayle-forecasts" in download.value.suggested_filename

    page.get_by_role("link", name="Atlético Ayle", exact=True).click()
    expect(page.locator(".answer")).to_contain_text("Owl has read Atlético Ayle best")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.get_by_role("link", name="Matches", exact=True).click()
    expect(page.locator("#list h2")).to_contain_text("2024-25")
    page.get_by_role("link", name="Upcoming").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV of upcoming matches").click()
    assert len(download.value.path().read_text().splitlines()) == 2


def test_a_paused_refresh_says_so_and_then_resumes(openrouter, visit):
    roster.add("acme/one", lab="Acme", name="W" * 70)
    play(score=None)
    page = visit(MATCH, viewport=PHONE)
    page.get_by_text("Every in-play forecast").click()
    expect(page.locator("#in-play-rows td", has_text="%").last).to_be_in_viewport(ratio=1)

    page.locator("h1").select_text()
    expect(page.get_by_role("status")).to_contain_text("paused")
    see(KICKOFF, "FIRST_HALF", (2, 0), home="Home 1", minute=9)
    with page.expect_response(lambda response: "2–0" in response.text()):
        pass
    expect(page.locator("h1")).to_have_text("Home 1 1–0 Brill")
    page.evaluate("getSelection().empty()")
    expect(page.get_by_role("status")).to_be_hidden()
    expect(page.locator("h1")).to_have_text("Home 1 2–0 Brill")
