"""The US leagues' quirks, on constructed scoreboards."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.urls import reverse
from django.utils import timezone

from brier_cup.baselines import form
from brier_cup.demo.loopback import Response
from brier_cup.fixtures_app import competitions, sports, sync
from brier_cup.fixtures_app.espn import client
from brier_cup.fixtures_app.models import Competition, Fixture, Question
from brier_cup.forecasts import prompts
from brier_cup.forecasts.setups import subjects
from brier_cup.markets.espn_lines import read_line
from brier_cup.maths.elo import Elo
from brier_cup.maths.played import Played
from brier_cup.settlement import results
from tests.support.exports import exported, setting
from tests.support.helpers import in_hours, rows, run, words
from tests.support.leagues import MONEYLINE, game, see

pytestmark = pytest.mark.django_db


def follow(espn, league, *events):
    espn.leagues.add(league)
    espn.events = list(events)
    run("follow", league)
    return competitions.find(league)


@pytest.mark.parametrize("slug", ["cricket", "mens-college-basketball", "basketball/nba"])
@pytest.mark.parametrize("broken", [None, Response({}, 404)])
def test_an_unsupported_league_is_refused_with_those_that_are(espn, slug, broken):
    espn.broken = broken
    with pytest.raises(CommandError, match=r"Supported: nba, wnba, nfl, nhl, mlb, .*eng\.1"):
        run("follow", slug)
    assert not Competition.objects.exists()


def test_a_supported_league_stays_followed_while_espn_refuses_it(espn):
    with pytest.raises(CommandError, match="ESPN failed"):
        run("follow", "NHL")
    assert [(each.slug, each.family) for each in sync.followed()] == [("nhl", "hockey")]


def test_the_address_is_a_setting_or_the_parent_of_footballs(settings):
    settings.ESPN_BASE_URL = "http://127.0.0.1:0/sports/soccer"
    assert sports.of_league("nfl").address == "http://127.0.0.1:0/sports/football"
    settings.ESPN_SPORTS_URL = "http://127.0.0.1:0/other"
    assert sports.of_league("wnba").address == "http://127.0.0.1:0/other/basketball"


def test_exhibitions_are_not_stored_and_placeholders_are_not_asked(espn):
    all_star = game(-9, "FINAL", (211, 186), id="2", type={"abbreviation": "ALLSTAR"})
    unknown = [{"team": {"id": id, "displayName": "TBD"}} for id in ("-1", "-2")]
    guest = game(5, id="4", away="Winner United", notes="broken")  # which is not active
    league = follow(espn, "nba", game(5, season=1), all_star, game(5, id="3", sides=unknown), guest)
    assert sorted(league.fixtures.values_list("external_id", flat=True)) == ["3", "4"]
    assert [each.fixture.external_id for each in Question.still_open()] == ["4"]
    assert league.season_name(league.fixtures.first().season) == "2025-26"


def test_the_line_outlives_the_start_and_old_shapes_are_read():
    line = see("nba", 5).question.lines.get()
    assert see("nba", 5, "IN_PROGRESS", (4, 2)).question.lines.get() == line
    old = {"homeTeamOdds": {"moneyLine": -200}, "awayTeamOdds": {"moneyLine": 150}}
    assert read_line([{}, old], in_play=False, market="winner")[1] == {"home": 1.5, "away": 2.5}
    off = {"moneyline": MONEYLINE | {"home": {"close": {"odds": "OFF"}}}}
    assert read_line([old | off], in_play=False, market="winner") is None


@pytest.mark.parametrize(
    ("league", "status", "detail", "expected"),
    [
        ("mlb", "SCHEDULED", "6/5 - 1:10 PM EDT", ("scheduled", False)),
        ("mlb", "POSTPONED", "Postponed", ("postponed", False)),
        ("mlb", "RAIN_DELAY", "Rain Delay, Top 1st", ("delayed", False)),
        ("mlb", "RAIN_DELAY", "Rain Delay, Bot 1st", ("in_play", True)),
        ("nfl", "DELAYED", "Delayed", ("delayed", False)),
    ],
)
def test_a_first_period_is_no_evidence_of_play(league, status, detail, expected):
    fixture = see(league, -1, status, detail=detail)
    assert (fixture.status, fixture.started) == expected


def test_a_resumed_game_is_read_from_its_later_listing(espn):
    league = follow(espn, "mlb")
    listings = [game(-24 * 40, "SUSPENDED", (1, 2), period=4), game(-1, "FINAL", (6, 5), period=9)]
    espn.events = listings
    sync.sweep(league, [f"{in_hours(-24 * 40 - 5):%Y%m}", f"{in_hours(-24 * 40):%Y%m}"])
    assert Fixture.objects.get().outcome_90 == "home"


def test_months_are_read_hourly_and_days_in_between(espn, monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)

    def lengths(slug):
        espn.requests.clear()
        assert not sync.refresh(competitions.find(slug)).problems
        return {len(each.query["dates"]) for each in espn.requests}

    follow(espn, "mlb")
    follow(espn, "test.1")
    assert (lengths("mlb"), lengths("test.1")) == ({8}, {6})
    now += timedelta(hours=1)
    assert (lengths("mlb"), lengths("mlb")) == ({6}, {8})


def test_a_full_reply_is_distrusted(espn, monkeypatch):
    monkeypatch.setattr(client, "LIMIT", 2)
    league = follow(espn, "mlb", *(game(24 * day, id=str(day)) for day in range(1, 6)))
    assert league.fixtures.count() == 5
    espn.events.append(game(24, id="twin"))
    assert "so some may be missing" in sync.sweep(league).problems[0]


def test_a_tie_is_told_from_a_void_game(client, tmp_path):
    fixture = see("nfl", -9, "FINAL", (40, 40), period=5)
    run("settle")
    assert not results.unsettled()
    (row,) = rows("matches", "nfl")
    assert (row["winner"], row["void"], row["result_90"]) == ("tie", True, None)
    assert "After overtime. A tie is void" in words(client.get("/matches/nfl/1/"))
    export = exported("nfl", tmp_path)
    assert export.verdict() == "VERIFIED"
    hidden = export.edited("result", setting(0, home_score=41, home_score_90=41)).resealed()
    assert "only a match that is not void has a score" in hidden.verdict()

    results.void(fixture, reason="Struck out.")
    assert rows("matches", "nfl")[0]["winner"] is None
    run("correct_result", "nfl", "1", "--score", "203-40", "--reason", "Checked.")
    assert rows("matches", "nfl")[0]["winner"] == "home"


@pytest.mark.parametrize(
    ("league", "period", "detail", "start", "ending"),
    [
        ("wnba", 5, "Final/OT", "tip-off", "After overtime."),
        ("nhl", 5, "Final/SO", "face-off", "After a shoot-out"),
        ("nhl", 5, "Final/2OT", "face-off", "After overtime."),
        ("mlb", 10, "Final/10", "first pitch", "After extra innings."),
    ],
)
def test_each_sport_has_its_words(client, settings, league, period, detail, start, ending):
    settings.TXODDS_API_TOKEN = "set"
    fixture = see(league, -9, "FINAL", (3, 2), period=period, detail=detail)
    run("settle")
    assert fixture.question.locks.get().reason == start
    page = client.get(f"/matches/{league}/1/")
    assert ending in words(page)
    assert f"{start.capitalize()} " in words(page)
    said = (page.text + prompts.before_kickoff(fixture)).lower()
    assert not [word for word in ("kickoff", "90 minutes", "txline", "the lock is") if word in said]


def test_form_goes_by_games_won_and_lost():
    see("nfl", -24 * 21, "FINAL", (30, 10), period=4)
    see("nfl", -24 * 14, "FINAL", (20, 20), period=5, id="2", home="Crail", away="Ayle")
    see("nfl", -24 * 7, "FINAL", (7, 3), period=4, id="3", away="Crail", neutralSite=True)
    run("settle")
    fixture = see("nfl", 5, id="4")
    text = form._writer()(subjects.match(fixture, fixture.question, timezone.now()), False)
    assert text.split("\n")[1:10] == [
        "Standings (won-lost-tied, point differential):",
        "1. Ayle 2-0-1, +24",
        "2. Crail 0-1-1, -4",
        "3. Brill 0-1-0, -20",
        "",
        "Form of Ayle:",
        "Latest first: won 7-3 at a neutral site against Crail; tied 20-20 at Crail; "
        "won 30-10 at home to Brill",
        "At home this season: won 1, lost 0, points 30-10",
        "Away this season: won 0, lost 0, tied 1, points 20-20",
    ]


def test_elo_knows_neutral_sites_and_forgets_a_third_between_seasons():
    elo, now = Elo.tuned(sports.of_league("nba").elo), timezone.now()
    assert elo.winner(1, 2, now)["home"] == pytest.approx(1 / (1 + 10 ** (-50 / 400)))
    assert elo.winner(1, 2, now, neutral=True) == {"home": 0.5, "away": 0.5}
    elo.learn([Played(now, 1, 2, "home", neutral=True)])
    assert (elo.rating(1, now), elo.home_advantage) == (1520, 50)
    assert elo.rating(1, now + timedelta(days=150)) == pytest.approx(1500 + 20 * 2 / 3)


def test_lists_teams_and_the_admin_speak_of_games(admin_client):
    fixture = see("nba", -9, "FINAL", (101, 99), period=4)
    run("settle")
    assert "<h1>Games</h1>" in admin_client.get("/matches/?competition=nba").text
    team = admin_client.get(reverse("team", args=[fixture.home_id]))
    assert "No forecast of its games" in words(team)
    listed = admin_client.get(reverse("admin:fixtures_app_fixture_changelist"))
    assert "101-99, home won" in words(listed)
