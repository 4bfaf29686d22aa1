"""Archives of two-way games, through the command."""

import gzip
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.core.management import CommandError

from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import Line
from brier_cup.settlement.models import Result
from tests.support.archives import file_options, line, result
from tests.support.exports import exported
from tests.support.fakes import FakeEndpoint, completion
from tests.support.helpers import SHARED, by_entrant, needs_shared, run
from tests.support.replay_scene import prompt_in, setup_file

pytestmark = pytest.mark.django_db

PLAIN = "date,home,away,home_score,away_score,odds_home,odds_away"
GAME = "2025-03-14,Ayle,Brill"
NFLVERSE = """\
game_id,season,game_type,gameday,gametime,away_team,away_score,home_team,home_score,location,result,away_moneyline,home_moneyline
a,2024,REG,2024-09-01,,BRI,10,AYL,13,Home,3,,
b,2024,REG,2024-09-08,20:20,AYL,17,BRI,24,Home,7,150,-200
c,2024,REG,2024-12-08,13:00,BRI,20,AYL,20,Home,0,-100,-120
d,2024,SB,2025-02-09,18:30,BRI,9,AYL,3,Neutral,-6,-100,-100
e,2025,REG,2025-09-07,13:00,BRI,,AYL,,Home,,120,-140
"""
FORECASTS = "date,home,away,entrant,p_home,p_away,created_at"


@pytest.fixture
def load(tmp_path):
    def load(*options, sport="nba", **files):
        for kind, lines in files.items():
            (path := tmp_path / f"{kind}.csv").write_text("\n".join(lines) + "\n")
            options += (f"--{kind}", path)
        return run("import_archive", "games", *options, *(["--sport", sport] if sport else []))

    return load


def priced(*pairs):
    days = enumerate(pairs, 10)
    return [PLAIN, *(f"2025-03-{day},Ayle,Brill,101,99,{pair}" for day, pair in days)]


def odds():
    lines = Line.objects.order_by("id")
    return [(float(each.odds["home"]), float(each.odds["away"])) for each in lines]


def told():
    return [str(each) for each in Result.objects.order_by("id")]


def test_nflverses_table_is_read_as_published(tmp_path):
    (path := tmp_path / "games.csv.gz").write_bytes(gzip.compress(NFLVERSE.encode()))
    printed = run("import_archive", "games", "--sport", "NFL", "--results", path)
    assert "1 tie: void" in printed
    games = list(Fixture.objects.order_by("kickoff"))
    assert [(f"{each.kickoff:%m-%d %H:%M}", each.time_known) for each in games[:3]] == [
        ("09-01 04:00", False),
        ("09-09 00:20", True),
        ("12-08 18:00", True),
    ]
    assert [(each.stage, each.season) for each in games if each.neutral] == [("Super Bowl", 2024)]
    assert (games[2].outcome_90, games[2].home_score) == ("draw", 20)
    assert told() == ["home won", "home won", "tied, so void", "away won"]
    assert (odds()[0], odds()[2]) == ((1.5, 2.5), (2, 2))

    table = by_entrant("standings", "games", "--by", "model")
    assert set(table) == {"market", "baseline/coin-flip", "baseline/elo"}
    assert table["market"]["brier"] == pytest.approx((2 * 0.375**2 + 0.5) / 2)
    assert (table["baseline/coin-flip"]["n"], table["baseline/coin-flip"]["brier"]) == (3, 0.5)
    assert {each.source for each in Line.objects.all()} == {"Lee Sharpe and nflverse (CC BY 4.0)"}
    assert exported("games", tmp_path / "export").verdict() == "VERIFIED"

    again = run("import_archive", "games", "--results", path)
    assert "Odds: 0 added, 4 already there." in again
    assert "Baselines: 0 forecasts added." in again


@pytest.mark.parametrize("address", ["/?csv=standings", "/feed.atom", "/embed/"])
def test_nflverse_is_credited_wherever_its_data_goes(load, client, address):
    load(sport="nfl", results=[NFLVERSE])
    assert "Lee Sharpe and nflverse (CC BY 4.0)" in client.get(address).text


def test_other_nfl_games_are_not_credited_to_nflverse(load):
    load(sport="nfl", results=priced("2,2"))
    assert "nflverse" not in run("standings", "games")


def test_a_later_nflverse_table_moves_a_game_and_revises_its_line(load):
    load(sport="nfl", results=[NFLVERSE])
    later = NFLVERSE.replace("13:00,BRI,,AYL,,Home,,120,-140", "20:20,BRI,0,AYL,7,Home,7,300,-400")
    assert "Matches: 0 added" in load(sport="nfl", results=[later])
    assert by_entrant("standings", "games")["market"]["brier"] == pytest.approx(
        (2 * 0.375**2 + 0.5 + 2 * (0.25 / 1.05) ** 2) / 3
    )


