"""Standings over a range of dates, as the command, the pages and the API give them."""

from html import unescape

import pytest
from django.core.management import CommandError

from tests.support.archives import file_options, forecast, line, result
from tests.support.helpers import by_entrant, rows, run, words
from tests.support.pages import sheet

DAYS = {"14": "0.5,0.3,0.2", "15": "0.6,0.2,0.2", "16": "0.8,0.1,0.1"}


@pytest.fixture
def three_days(db, tmp_path):
    """A home win on each day, locking at midnight. Owl grows bolder, and Wren never does."""
    at = {day: {"kickoff": f"2025-03-{day}T00:00:00Z", "sides": f"H{day},A{day}"} for day in DAYS}
    files = {
        "results": [result(**each) for each in at.values()],
        "odds": [line(**each) for each in at.values()],
        "forecasts": [forecast(f"regulation,{DAYS[day]}", **at[day]) for day in DAYS]
        + [forecast(who="Wren,Hedge", **each) for each in at.values()],
    }
    run("import_archive", "cup", *file_options(tmp_path, **files))


@pytest.mark.parametrize(
    ("options", "briers"),
    [
        (["--since", "2025-03-15"], [0.24, 0.06]),
        (["--until", "2025-03-15"], [0.38]),
        (["--since", "2025-03-15T01:00+01:00", "--until", "2025-03-16"], [0.24]),
        (["--since", "2025-03-15T00:00:01"], [0.06]),
    ],
)
def test_since_is_inclusive_and_until_is_not(three_days, options, briers):
    owl = by_entrant("standings", "cup", *options)["Owl"]
    assert (owl["n"], owl["coverage"]) == (len(briers), 1)
    assert owl["brier"] == pytest.approx(sum(briers) / len(briers))
    (pair,) = rows("standings", "cup", "--versus", "Owl", "Wren", *options)
    assert pair["gap"] == pytest.approx(owl["brier"] - 0.38)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--since", "15/03/2025"], "--since: '15/03/2025' is not a date"),
        (["--until", "0001-01-01T00:00+05:00"], "--until: .* is not a date"),
        (["--since", "2025-03-15", "--until", "2025-03-15"], "--until must be later than --since"),
    ],
)
def test_the_command_names_a_bad_range(three_days, options, cause):
    with pytest.raises(CommandError, match=cause):
        run("standings", "cup", *options)


RANGE = "since=2025-03-15&until=2025-03-16"


def test_the_api_gives_the_commands_figures_and_names_the_range(three_days, client):
    owl = by_entrant("standings", "cup", "--since", "2025-03-15", "--until", "2025-03-16")["Owl"]
    board, state = (client.get(f"/api/{name}?{RANGE}").json() for name in ("leaderboard", "state"))
    served = next(row for row in board["leaderboard"] if row["entrant"] == "Owl")
    assert served.items() <= owl.items()
    assert (board["since"], board["until"]) == ("2025-03-15T00:00:00Z", "2025-03-16T00:00:00Z")
    assert "from 2025-03-15 and before 2025-03-16" in board["warnings"][0]
    assert (state["match_count"], state["matches"][0]["home"]) == (1, "H15")
    model = client.get(f"/api/models/Owl?{RANGE}").json()
    assert (model["standing"]["n"], len(model["recent_forecasts"])) == (1, 1)
    assert client.get(f"/api/head-to-head?a=Owl&b=Wren&{RANGE}").json()["n"] == 1


def test_dates_on_the_list_of_bets_still_change_no_stake(three_days, client):
    every, last = (
        client.get(f"/api/bets?entrant=Owl&{query}").json()["results"]
        for query in ("", "since=2025-03-16")
    )
    assert last == every[-1:]


def test_every_page_keeps_to_the_range_and_passes_it_on(three_days, client):
    home = client.get(f"/?{RANGE}")
    shown = words(home)
    assert "Too early to say, in this range: Aviary leads the market on the 1 match" in shown
    assert "The range is from 2025-03-15 and before 2025-03-16." in shown
    assert ("H15" in shown, "H14" in shown, "H16" in shown) == (True, False, False)
    assert f"/labs/Aviary/?competition=cup&{RANGE}" in unescape(home.text)
    assert f"?{RANGE}&csv=standings" in unescape(home.text)
    for address in ("/models/Owl/?csv=ledger", "/matches/?csv=matches", "/labs/Aviary/?csv=record"):
        (row,) = sheet(client, f"{address}&{RANGE}")
        assert (row["kickoff"][:10], row["since"]) == ("2025-03-15", "2025-03-15")
    assert {row["bets"] for row in sheet(client, f"/bankroll/?csv=bankrolls&{RANGE}")} == {"1"}
    assert "after 1 match" in words(client.get(f"/compare/?a=Owl&b=Wren&{RANGE}"))


def test_an_empty_range_still_knows_its_entrants(three_days, client):
    assert "Nothing was scored in this range" in words(client.get("/models/Owl/?since=2026-01-01"))
    printed = run("standings", "cup", "--since", "2026-01-01", "--versus", "Owl", "Wren")
    assert "No settled match was priced by both" in printed


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("since=yesterday", "since"),
        ("since=%00", "since"),
        ("until=2025-02-30", "until"),
        ("until=0001-01-01T00:00%2B05:00", "until"),
        ("since=2025-03-15&until=2025-03-15", "until"),
    ],
)
def test_a_bad_range_is_a_400_that_names_it(db, client, query, name):
    page, answer = client.get(f"/?{query}"), client.get(f"/api/leaderboard?{query}")
    assert (page.status_code, answer.status_code) == (400, 400)
    assert f"The parameter {name} " in page.text
    assert answer.json()["error"]["parameter"] == name
