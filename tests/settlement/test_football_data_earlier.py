"""The earlier price that is stored beside football-data.co.uk's closing line."""

import pytest

from brier_cup.markets.models import Line
from tests.support.football_data import EXTRA, EXTRA_ROW, SEASON, matches, stored
from tests.support.helpers import by_entrant, run
from tests.support.replay_scene import CUTOFF, asked, setup_file

# What an archive holds if it was imported before earlier prices were kept.
CLOSING_ONLY = SEASON.replace("AvgH,AvgD,AvgA", "x,y,z")
# The home side goes from 2.2 to a fair 0.5.
VALUE = 2.2 * 0.5 - 1


@pytest.fixture
def load(db, tmp_path):
    def load(text, *options):
        (path := tmp_path / "season.csv").write_text(text)
        return run("import_football_data", "fd", path, *options)

    return load


@pytest.fixture
def add_forecast(tmp_path):
    def add_forecast(created_at, *options, kickoff="2024-08-17"):
        header = "kickoff,home,away,entrant,p_home,p_draw,p_away,created_at"
        row = f"{kickoff},Avalon,Lyonésse,Mine,0.6,0.2,0.2,{created_at}"
        (path := tmp_path / "mine.csv").write_text(f"{header}\n{row}")
        return run("import_archive", "fd", "--forecasts", path, *options)

    return add_forecast


def early(entrant="Mine"):
    return by_entrant("standings", "fd")[entrant]["closing_value"]


def earlier():
    return Line.objects.filter(source__contains="earlier price")


@pytest.mark.parametrize("prefix", ["Avg", "PS", "B365"])
def test_it_comes_from_the_source_of_the_closing_line(load, prefix):
    odds = {"Avg": "2.1,4,4", "PS": "2.2,4,4", "B365": "2.3,4,4", f"{prefix}C": "2,4,4"}
    header = ",".join(each + letter for each in odds for letter in "HDA")

    said = load(f"Date,HomeTeam,AwayTeam,{header}\n17/08/2024,A,B,{','.join(odds.values())}")

    line = earlier().get()
    assert f" {prefix}H/" in line.source
    assert line.odds["home"] == odds[prefix][:3]
    assert f"For the early read, on 1 of them: {line.source}" in said
    assert "no true time, so the early read flatters" in said


def test_a_repeated_import_adds_it_and_changes_nothing_else(load, add_forecast, client):
    def shown():
        table = by_entrant("standings", "fd")
        blank = {"closing_value": None, "official_closing_value": None}
        return matches(), [each | blank for each in table.values()]

    load(CLOSING_ONLY)
    add_forecast("2024-08-15")
    before = shown()
    assert early()["n"] == 0

    said = load(SEASON)

    assert "Odds: 0 added, 2 already there" in said
    assert "Earlier prices: 2 added, 0 already there" in said
    assert shown() == before
    assert (early()["n"], early()["mean"]) == (1, pytest.approx(VALUE))
    assert early("baseline/coin-flip")["n"] == 0
    assert "no true time" in run("standings", "fd")
    assert "no true time" in client.get("/api/leaderboard", {"competition": "fd"}).text
    counts = stored()
    assert "Earlier prices: 0 added, 2 already there" in load(SEASON)
    assert stored() == counts


def test_a_revised_one_takes_over_and_a_list_of_fixtures_does_not(load, add_forecast):
    load(SEASON.replace("2.2,3.4", "2.3,3.4"))
    add_forecast("2024-08-15")

    load(SEASON)
    load("Date,Time,HomeTeam,AwayTeam,PSH,PSD,PSA\n17/08/2024,15:00,Avalon,Lyonésse,2.4,3,3")

    assert early()["mean"] == pytest.approx(VALUE)


def test_it_never_stands_in_for_a_missing_closing_line(load):
    load(SEASON.replace("2,4,4", ",,"))

    assert [bool(each["line"]) for each in matches()] == [False, True]
    assert earlier().count() == 1


@pytest.mark.parametrize("price", ["", "0", "22", "02. Mai"])
def test_a_bad_one_costs_only_itself(load, price):
    said = load(SEASON.replace("2.2,3.4", f"{price},3.4"))

    assert "For the early read, on 1 of them" in said
    assert "Left out" not in said
    assert all(each["line"] for each in matches())


def test_the_old_extra_layout_has_none(load):
    said = load(f"{EXTRA},PH,PD,PA,AvgH,AvgD,AvgA\n{EXTRA_ROW},2,4,4,2,4,4")

    assert Line.objects.count() == 1
    assert "Earlier prices" not in said


@pytest.mark.parametrize("kickoff", ["2024-08-17", "2024-08-17T10:00Z"])
def test_an_assumed_time_never_gets_it(load, add_forecast, kickoff):
    load(SEASON)

    add_forecast("", "--assume-in-time", kickoff=kickoff)

    assert by_entrant("standings", "fd")["Mine"]["n"] == 1
    assert early()["n"] == 0


def test_a_time_that_was_assumed_from_an_earlier_kickoff_is_not_stored_again(load, add_forecast):
    load(SEASON)
    add_forecast("2024-08-17T09:59Z")

    assert "0 added, 1 already" in add_forecast("", "--assume-in-time", kickoff="2024-08-17T10:00Z")


def test_a_replay_is_judged_at_it_and_never_shown_it(endpoint, tmp_path):
    (path := tmp_path / "season.csv").write_text(SEASON)
    run("import_football_data", "fd", path, "--no-baselines")
    cutoff = CUTOFF.replace("2024", "2023")

    run("replay", "fd", setup_file(tmp_path, "shown", f'{cutoff}briefing = ["price"]', endpoint))
    assert asked(endpoint) == []
    run("replay", "fd", setup_file(tmp_path, "blind", cutoff, endpoint))

    assert early("blind")["n"] == 2
