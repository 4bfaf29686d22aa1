"""Closing-line value, from imported files to each place that gives it."""

import csv
import json
import warnings
from datetime import date, timedelta

import numpy as np
import pytest

from brier_cup import analysis
from brier_cup.maths import closing
from tests.support.archives import file_options, forecast, result
from tests.support.exports import exported
from tests.support.helpers import by_entrant, run

HOME, AWAY = "regulation,0.6,0.2,0.2", "regulation,0.2,0.2,0.6"
EARLY, LATE = "2.4,3.2,3", "2,4,4"  # the home side is worth 0.2, and the away side -0.25
PS = '"Pinnacle, earlier price (football-data.co.uk PSH/PSD/PSA)"'
PSC = '"Pinnacle, closing (football-data.co.uk PSCH/PSCD/PSCA)"'


def at(hour):
    return f"2024-12-01T{hour:02}:00:00Z"


def season(folder, n, lines, **entrants):
    days = [date(2025, 1, 1) + timedelta(days=day) for day in range(n)]
    games = [{"kickoff": f"{day}T15:00:00Z", "sides": f"H{day:%j},A{day:%j}"} for day in days]
    files = {
        "results": [result("0,1", **game) for game in games],
        "odds": [
            f"{game['kickoff']},{game['sides']},{source},{odds},{at(hour)}"
            for game in games
            for source, odds, hour in lines
        ],
        "forecasts": [
            forecast(said, who=f"{name},{name}", at=when, **game)
            for game in games
            for name, (said, when) in entrants.items()
        ],
    }
    run("import_archive", "cup", "--assume-in-time", *file_options(folder, **files))
    return by_entrant("standings", "cup")


MOVING = [("Book", "3,3,2.4", 2), ("Book", EARLY, 6), ("Book", LATE, 12)]


@pytest.mark.parametrize(
    ("lines", "said", "when", "mean", "reason"),
    [
        (MOVING, HOME, at(8), 0.2, ""),
        (MOVING, AWAY, at(8), -0.25, ""),
        (MOVING, HOME, at(1), 0.5, ""),  # before any line, so it takes the first
        ([(PS, EARLY, 6), (PSC, LATE, 12)], HOME, at(8), 0.2, ""),
        (MOVING, HOME, at(13), None, "no_early_price"),
        (MOVING[2:], HOME, at(1), None, "no_early_price"),
        (MOVING, HOME, "", None, "assumed_time"),
        (MOVING, "regulation,0.425,0.275,0.3", at(8), None, "no_edge"),  # exactly 2%
        ([("Other", EARLY, 6), ("Book", LATE, 12)], HOME, at(8), None, "other_source"),
    ],
)
def test_one_forecast(db, tmp_path, lines, said, when, mean, reason):
    table = season(tmp_path, 1, lines, owl=(said, when))
    value = table["owl"]["closing_value"]
    assert (value["mean"], value["reason"]) == (pytest.approx(mean), reason)
    assert (value["n"], value["untimed"]) == (not reason, lines[0][0] == PS)
    assert table["market"]["closing_value"] is None
    assert value["why"] in " ".join(run("standings", "cup").split())
    record = exported("cup", tmp_path)
    (folded,) = json.loads((record.folder / "published.json").read_text())["closing_value_by_lab"]
    assert (folded["n"], folded["reason"]) == (value["n"], reason)


@pytest.mark.parametrize(("source", "flag"), [(PS, "True"), (PSC, "False")])
def test_an_entrants_downloads_flag_a_gap_to_an_earlier_price(db, tmp_path, client, source, flag):
    season(tmp_path, 1, [(source, EARLY, 6)], owl=(HOME, at(8)))
    for name in ("record", "calls"):
        rows = csv.DictReader(client.get("/models/owl/", {"csv": name}).text.splitlines())
        assert [row["earlier_price"] for row in rows] == [flag]


@pytest.fixture
def table(db, tmp_path):
    entrants = {"owl": (HOME, at(8)), "lark": (AWAY, at(8)), "sloth": (HOME, at(13))}
    return season(tmp_path, 40, [(PS, EARLY, 6), (PSC, LATE, 12)], **entrants)


