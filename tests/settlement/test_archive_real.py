"""Published World Cup 2026 forecasts, against independently computed values."""

import pytest
from django.core.management import CommandError

from tests.support.helpers import SHARED, by_entrant, capture, needs_shared, rows, run

pytestmark = [needs_shared, pytest.mark.django_db, pytest.mark.slow]


def load(**files):
    options = [f"--{kind}={SHARED}/forecasts/{name}-{kind}.csv" for kind, name in files.items()]
    return run("import_archive", "wc", *options)


def assert_scores(row, expected):
    assert row["n"] == expected["n"]
    assert row["brier"] == pytest.approx(expected["mean_brier"], abs=1e-5)
    assert row["skill"] == pytest.approx(expected["shrunken_skill"], abs=1e-5)


def assert_reproduces(name, *, with_its_odds):
    expected = capture("forecasts/expected.json")[name]
    table, bankrolls = by_entrant("standings", "wc", "--by", "model"), by_entrant("bankroll", "wc")
    if with_its_odds:
        assert_scores(table["market"], expected["market"])
    for entrant, values in expected["entrants"].items():
        assert_scores(table[entrant], values)
        assert table[entrant]["cautions"] == []
        if with_its_odds:
            ours, theirs = table[entrant]["vs_market"], values["vs_market"]
            assert ours["n"] == theirs["n"]
            assert ours["gap"] == pytest.approx(theirs["brier_minus_market"], abs=1e-5)
            assert ours["se"] == pytest.approx(theirs["se"], abs=1e-5)
            assert bankrolls[entrant]["bets"] == values["quarter_kelly"]["bets"]
            assert bankrolls[entrant]["bankroll"] == values["quarter_kelly"]["final_bankroll"]


@pytest.mark.parametrize(
    ("name", "has_odds"), [("wc2026-agents", True), ("worldcupbench", True), ("uanalyse", False)]
)
def test_each_set_reproduces_its_expected_values(name, has_odds):
    files = {"results": name, "forecasts": name} | ({"odds": name} if has_odds else {})
    count = capture("forecasts/expected.json")[name]["rows"]

    assert f"Forecasts: {count:,} added" in load(**files)
    assert f"Forecasts: 0 added, {count:,} already there" in load(**files)

    assert_reproduces(name, with_its_odds=has_odds)


def test_sets_with_different_team_names_join_through_aliases():
    load(results="uanalyse", forecasts="uanalyse")
    with pytest.raises(CommandError, match=r"row 2: .*'MEX'.*--aliases"):
        load(forecasts="worldcupbench")

    load(aliases="wc2026-team", forecasts="worldcupbench")
    printed = load(results="wc2026", odds="wc2026-agents", forecasts="wc2026-agents")

    assert "Results: 0 added, 104 already there" in printed
    assert len(rows("matches", "wc")) == 104
    assert_reproduces("wc2026-agents", with_its_odds=True)
    assert_reproduces("worldcupbench", with_its_odds=False)
    assert_reproduces("uanalyse", with_its_odds=False)