@pytest.mark.parametrize("day", ["2025-09-04", "2025-09-09"])
def test_a_game_that_moves_by_days_leaves_the_first_postponed(load, day):
    load(sport="nfl", results=[NFLVERSE])
    later = NFLVERSE.replace("2025-09-07,13:00,BRI,,AYL,,", f"{day},13:00,BRI,0,AYL,7,")
    printed = load(sport="nfl", results=[later])
    assert f"has moved to {day}" in printed
    assert "without a result" not in printed
    statuses = Fixture.objects.filter(season=2025).order_by("pk").values_list("status", flat=True)
    assert list(statuses) == ["postponed", "finished"]
    assert "has moved" not in load(sport="nfl", results=[later])


def test_a_credit_that_no_line_carries_is_reported(load):
    assert "--credit was not stored" in load("--credit=Echo", results=priced(","))
    assert "--credit" not in load("--credit=Echo", results=priced("2,2"))


@pytest.mark.parametrize(
    ("pair", "options", "expected"),
    [
        ("1.5,2.5", [], (1.5, 2.5)),
        ('"1,5","2,5"', [], (1.5, 2.5)),
        ("1.005,101", [], (1.005, 101)),
        ("-200,+150", [], (1.5, 2.5)),
        ("−200.0,150.0", [], (1.5, 2.5)),
        ("(200),150", [], (1.5, 2.5)),
        ("EVEN,-125", [], (2, 1.8)),
        ('"-2,000","1,200"', [], (1.05, 13)),
        ("100,100", ["--odds-format", "american"], (2, 2)),
    ],
)
def test_odds_are_decimal_or_american(load, pair, options, expected):
    load(*options, results=priced(pair))
    assert odds() == [expected]


@pytest.mark.parametrize(
    ("lines", "options", "cause"),
    [
        (priced("100,105"), [], "does not show whether .* '100' in row 2.*--odds-format"),
        (priced("-200,150", "1.5,2.5"), [], "American odds, '-200' in row 2, .* '1.5' in row 3"),
        (priced("1.5,2.5"), ["--odds-format=american"], "row 2: odds_home is '1.5', which is not"),
        (priced("-200,150"), ["--odds-format=decimal"], "row 2: .* decimal odds are above 1"),
        (priced("-200,"), [], "row 2: odds_away is empty"),
        (priced("-200,-900"), [], "row 2: the odds imply a total of 157%"),
        ([PLAIN, f"{GAME},1,0,2,2", f"{GAME},1,0,1.5,2.5"], [], "row 3: .* other odds in row 2"),
        ([PLAIN, f"{GAME},1,0,,", f"{GAME},2,0,,"], [], "row 3: .* give each game its time"),
        ([f"{PLAIN},odds_draw", f"{GAME},1,0,2,4,4"], [], "odds_draw is for soccer's three-way"),
        (["date,home,away,home_goals_90", f"{GAME},1"], [], "home_goals_90 is for soccer's"),
        (["date,home,away", GAME], [], "lacks home_score and away_score, or else winner"),
        (["date,home,away,winner,home_odds", f"{GAME},home,2"], [], "but not away_odds"),
        (["date,home,away,winner", f"{GAME},Cray"], [], "row 2: winner is 'Cray', which is not"),
        ([f"{PLAIN},winner", f"{GAME},3,3,,,Ayle"], [], "does not fit the score, 3-3"),
        ([f"{PLAIN},season", f"{GAME},3,2,,,spring"], [], "row 2: season is 'spring'"),
        ([f"{PLAIN},neutral", f"{GAME},3,2,,,maybe"], [], "row 2: neutral is 'maybe'"),
        ([NFLVERSE], [], "nflverse's table of NFL games, not basketball"),
        (priced("2,2"), ["--time-zone=Eastern"], "'Eastern' is not a time zone"),
        (priced("2,2"), ["--credit", "x" * 201], "--credit holds at most 200"),
    ],
)
def test_a_bad_table_is_refused_whole(load, lines, options, cause):
    with pytest.raises(CommandError, match=cause):
        load(*options, results=lines)
    assert not Competition.objects.filter(slug="games").exists()


def test_a_bad_row_can_be_left_out_and_is_reported_once(load):
    printed = load(
        "--skip-bad-rows", results=[*priced("2,2", "2,2"), "2025-03-20,Ayle,Brill,x,1,2,2"]
    )
    assert printed.count("Left out row 4") == 1
    assert (len(told()), len(odds())) == (2, 2)


def test_a_winner_needs_no_score_and_takes_none_back(load, tmp_path):
    winners = enumerate(["brill", "Home", "tie", ""], 10)
    table = ["date,home,away,winner", *(f"2025-03-{day},Ayle,Brill,{who}" for day, who in winners)]
    load(results=table)
    assert told() == ["away won", "home won", "void"]
    assert "is 99-201, not away won" in load(results=[PLAIN, "2025-03-10,Ayle,Brill,99,201,,"])
    assert "Results: 0 added, 3 already there." in load(results=table)
    assert exported("games", tmp_path / "export").verdict() == "VERIFIED"


