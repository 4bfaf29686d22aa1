"""Standings over a range of dates, as the command, the pages and the API give them."""

import pytest
from django.core.management import CommandError

from tests.helpers import by_entrant, rows, run
from tests.test_archive import file_options, forecast, line, result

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
