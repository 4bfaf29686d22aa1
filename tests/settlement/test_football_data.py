"""Importing football-data.co.uk's layouts, on small invented files."""

import re
from itertools import count

import pytest
from django.core.management import CommandError

from brier_cup.baselines.backtest import WALKERS
from brier_cup.baselines.entrants import NAMES
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import Line
from brier_cup.settlement.archive.spreadsheet import MOST_BYTES
from tests.support.football_data import EXTRA, EXTRA_ROW, SEASON, matches, one_match, stored
from tests.support.helpers import by_entrant, rows, run, words

FIXTURES = """\
Div,Date,Time,HomeTeam,AwayTeam,AvgH,AvgD,AvgA,AvgCH,AvgCD,AvgCA
X1,17/08/2024,15:00,Avalon,Lyonésse,2.3,3.3,3.4,,,
"""
UNTIMED = """\
Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,FTR,PSCH,PSCD,PSCA
X1,19/08/17,Avalon,Camelot,1,0,H,2,4,4
X1,18/08/18,Avalon,Camelot,0,1,A,2,4,4
"""


@pytest.fixture
def save(tmp_path):
    numbers = count(1)

    def save(text):
        path = tmp_path / f"{next(numbers)}.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.fixture
def load(db, save):
    def load(*files, slug="fd", options=("--no-baselines",)):
        return run("import_football_data", slug, *map(save, files), *options)

    return load


def column(name):
    return [each[name] for each in matches()]


def test_a_season_becomes_results_and_closing_lines(load):
    load(SEASON)

    first, second = matches()
    assert (first["kickoff"], first["result_90"]) == ("2024-08-17T14:00:00Z", "home")
    assert (second["kickoff"], second["result_90"]) == ("2025-02-01T19:45:00Z", "draw")
    assert first["line"]["source"] == (
        "Market average, closing (football-data.co.uk AvgCH/AvgCD/AvgCA)"
    )
    assert first["line"]["made_at"] == "2024-08-17T13:59:00Z"
    assert first["line"]["probabilities"] == {"home": 0.5, "draw": 0.25, "away": 0.25}
    assert by_entrant("standings", "fd")["market"]["n"] == 2


@pytest.mark.parametrize(
    ("date", "time", "kickoff"),
    [
        ("30/03/2025", "00:30", "2025-03-30T00:30"),
        ("30/03/2025", "01:30", "2025-03-30T01:30"),  # skipped by the clocks
        ("30/03/2025", "14:00", "2025-03-30T13:00"),
        ("26/10/2025", "01:30", "2025-10-26T00:30"),  # shown twice
        ("26/10/2025", "14:00", "2025-10-26T14:00"),
        ("20/07/2025", " 0:30", "2025-07-19T23:30"),
        ("14/08/93", "", "1993-08-14T11:00"),
        ("26/12/93", "", "1993-12-26T12:00"),
        ("2025-07-20 00:00:00", "", "2025-07-20T11:00"),
        ("2025-07-20 19:45", "", "2025-07-20T18:45"),
        ("45858", "0.625", "2025-07-20T14:00"),
        ("45858", "", "2025-07-20T11:00"),
    ],
)
def test_times_are_uk_local(load, date, time, kickoff):
    load(one_match(date, time))

    assert column("kickoff") == [f"{kickoff}:00Z"]
    assert Fixture.objects.get().time_known == bool(time or "19:45" in date)


def priced(**prices):
    """Two matches, with each source's prices on the first so many."""
    header = ",".join(prefix + letter for prefix in prices for letter in "HDA")
    lines = [
        f"{20 + n}/08/2024,Avalon,Team {n},1,0,"
        + ",".join("2,4,4" if n < rows else ",," for rows in prices.values())
        for n in range(2)
    ]
    return "\n".join([f"Date,HomeTeam,AwayTeam,FTHG,FTAG,{header}", *lines])


