"""The baselines' walk through an archive."""

import csv
from datetime import UTC, datetime, timedelta
from itertools import permutations
from random import Random

import pytest

from brier_cup.baselines import backtest
from brier_cup.baselines.backtest import walk_forward
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Entrant
from brier_cup.settlement import results
from brier_cup.settlement.record import Record
from tests.support.factories import CompetitionFactory
from tests.support.helpers import SHARED, by_entrant, capture, needs_shared, run

pytestmark = pytest.mark.django_db

ELO, DIXON_COLES = "baseline/elo", "baseline/dixon-coles"


def season(year):
    """Two matches on each of six Saturdays, at 12:00 and 18:00."""
    rng, first = Random(year), datetime(year, 8, 1, 12, tzinfo=UTC)
    return [
        [first + timedelta(weeks=n // 2, hours=6 * (n % 2)), *sides, *rng.choices(range(4), k=2)]
        for n, sides in enumerate(permutations(["Ayle", "Brill", "Cray", "Dent"], 2))
    ]


@pytest.fixture
def load(tmp_path):
    def load(slug, matches):
        with (file := tmp_path / "results.csv").open("w") as out:
            header = ["kickoff", "home", "away", "home_goals_90", "away_goals_90"]
            csv.writer(out).writerows([header, *([at.isoformat(), *rest] for at, *rest in matches)])
        run("import_archive", slug, f"--results={file}")
        return walk_forward(Competition.objects.get(slug=slug))

    return load


def record(slug):
    return Record([Competition.objects.get(slug=slug)])


def standing(slug):
    """Each match's forecasts, in kickoff order."""
    return [
        {who: entry.probabilities for (who, _), entry in question.standing_entries().items()}
        for question in sorted(record(slug).questions.values(), key=lambda each: each.kickoff)
    ]


def rescored(matches, *score):
    return [[*match[:3], *score] for match in matches]


def test_every_match_is_forecast_in_time_and_only_once(load):
    matches = season(2020)
    matches[-1:] = rescored(matches[-1:], "", "")
    assert load("a", matches) == 36
    assert load("a", matches) == 0

    assert [len(each) for each in standing("a")] == [3] * 12
    table = by_entrant("standings", "a")
    assert [row["n"] for row in table.values()] == [11] * 3
    assert table["baseline/coin-flip"]["brier"] == pytest.approx(2 / 3)
    assert set(Entrant.objects.values_list("archive__slug", "kind")) == {("a", "baseline")}


def test_the_coin_flips_skill_prints_as_plain_zero(load):
    load("a", season(2020))

    header, *table = (line.split() for line in run("standings", "a").splitlines())

    (row,) = (each for each in table if "baseline/coin-flip" in each)
    assert row[row.index("0.6667") + 1] == "0.0000"
    assert header[header.index("brier") + 1] == "skill"


def test_changing_the_same_day_and_the_future_changes_no_forecast(load):
    matches = season(2020)
    load("real", matches)
    stranger = [matches[6][0] + timedelta(hours=1), "Eske", "Firth", 7, 0]
    load("other", [*matches[:6], stranger, *rescored(matches[6:], 0, 9)])

    real, other = standing("real"), standing("other")
    del other[7]
    assert real[:8] == other[:8]  # the eighth kicked off six hours after the changed seventh
    assert all(real[8][who] != other[8][who] for who in (ELO, DIXON_COLES))


@pytest.mark.parametrize(
    ("earlier", "later", "learnt"),
    [
        ("2020-07-01T23:30", "2020-07-02T19:00", False),  # one day in British Summer Time
        ("2020-12-01T23:30", "2020-12-02T19:00", True),
        ("2020-12-01T23:30", "2020-12-02T01:00", False),  # still in play
    ],
)
def test_a_match_is_learnt_from_once_its_uk_day_and_its_play_are_over(load, earlier, later, learnt):
    earlier, later = (datetime.fromisoformat(f"{each}Z") for each in (earlier, later))
    load("a", [[earlier, "Ayle", "Brill", 4, 0], [later, "Ayle", "Cray", 0, 0]])
    first, second = standing("a")
    assert [first[who] != second[who] for who in (ELO, DIXON_COLES)] == [learnt] * 2


def test_importing_piece_by_piece_ends_as_importing_at_once(load):
    earlier, later = season(2020), season(2021)
    load("whole", earlier + later)

    load("pieces", rescored(later[:4], "", "") + later[4:])
    assert load("pieces", earlier[::-1]) == 3 * 12 + 2 * 12
    assert standing("pieces") != standing("whole")
    assert load("pieces", later) == 2 * 10
    assert standing("pieces") == standing("whole")
    assert by_entrant("standings", "pieces") == by_entrant("standings", "whole")


def test_rulings_replace_what_the_file_said(load):
    matches = season(2020)
    load("true", rescored(matches[:1], "", "") + rescored(matches[1:2], 5, 5) + matches[2:])
    load("ruled", matches)
    archive = Competition.objects.get(slug="ruled")
    first, second = archive.fixtures.order_by("kickoff")[:2]
    results.void(first, reason="Abandoned.")
    results.correct(second, score_90=(5, 5), final_score=(9, 5), advanced="home", reason="Misread.")

    assert walk_forward(archive)
    assert standing("ruled") == standing("true")


def test_a_walk_that_another_import_overtakes_stores_nothing_stale(load, monkeypatch):
    load("whole", season(2020) + season(2021))
    load("overtaken", season(2021))
    monkeypatch.setattr(backtest, "PROGRESS_EVERY", 12)
    waiting = [season(2020)]

    def overtake(_):
        if waiting:
            load("overtaken", waiting.pop())

    assert walk_forward(Competition.objects.get(slug="overtaken"), overtake) == 0
    assert not waiting
    assert standing("overtaken") == standing("whole")


def test_only_an_archive_is_walked():
    with pytest.raises(Refused, match="not an archive"):
        walk_forward(CompetitionFactory(slug="eng.1", name="League"))


@needs_shared
def test_dixon_coles_comes_close_to_the_premier_leagues_closing_line(load):
    matches = []
    for name in ("E0-2016-17.csv", "E0-2017-18.csv", "E0-2018-19.csv"):
        for row in csv.DictReader((SHARED / "football-data" / name).read_text().splitlines()):
            day, month, year = map(int, row["Date"].split("/"))
            at = datetime(2000 + year % 100, month, day, 15, tzinfo=UTC)
            matches.append([at, row["HomeTeam"], row["AwayTeam"], row["FTHG"], row["FTAG"]])
    load("epl", matches)

    expected = capture("football-data/expected.json")["files"]["E0-2018-19.csv"]
    closing = expected["lines"][expected["closing_line"]]["mean_brier"]
    scores = record("epl").scores
    assert len(scores[DIXON_COLES]) == 3 * 380
    means = {who: sum(each.brier for each in scores[who][-380:]) / 380 for who in scores}
    assert means[DIXON_COLES] == pytest.approx(closing, abs=0.01)
    assert means[ELO] == pytest.approx(closing, abs=0.03)