def test_odds_and_forecasts_join_the_right_game_of_a_series(load):
    def night(day, clock):
        return ["date,time,home,away,home_runs,away_runs", f"2025-06-{day},{clock},Ayle,Brill,4,2"]

    local = "--time-zone=America/New_York", "--no-baselines"
    for day, clock in ((10, "8:10 pm"), (11, "20:10"), (12, "13:05")):
        assert "Matches: 1 added" in load(*local, sport="mlb", results=night(day, clock))
    load(
        *local,
        "--assume-in-time",
        "--credit=The Ayle Echo",
        sport=None,
        odds=["date,home,away,home_ml,away_ml", "2025-06-11,Ayle,Brill,-200,150"],
        forecasts=[FORECASTS, "2025-06-11,Ayle,Brill,Owl,70%,30%,2025-06-11"],
    )
    quote, said = Line.objects.get(), Forecast.objects.get()
    assert quote.supplied_at == said.supplied_at == datetime(2025, 6, 12, 0, 9, tzinfo=UTC)
    assert quote.source == "The Ayle Echo"
    assert by_entrant("standings", "games", "--by", "model")["Owl"]["brier"] == pytest.approx(0.18)


def test_timed_odds_keep_their_times(load):
    header, game = (
        "kickoff,home,away,odds_home,odds_away,observed_at",
        "2025-03-14T19:00Z,Ayle,Brill",
    )
    load(odds=[header, f"{game},-200,150,2025-03-14T18:00Z", f"{game},-900,600,2025-03-14T20:00Z"])
    load(results=[PLAIN, f"{GAME},1,0,,"])
    assert by_entrant("standings", "games")["market"]["brier"] == pytest.approx(2 * 0.375**2)


def test_a_two_way_archive_keeps_its_sport(load, tmp_path):
    load(results=priced("2,2"))
    for other in ("soccer \\(three-way", "hockey \\(two-way"):
        with pytest.raises(CommandError, match=rf"of basketball \(two-way\), .* take {other}"):
            load(sport=other.split()[0], results=priced("2,2"))
    with pytest.raises(CommandError, match=r"p_draw is '0\.2', which must be empty"):
        load(forecasts=[f"{FORECASTS},p_draw", "2025-03-10,Ayle,Brill,Owl,0.5,0.3,2025-03-01,0.2"])
    (path := tmp_path / "E0.csv").write_text("Date,HomeTeam,AwayTeam,FTHG,FTAG\n14/03/2025,A,B,1,0")
    with pytest.raises(CommandError, match="cannot take soccer"):
        run("import_football_data", "games", path)


def test_a_soccer_archive_refuses_two_way_files(load, tmp_path):
    american = file_options(tmp_path, results=[result()], odds=[line("150,220,200")])
    assert "Baselines" not in load(*american, "--odds-format=american", sport=None)
    assert Decimal(Line.objects.get().odds["draw"]) == Decimal("3.2")
    forecasts = [FORECASTS.replace("date", "kickoff"), f"{GAME},Owl,0.7,0.3,2025-03-01"]
    for files in ({"results": [NFLVERSE]}, {"odds": priced("2,2")}, {"forecasts": forecasts}):
        with pytest.raises(CommandError, match=r"Soccer is three-way.*--sport"):
            load(sport=None, **files)


def test_it_can_be_replayed_with_form(committed_db, load, tmp_path):
    load(sport="nfl", results=[NFLVERSE])
    with FakeEndpoint() as server:
        server.usual = lambda body: completion({"home": 0.7, "away": 0.3}, model=body["model"])
        prompts, answer = [], server.usual
        server.usual = lambda body: prompts.append(prompt_in(body)) or answer(body)
        text = 'knows_until = 2024-12-31\nbriefing = ["form"]'
        run("replay", "games", setup_file(tmp_path, "mine", text, server), "--until=2025-03-01")
    (prompt,) = prompts
    assert "24-17" in prompt
    assert "9-3" not in prompt
    assert by_entrant("standings", "games")["mine"]["brier"] == pytest.approx(0.98)
    assert exported("games", tmp_path / "export").verdict() == "VERIFIED"


@needs_shared
@pytest.mark.slow
def test_three_real_seasons_give_the_markets_brier():
    table = SHARED / "nfl/games.csv.gz"
    printed = run("import_archive", "nfl", "--sport=nfl", "--results", table, "--no-baselines")
    assert "Matches: 7,263 added" in printed
    assert "15 ties" in printed
    for year, n, brier in ((2022, 282, 0.418574), (2023, 285, 0.437277), (2024, 285, 0.401950)):
        market = by_entrant("standings", "nfl", "--season", year)["market"]
        assert (market["n"], market["brier"]) == (n, pytest.approx(brier, abs=5e-7))