@pytest.mark.parametrize(
    ("text", "source"),
    [
        (priced(B365C=2, PSC=2, AvgC=2), "closing .* AvgCH"),
        (priced(B365C=2, PSC=2, AvgC=1), "closing .* PSCH"),
        (priced(B365C=2, PSC=1, AvgC=1), "closing .* B365CH"),
        (priced(Avg=2, PSC=1), "closing .* PSCH"),
        (priced(AvgC=0, B365=2, Avg=2), "earlier price .* AvgH"),
        (priced(B365=1, WH=2), "earlier price .* WHH"),
        (f"{EXTRA},PH,PD,PA,AvgH,AvgD,AvgA\n{EXTRA_ROW},2,4,4,2,4,4", "closing .* AvgH"),
        (f"{EXTRA},PH,PD,PA,AvgH,AvgD,AvgA\n{EXTRA_ROW},2,4,4,0,0,0", "closing .* PH"),
        (f"{EXTRA},PSCH,PSCD,PSCA,AvgH,AvgD,AvgA\n{EXTRA_ROW},,,,2,4,4", "earlier price .* AvgH"),
        ("League,Date,Home,Away,PH,PD,PA\nFirst,20/07/2019,A,B,2,4,4", "earlier price .* PH"),
    ],
)
def test_the_line_is_chosen_for_the_whole_file(load, text, source):
    load(text)

    (chosen,) = set(Line.objects.values_list("source", flat=True))
    assert re.search(source, chosen)


def test_impossible_prices_cost_only_their_own_line(load):
    printed = load(SEASON.replace("2,4,4", "20,4,4"))

    assert "Left out the line in row 2: the odds imply a total of 55%" in printed
    assert [bool(each) for each in column("line")] == [False, True]
    assert column("result_90") == ["home", "draw"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (one_match("25/05/2025"), "2024-25"),
        (one_match("26/07/2024"), "2024-25"),
        (one_match("26/07/2020"), "2019-20"),
        (one_match("2020-08-01", division="SC0"), "2020-21"),
        (f"{EXTRA}\n{EXTRA_ROW.replace(',2019,', ',2018,')}", "2018"),
        (f"{EXTRA}\n{EXTRA_ROW.replace(',2019,', ',2018/2019,')}", "2018-19"),
    ],
)
def test_seasons(load, text, name):
    load(text)

    assert Competition.objects.get(slug="fd").season_name(Fixture.objects.get().season) == name


def test_the_board_can_show_one_season(load, client):
    load(UNTIMED)

    page = client.get("/api/state", {"competition": "fd", "season": 2018}).json()

    assert [each["result_90"] for each in page["matches"]] == ["away"]