def test_every_reader_gets_the_same_value_and_it_sets_no_rank(table, client):
    alone, shared = (table["owl"][key] for key in ("closing_value", "official_closing_value"))
    assert (alone["n"], alone["verdict"], shared["verdict"]) == (40, "ahead", "ahead")
    assert shared["low"] < alone["low"] < 0.2 < alone["high"] < shared["high"]
    assert table["lark"]["closing_value"]["verdict"] == "behind"
    assert table["lark"]["rank"] == 1  # every match was an away win

    answer = client.get("/api/leaderboard?competition=cup").json()
    served = {row["entrant"]: row["official_closing_value"] for row in answer["leaderboard"]}
    assert served["owl"] == shared
    assert any(closing.FLATTERED in each for each in answer["warnings"])

    caveats = f"{closing.ASSUMPTION} {closing.FLATTERED}"
    assert client.get("/api/models/owl").json()["standing"]["closing_value"]["caveats"] == caveats

    rows = csv.DictReader(run("standings", "cup", "--csv").splitlines())
    flat = {row["entrant"]: row for row in rows}
    assert [flat[each]["closing_value_caveats"] for each in ("owl", "sloth")] == [caveats, ""]
    assert float(flat["owl"]["official_closing_value_low"]) == pytest.approx(shared["low"])
    assert flat["sloth"]["closing_value_mean"] == ""
    assert flat["sloth"]["closing_value_reason"] == "no_early_price"

    said = " ".join(run("standings", "cup").split())
    assert f"owl: +0.2000 ({shared['low']:+.4f} to {shared['high']:+.4f}) over 40 bets" in said
    assert all(each in said for each in ("None for sloth.", closing.ASSUMPTION, closing.FLATTERED))

    noted = analysis.closing_value([[0.6, 0.2, 0.2]] * 40, [[2.4, 3.2, 3]] * 40, [[2, 4, 4]] * 40)
    assert (noted.mean, noted.low) == pytest.approx((alone["mean"], alone["low"]))


def test_a_report_flags_each_bet_at_a_price_with_no_true_time(table, tmp_path):
    run("report", "cup", tmp_path / "report")
    rows = csv.DictReader((tmp_path / "report/forecasts.csv").read_text("utf-8").splitlines())
    assert {row["entrant"] for row in rows if row["untimed"] == "True"} == {"owl", "lark"}


def test_the_verifier_recomputes_it_and_takes_an_export_from_before_it(table, tmp_path):
    record = exported("cup", tmp_path)
    assert "closing-line value of 2 entrants" in record.check()
    path = record.folder / "published.json"
    said = json.loads(path.read_text())
    said["closing_value_by_model"][0]["mean"] = "0.3"
    path.write_text(json.dumps(said))
    assert "closing_value_by_model[0].mean is '0.3'" in record.verdict()
    path.write_text(json.dumps({key: said[key] for key in said if "closing" not in key}))
    assert record.verdict() == "VERIFIED"


def test_bets_on_one_event_count_once():
    entry = [[2.4, 1.6], [2.8, 1.5], [2.2, 1.7], [1.6, 2.4]]
    found = analysis.closing_value([[0.6, 0.4]] * 4, entry, [[1.9, 1.9]] * 4, list("aabc"))
    assert (found.n, found.mean) == (2, pytest.approx((0.3 + 0.1) / 2))
    assert analysis.closing_value([], [], []).mean is None


@pytest.mark.parametrize(
    ("said", "entry", "cause"),
    [
        ([0.6], [[2, 2]], "a column for each outcome"),
        ([[0.6, 0.4]], [[0.5, 0.5]], r"entry_odds\[0\] is .* not 2 decimal odds"),
        ([[0.6, 0.4]], [[2, float("nan")]], "decimal odds"),
        ([[0.6, 0.4]], [[2, 3, 4]], "not 2 decimal odds"),
        ([[0.6, 0.4]], [], "entry_odds has 0 rows, but probabilities has 1"),
    ],
)
def test_bad_odds_are_refused(said, entry, cause):
    with pytest.raises(ValueError, match=cause):
        analysis.closing_value(said, entry, [[2, 2]])


@pytest.mark.parametrize("name", ["scores", "reliability", "compare", "blend"])
def test_reversed_outcomes_get_a_warning_and_a_bad_forecaster_does_not(name):
    dice = np.random.default_rng(0)
    p, noise = dice.uniform(0.15, 0.85, 200), dice.choice([0.05, 0.95], 200)
    yes = (dice.random(200) < p).astype(int)

    def measure(ours, outcomes):
        rival = [[0.5] * 200] if name in ("compare", "blend") else []
        getattr(analysis, name)(ours, *rival, outcomes)

    with pytest.warns(analysis.ReversedOutcomes, match="probabilities scored far worse") as caught:
        measure(np.c_[p, 1 - p], yes)
    assert [each.filename for each in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        measure(p, yes)
        measure(np.c_[p, 1 - p], 1 - yes)
        measure(noise, yes)


def test_a_rival_can_show_that_home_and_away_are_swapped():
    with pytest.warns(analysis.ReversedOutcomes, match=": rival scored"):
        analysis.compare([[0.3, 0.4, 0.3]] * 20, [[0.6, 0.25, 0.15]] * 20, [2] * 16 + [1] * 4)
