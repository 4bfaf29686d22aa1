"""football-data.co.uk's files as they are, against independently computed values."""

import csv
import gzip
from collections import Counter
from datetime import date, timedelta

import pytest
from django.core.management import CommandError

from brier_cup.fixtures_app.models import Fixture
from tests.support.helpers import SHARED, by_entrant, capture, needs_shared, run

pytestmark = [needs_shared, pytest.mark.django_db, pytest.mark.slow]

FOLDER = SHARED / "football-data"
SEASONS = "E0-2016-17.csv", "E0-2017-18.csv", "E0-2018-19.csv"


def load(*names):
    return run("import_football_data", "fd", "--no-baselines", *(FOLDER / each for each in names))


@pytest.mark.parametrize("name", sorted(each.name for each in FOLDER.glob("*.csv")))
def test_each_file_reproduces_its_expected_values(name):
    expected = capture("football-data/expected.json")["files"][name]

    printed = load(name)

    outcomes = Counter(Fixture.objects.values_list("question__results__outcome", flat=True))
    assert outcomes.pop(None, 0) == expected["rows_without_score"]
    assert outcomes.total() == expected["matches"]
    assert [outcomes[each] for each in ("home", "draw", "away")] == expected["home_draw_away"]
    assert set(Fixture.objects.values_list("time_known", flat=True)) == {expected["has_time"]}

    market = by_entrant("standings", "fd").get("market")
    columns = expected["closing_line"] or next(iter(expected["lines"]), None)
    if columns is None:
        assert market is None or market["n"] == 0
        return
    line = expected["lines"][columns]
    label = "closing" if line["closing"] else "earlier price"
    assert f"{label} (football-data.co.uk {columns.replace(',', '/')})" in printed
    assert market["n"] == line["n"]
    assert market["brier"] == pytest.approx(line["mean_brier"], abs=1e-6)
    assert market["skill"] == pytest.approx(line["shrunken_skill"], abs=1e-6)


def test_the_workbook_is_refused():
    with pytest.raises(CommandError, match=r"is a workbook.*Save the sheet as CSV"):
        load("WorldCup2026.xlsx")


def test_a_season_settles_the_matches_from_the_list_of_fixtures():
    load("fixtures.csv")

    assert "Matches: 370 added, 47 already there" in load("E0-2025-26.csv")
    market = by_entrant("standings", "fd")["market"]
    assert (market["n"], round(market["brier"], 6)) == (380, 0.607737)


def add_forecasts(folder, lines, *options):
    path = folder / "forecasts.csv"
    path.write_text(
        "\n".join(["kickoff,home,away,entrant,p_home,p_draw,p_away,created_at", *lines])
    )
    aliases = SHARED / "forecasts/spi-team-aliases.csv"
    run("import_archive", "fd", "--forecasts", path, "--aliases", aliases, *options)


def fivethirtyeight():
    """Its rows up to `created_at`, each with the day of its match."""
    with gzip.open(SHARED / "forecasts/spi_matches.csv.gz", "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["league"] == "Barclays Premier League" and row["date"] < "2019-07":
                line = "{date},{team1},{team2},SPI,{prob1},{probtie},{prob2},".format(**row)
                yield line, date.fromisoformat(row["date"])


def the_closing_line():
    for name in SEASONS:
        for row in csv.DictReader((FOLDER / name).read_text("latin-1").splitlines()):
            day, month, year = map(int, row["Date"].split("/"))
            played = date(2000 + year % 100, month, day)
            implied = [1 / float(row[f"PSC{each}"]) for each in "HDA"]
            fair = ",".join(str(each / sum(implied)) for each in implied)
            yield f"{played},{row['HomeTeam']},{row['AwayTeam']},Closing,{fair},", played


def test_the_early_read_decides_what_the_brier_gap_cannot(tmp_path):
    load(*SEASONS)
    made = [*fivethirtyeight(), *the_closing_line()]
    add_forecasts(tmp_path, [f"{line}{day - timedelta(days=2)}" for line, day in made])

    table = by_entrant("standings", "fd")

    expected = {"SPI": (964, -0.0190, "behind"), "Closing": (611, 0.0743, "ahead")}
    for entrant, (bets, mean, verdict) in expected.items():
        early = table[entrant]["closing_value"]
        assert early["n"] == pytest.approx(bets, abs=2)
        assert early["mean"] == pytest.approx(mean, abs=2e-4)
        assert early["verdict"] == verdict
        assert table[entrant]["n"] == 1140
        assert table[entrant]["vs_market"]["verdict"] == "undecided"


def test_fivethirtyeight_against_the_closing_line(tmp_path):
    expected = capture("football-data/expected.json")["spi_vs_closing_line"]["all"]

    load(*SEASONS)
    add_forecasts(tmp_path, [line for line, _ in fivethirtyeight()], "--assume-in-time")

    spi = by_entrant("standings", "fd")["SPI"]
    assert spi["n"] == expected["spi"]["n"]
    assert spi["closing_value"]["n"] == 0
    assert spi["cautions"] == []
    assert spi["brier"] == pytest.approx(expected["spi"]["mean_brier"], abs=1e-5)
    assert spi["vs_market"]["gap"] == pytest.approx(expected["brier_minus_market"], abs=1e-5)
    assert spi["vs_market"]["se"] == pytest.approx(expected["se"], abs=1e-5)