HEADER, FIRST, SECOND = SEASON.splitlines()
SAVED = {
    "byte-order mark": SEASON.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows": SEASON.encode("cp1252"),
    "continental": SEASON.replace(",", ";").replace(".", ",").replace("/", "."),
    "iso dates": re.sub(r"(\d\d)/(\d\d)/(\d{4})", r"\3-\2-\1", SEASON),
    "short years": SEASON.replace("/20", "/"),
    "twelve-hour clock": SEASON.replace("15:00", "3:00:00 PM"),
    "padded": f"{HEADER},,\n{FIRST},,,,,\n{SECOND}\n,,,\n,,,,,,,,,,,,,,,,,,,,\n",
    "joined": f"\ufeff{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}\n{FIRST}",
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_saved_another_way_is_the_same_archive(load, how):
    load(SEASON, slug="clean")
    load(SAVED[how])

    assert matches() == matches("clean")


REFUSED = {
    "row 1: the dates have the month first": SEASON.replace("17/08", "08/17"),
    "row 2: .*could have the day or the month first": SEASON.replace("17/08", "07/08"),
    "row 3: the day comes first in .* row 2": SEASON.replace("01/02", "02/15"),
    "row 2: AvgCH is '02. Mai'.*too many": re.sub(r",2(\.5,3\.2|,4),", ",02. Mai,4,", SEASON),
    "row 2: FTR is 'A'.*At least 2 rows": SEASON.replace(",H,", ",A,").replace(",D,", ",A,"),
    "row 3: the file ends after 5 ": SEASON[: SEASON.rindex("lon")],
    "row 4: it is a header, with other columns": SEASON + UNTIMED,
    "row 2: Season is 'last'": f"{EXTRA}\n{EXTRA_ROW.replace(',2019,', ',last,')}",
    "lacks AwayTeam or Away": SEASON.replace("AwayTeam", "Visitors"),
    "has a header and no matches": HEADER,
    "is a workbook": b"PK\x03\x04",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_one_bad_file_stores_nothing(load, cause):
    before = stored()

    with pytest.raises(CommandError, match=rf"2\.csv.*{cause}"):
        load(UNTIMED, REFUSED[cause])

    assert stored() == before


def test_a_file_past_the_limit_is_refused(db, save):
    path = save(SEASON)
    with path.open("ab") as file:
        file.truncate(MOST_BYTES + 1)

    with pytest.raises(CommandError, match="more than 64 MiB"):
        run("import_football_data", "fd", path)


@pytest.mark.parametrize(
    ("date", "order", "day"), [("07/08/2024", "dmy", "08-07"), ("08/17/2024", "mdy", "08-17")]
)
def test_the_order_of_dates_can_be_given(load, date, order, day):
    load(one_match(date), options=["--no-baselines", "--date-order", order])

    assert column("kickoff") == [f"2024-{day}T14:00:00Z"]


def test_files_together_or_apart_give_one_archive_and_a_repeat_changes_nothing(load):
    revised = SEASON.replace("2,1,H", "2,3,A").replace("2,4,4", "2.1,3.9,3.9")
    files = FIXTURES, UNTIMED, SEASON, revised, FIXTURES.replace("15:00", "15:30")
    for each in files:
        load(each, slug="apart")
    load(*files)
    before = stored()

    load(*files)
    load(*files, slug="apart")

    assert stored() == before
    together, apart = matches(), matches("apart")
    assert together[2].pop("note") == ""
    assert "Corrected" in apart[2].pop("note")
    assert together == apart
    assert (matches()[2]["result_90"], matches()[2]["line"]["odds"]["home"]) == ("away", 2.1)


@pytest.mark.parametrize("wrong", [("2,4,4", "2.1,4,4"), ("AvgC", "PSC")], ids=["price", "source"])
def test_the_right_file_again_undoes_wrong_prices(load, wrong):
    load(SEASON)
    right = column("line")
    load(SEASON.replace(*wrong))
    assert column("line") != right

    load(SEASON)

    assert column("line") == right
    assert "Odds: 0 added, 2 already there" in load(SEASON.replace(*wrong), SEASON)


@pytest.mark.parametrize("time", ["15:00", "15:15", ""])
def test_a_later_download_settles_an_unplayed_match(load, time):
    load(FIXTURES.replace("15:00", time))
    (before,) = matches()
    assert before["result_90"] is None
    assert "earlier price" in before["line"]["source"]

    printed = load(SEASON)

    after, _ = matches()
    assert (after["id"], after["result_90"]) == (before["id"], "home")
    assert "closing" in after["line"]["source"]
    assert ("the archive keeps its own" in printed) == (time != "15:00")


def test_an_earlier_price_never_replaces_the_closing_line(load):
    load(SEASON, FIXTURES)

    assert all("closing" in each["source"] for each in column("line"))


def test_the_standings_say_how_many_scored_lines_are_earlier_prices(load, client):
    unplayed = FIXTURES.replace("2024", "2025")
    load(UNTIMED.replace("PSC", "PS"), SEASON, unplayed)
    note = "2 of 4 scored lines are earlier prices"

    board = client.get("/api/leaderboard", {"competition": "fd"}).json()

    assert note in board["warnings"][0]
    assert [row["earlier_prices"] for row in board["leaderboard"]] == [2]
    assert note in words(client.get("/", {"competition": "fd"}))
    assert note in run("standings", "fd")
    assert note not in run("standings", "fd", "--csv")
    assert by_entrant("standings", "fd")["market"]["earlier_prices"] == 2
    assert "1 of 1 scored line is an earlier price" in run("standings", "fd", "--season", 2017)
    assert "earlier price" not in run("standings", "fd", "--season", 2024)


def test_aliases_join_a_renamed_team(load, save):
    aliases = save("alias,team\nAvalon Utd,Avalon")

    load(SEASON.replace("Avalon,0", "Avalon Utd,0"), options=["--aliases", aliases])

    assert column("away") == ["Lyonésse", "Avalon"]


@pytest.fixture
def add_forecast(save):
    def add_forecast(kickoff, created_at, *options, who="Mine,"):
        header = "kickoff,home,away,entrant,lab,p_home,p_draw,p_away,created_at"
        mine = save(f"{header}\n{kickoff},Avalon,Camelot,{who},0,0,1,{created_at}")
        return run("import_archive", "fd", "--forecasts", mine, *options)

    return add_forecast


@pytest.mark.parametrize(
    ("kickoff", "created_at", "options"),
    [
        ("2018-08-18", "2018-08-18T09:00Z", []),
        ("2018-08-18T16:30Z", "2018-08-17T16:30Z", []),
        ("18/08/2018", "17/08/2018", []),
        ("2018-08-18", "2018-08-18", ["--assume-in-time"]),
        ("2018-08-18T10:00Z", "", ["--assume-in-time"]),
    ],
)
def test_a_forecast_meets_the_line_in_its_own_season(
    load, add_forecast, kickoff, created_at, options
):
    load(UNTIMED)

    add_forecast(kickoff, created_at, *options)

    assert "0 added, 1 already there" in add_forecast(kickoff, created_at, *options)
    mine = by_entrant("standings", "fd")["Mine"]
    assert (mine["n"], mine["brier"]) == (1, 0)
    assert mine["vs_market"]["gap"] == pytest.approx(-0.875)


@pytest.mark.parametrize(
    ("created_at", "note"), [("2018-08-18T15:00Z", "nominal kickoff"), ("2018-08-19", "1 late row")]
)
def test_a_late_forecast_is_never_assumed_in_time(load, add_forecast, created_at, note):
    load(UNTIMED)

    assert note in add_forecast("2018-08-18", created_at, "--assume-in-time")
    assert by_entrant("standings", "fd")["Mine"]["n"] == 0


def test_uk_summer_times_read_as_utc_are_refused_until_they_have_an_offset(load, add_forecast):
    load(SEASON.replace("Lyonésse", "Camelot"))

    with pytest.raises(CommandError, match=r"row 2: .*never score.*time zone.*\+01:00"):
        add_forecast("17/08/2024 15:00", "17/08/2024 14:30")
    assert not Forecast.objects.exists()
    add_forecast("17/08/2024 15:00 +01:00", "17/08/2024 14:30 +01:00")

    assert by_entrant("standings", "fd")["Mine"]["n"] == 1


def test_a_nominal_kickoff_is_not_blamed_on_the_time_zone(load, add_forecast):
    load(UNTIMED)

    assert "nominal kickoff" in add_forecast("2018-08-18T16:30Z", "2018-08-18T15:00Z")


def test_a_local_date_finds_an_evening_match_in_the_americas(load, add_forecast):
    load(f"{EXTRA}\n{EXTRA_ROW}")

    with pytest.raises(CommandError, match="no time of day"):
        add_forecast("2019-07-19", "2019-07-19")
    add_forecast("2019-07-19", "2019-07-18")

    assert by_entrant("standings", "fd")["Mine"]["n"] == 1


def test_the_baselines_walk_through_once_and_keep_their_own_records(load, add_forecast):
    assert f"Baselines: {2 * len(WALKERS)} forecasts added" in load(UNTIMED, options=[])
    assert "Baselines: 0 forecasts added" in load(UNTIMED, options=[])

    add_forecast("2018-08-18", "2018-08-17", who="Elo,")

    table = rows("standings", "fd")
    assert sorted(each["n"] for each in table) == [1, *[2] * len(WALKERS), 2]


@pytest.mark.parametrize("slug", WALKERS)
def test_a_baselines_names_are_reserved(load, add_forecast, slug):
    load(UNTIMED)

    for who in (f"{slug.upper()},Mine", f"Mine,{NAMES[slug]} (baseline)"):
        with pytest.raises(CommandError, match="reserved for the baselines"):
            add_forecast("2018-08-18", "2018-08-17", who=who)


def test_the_rows_without_a_line_are_named(load):
    more = "X1,08/02/2025,15:00,Avalon,Camelot,1,0,H,2,3,4,n/a,3,4\n"
    said = load(SEASON.replace("2.5,3.2,3.1", ",3.2,3.1") + more)
    assert "No line for 2 of them: rows 3, 4." in said
