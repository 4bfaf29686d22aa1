"""The rules of an import, on small invented files."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brier_cup.fixtures_app.models import Competition, Fixture, Team, TeamAlias
from brier_cup.forecasts.models import Entrant, Forecast, Lab
from brier_cup.markets.models import Line
from brier_cup.settlement.archive.bulk import BATCH
from brier_cup.settlement.models import Result
from tests.support.archives import EVE, KICKOFF, file_options, forecast, line, result
from tests.support.factories import CompetitionFactory
from tests.support.helpers import by_entrant, rows, run


@pytest.fixture
def load(db, tmp_path):
    def load(*options, slug="cup", **files):
        return run("import_archive", slug, *file_options(tmp_path, **files), *options)

    return load


def stored():
    tables = Competition, Team, TeamAlias, Fixture, Result, Line, Lab, Entrant, Forecast
    return [table.objects.count() for table in tables]


def owl():
    return by_entrant("standings", "cup", "--by", "model")["Owl"]


EVERYTHING = {
    "results": [result()],
    "odds": [line()],
    "forecasts": [forecast()],
    "aliases": ["AVA,Avalon"],
}


def test_a_row_that_is_late_by_its_own_kickoff_cannot_score_by_a_later_one(load):
    with pytest.raises(CommandError, match="row 2: it is dated after its own kickoff"):
        load(
            results=[result(kickoff="2025-03-15T15:00:00Z")],
            forecasts=[forecast(at="2025-03-14T23:00:00Z")],
        )


@pytest.mark.parametrize(("kind", "row"), [("odds", line), ("forecasts", forecast)])
def test_a_row_that_is_in_time_only_by_its_own_kickoff_is_refused(load, kind, row):
    with pytest.raises(CommandError, match=r"row 2: it is dated before its own kickoff.*time zone"):
        load(results=[result()], **{kind: [row(kickoff="2025-03-14T20:00Z", at=KICKOFF)]})


def test_it_scores_what_it_imports(load):
    printed = load("--name", "The Old Cup", **EVERYTHING)

    assert "Forecasts: 1 added, 0 already there." in printed
    assert Competition.objects.get(kind="archive").name == "The Old Cup"
    assert owl()["brier"] == pytest.approx(0.38)
    assert by_entrant("bankroll", "cup")["Owl"]["bankroll"] == 1062.5
    [match] = rows("matches", "cup")
    assert (match["status"], match["locks_at"]) == ("finished", KICKOFF)
    assert match["forecasts"][0]["made_at"] == EVE


def test_repeating_it_adds_nothing(load):
    load(**EVERYTHING)
    before = stored()

    printed = load(**EVERYTHING)

    assert stored() == before
    assert printed.count("0 added, 1 already there") == 4


def test_imports_that_race_do_not_double(committed_db, tmp_path):
    options = file_options(tmp_path, **EVERYTHING)

    def attempt(_):
        try:
            return run("import_archive", "cup", *options)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        printed = list(pool.map(attempt, range(4)))

    assert sum("Created" in each for each in printed) == 1
    assert stored() == [1, 2, 1, 1, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("order", list(permutations(["results", "odds", "forecasts"])))
def test_files_can_come_in_any_order(load, order):
    for kind in order:
        load(**{kind: EVERYTHING[kind]})

    assert owl()["vs_market"]["n"] == 1
    assert [each["status"] for each in rows("matches", "cup")] == ["finished"]


def test_the_last_forecast_before_kickoff_scores_and_late_rows_are_kept(load):
    printed = load(
        results=[result()],
        odds=[line(at=KICKOFF)],
        forecasts=[
            forecast("regulation,1,0,0", at=KICKOFF),
            forecast(at="2025-03-14T18:59:59.999Z"),
            forecast("regulation,0,0,1"),
        ],
    )

    assert printed.count("1 late row") == 2
    assert Forecast.objects.count() == 3
    assert owl()["brier"] == pytest.approx(0.38)
    assert rows("matches", "cup")[0]["line"] is None


def test_a_nearby_kickoff_joins_and_a_row_late_by_both_is_kept(load):
    late = forecast(kickoff="2025-03-14T21:00Z", at="2025-03-14T21:00Z")

    printed = load(results=[result()], forecasts=[late])

    assert "Joined 1 row" in printed
    assert "1 late row" in printed
    assert owl()["n"] == 0


def test_an_unplayed_match_waits_for_its_result(load):
    printed = load(results=[result(",")], forecasts=[forecast()])
    assert f"1 match still without a result:\n  Avalon v Brigadoon at {KICKOFF}" in printed
    assert rows("matches", "cup")[0]["status"] == "scheduled"

    load(results=[result()])
    load(results=[result(",")])

    assert owl()["n"] == 1
    assert rows("matches", "cup")[0]["status"] == "finished"


@pytest.mark.parametrize("ending", ["1,2,,,away", "1,2,,,BRIGADOON", "1,2,,,BRI", "1,1,3,4,"])
def test_each_market_settles_on_its_own_outcome(load, ending):
    load(
        aliases=["BRI,Brigadoon"],
        results=[result("1,1", ending)],
        forecasts=[forecast("advance,0.3,,0.7"), forecast(who="Wren,")],
    )

    table = by_entrant("standings", "cup", "--by", "model")
    assert table["Owl"]["brier"] == pytest.approx(0.18)
    assert (table["Wren"]["brier"], table["Wren"]["lab"]) == (pytest.approx(0.78), "Wren")
    assert rows("matches", "cup")[0]["market"] == "regulation"


def test_it_says_when_advance_forecasts_cannot_settle(load):
    printed = load(results=[result()], forecasts=[forecast("advance,0.3,,0.7")])

    assert "1 match where advance forecasts wait" in printed


def test_another_result_is_appended_as_a_correction(load):
    load(**EVERYTHING)

    printed = load(results=[result("0,1")])

    assert "is 0-1, not 2-1" in printed
    assert Result.objects.count() == 2
    assert owl()["brier"] == pytest.approx(0.98)
    note = rows("matches", "cup")[0]["note"]
    assert note == "Corrected by an import (results.csv, row 2). It was: 2-1."


def test_a_file_with_fewer_columns_takes_nothing_back(load, tmp_path):
    load(results=[result("1,1", "2,2,3,4,away")])
    before, brief = rows("matches", "cup"), tmp_path / "brief.csv"
    brief.write_text(
        f"kickoff,home,away,home_goals_90,away_goals_90\n{KICKOFF},Avalon,Brigadoon,1,1"
    )

    load("--results", brief)

    assert rows("matches", "cup") == before


def test_the_operators_ruling_stands(load):
    load(**EVERYTHING)
    match = rows("matches", "cup")[0]["id"]
    run("correct_result", "cup", match, "--score", "0-0", "--reason", "Replayed")

    printed = load(results=[result("3,0")])

    assert "The operator's ruling stands" in printed
    assert rows("matches", "cup")[0]["result_90"] == "draw"


def test_identical_rows_are_skipped(load):
    printed = load(
        results=[result(), result("2.0,1")],
        odds=[line("1.8333333333333335,3.6,4.7"), line("1.83333333333333,3.60,4.7")],
        forecasts=[forecast(), forecast("regulation,50%,30%,20%", who="OWL,aviary")],
    )

    assert printed.count("Skipped 1 repeated row") == 2
    assert (Result.objects.count(), Line.objects.count(), Forecast.objects.count()) == (1, 1, 1)


def test_probabilities_are_rescaled(load):
    load(forecasts=[forecast("regulation,0.495,0.495,1e-300")])

    assert float(Forecast.objects.get().chances["home"]) == 0.5


def test_names_are_the_same_whatever_their_case_spacing_or_composition(load):
    load(
        results=[result(sides="São Tomé,Brigadoon")],
        forecasts=[forecast(sides="SA\u0303O \xa0TOME\u0301,brigadoon")],
    )

    assert owl()["n"] == 1


def test_aliases_are_kept_and_either_name_may_be_the_known_one(load):
    load(results=[result(sides="AVA,Brigadoon")])
    load(aliases=["Isle of Apples,Avalonia", "Avalonia,Avalon", "AVA,Avalon", "Avalon,Avalon"])

    load(forecasts=[forecast(sides="Isle of Apples,Brigadoon")], odds=[line()])

    assert owl()["vs_market"]["n"] == 1
    assert rows("matches", "cup")[0]["home"] == "AVA"


def test_a_new_team_takes_the_name_at_the_end_of_its_aliases(load):
    load(aliases=["A,AVA", "AVA,Avalon"], results=[result(sides="A,Brigadoon")])

    assert rows("matches", "cup")[0]["home"] == "Avalon"


def test_archives_share_neither_aliases_nor_entrants(load):
    load(**EVERYTHING)

    load(slug="other", forecasts=[forecast(sides="AVA,Avalon", who="Owl,Barn")])

    assert by_entrant("standings", "other")["Owl"]["lab"] == "Barn"
    assert owl()["lab"] == "Aviary"


def test_match_ids_are_stable_distinct_and_safe_in_a_url(load):
    results = [result(sides=each) for each in ("東京,大阪", "Зенит,Динамо", f"{'a' * 200},b/c")]
    load(results=results)
    load(slug="again", results=results[::-1])

    ids = [each["id"] for each in rows("matches", "cup")]
    assert ids == [each["id"] for each in rows("matches", "again")]
    assert len(set(ids)) == 3
    assert all(re.fullmatch(r"[a-z0-9_-]+", each) for each in ids)


def test_a_bare_date_in_a_results_file_finds_that_days_match(load):
    load(forecasts=[forecast()])

    load(results=[result(kickoff="2025-03-14")])

    assert owl()["n"] == 1
    assert rows("matches", "cup")[0]["kickoff"] == KICKOFF


def test_a_rematch_the_next_day_needs_exact_kickoffs(load):
    load(results=[result()])
    load(results=[result("0,3", kickoff="2025-03-15T15:00Z"), result()], forecasts=[forecast()])
    assert len(rows("matches", "cup")) == 2

    with pytest.raises(CommandError, match="Give its exact kickoff"):
        load(forecasts=[forecast(kickoff="2025-03-15")])


LATER = "2025-04-20T19:00Z"


@pytest.mark.parametrize(
    ("kind", "bad", "cause"),
    [
        ("results", result("3,1"), "another result in row 2"),
        ("results", result("2,"), "away_goals_90 is empty"),
        ("results", result("2.5,1"), "not a whole number"),
        ("results", result("-1,1"), "not a whole number"),
        ("results", result("1e999,1"), "not a whole number"),
        ("results", result(",", ",,,,home"), "no 90-minute score"),
        ("results", result("1,1", "1,0,,,"), "must include the first 90"),
        ("results", result("1,1", "1,1,3,3,"), "cannot end level"),
        ("results", result("1,1", "1,1,3,4,home"), "lost the shoot-out"),
        ("results", result(rest=",,,,Camelot"), "not home, away or a side"),
        ("results", result(sides="Avalon,AVA", kickoff=LATER), "are one team"),
        ("results", result(sides="Camelot,Avalon"), "Avalon cannot play both"),
        ("results", result(sides="Brigadoon,Avalon"), "the same way round"),
        ("results", result(sides=",Avalon"), "home is empty"),
        ("results", result(sides=f"{'x' * 201},Avalon"), "longer than 200"),
        ("results", result(sides="Came\0lot,Avalon"), "control character"),
        ("results", result(kickoff="9999-01-01"), "not in the years"),
        ("results", result(kickoff="0001-01-01T00:00+05:00"), "not a time"),
        ("odds", line("2.6,3.2,3"), "other odds .* in row 2"),
        ("odds", line("1,3.2,3"), "decimal odds are above 1"),
        ("odds", line("150,220,200"), "too far from 100%"),
        ("odds", line("6/4,3.2,3"), "not a decimal number"),
        ("odds", line("250%,3.2,3"), "not a decimal number"),
        ("odds", line("inf,3.2,3"), "not a decimal number"),
        ("odds", line(at="2025-03-13"), "no time of day"),
        ("odds", line(kickoff=LATER), f"The nearest is at {KICKOFF}"),
        ("forecasts", forecast("regulation,0.4,0.4,0.2"), "other probabilities .* in row 2"),
        ("forecasts", forecast("regulation,0.5,0.3,0.3"), "sum to 1.1"),
        ("forecasts", forecast("regulation,50,30,20"), "not 0 to 1"),
        ("forecasts", forecast("regulation,0.5,,0.5"), "no probability for draw"),
        ("forecasts", forecast("regulation,NaN,0.5,0.5"), "not a decimal number"),
        ("forecasts", forecast("regulation,1e-9999999,0.5,0.5"), "not a decimal number"),
        ("forecasts", forecast("advance,0.5,0.01,0.49"), "has no draw"),
        ("forecasts", forecast("corners,0.5,0.3,0.2"), "neither regulation nor advance"),
        ("forecasts", forecast(who="Market,Aviary"), "reserved"),
        ("forecasts", forecast(who="the  market,Aviary"), "reserved"),
        ("forecasts", forecast(who="Wren,The Market"), "reserved"),
        ("forecasts", forecast(who="Owl,Barn"), "An entrant has one lab"),
        ("forecasts", forecast(at="2025-03-14"), "no time of day.*--assume-in-time"),
        ("forecasts", forecast(at=""), "created_at is empty"),
        ("forecasts", forecast(sides="Brigadoon,Avalon"), "reversed"),
        ("forecasts", forecast(sides="Avalonn,Brigadoon"), "did you mean 'Avalon'.*--aliases"),
        ("forecasts", forecast(sides="Avalon,AVA"), "It has Avalon v Brigadoon at that time"),
        ("aliases", "ava,Brigadoon", "cannot mean both"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(load, kind, bad, cause):
    with pytest.raises(CommandError, match=rf"{kind}\.csv, row 3: .*{cause}"):
        load(**EVERYTHING | {kind: [*EVERYTHING[kind], bad]})

    assert not any(stored())


@pytest.mark.parametrize(
    ("kind", "bad", "cause"),
    [
        ("results", result(kickoff="2025-03-14T20:00Z"), "a stored kickoff cannot move"),
        ("odds", line("2.6,3.2,3"), "other odds .* in the archive"),
        ("forecasts", forecast("regulation,1,0,0"), "other probabilities .* in the archive"),
        ("forecasts", forecast(who="Owl,"), "already under 'Aviary'"),
        ("forecasts", forecast(sides="Brigadoon,Avalon", kickoff=LATER), "Add it with --results"),
        ("aliases", "AVA,Brigadoon", "would merge"),
    ],
)
def test_a_later_import_cannot_contradict_the_archive(load, kind, bad, cause):
    load(**EVERYTHING)
    before = stored()

    with pytest.raises(CommandError, match=rf"{kind}\.csv, row 2: .*{cause}"):
        load(**{kind: [bad]})

    assert stored() == before


@pytest.mark.parametrize("kind", ["live", "demo"])
def test_only_an_archive_takes_imports(load, kind):
    CompetitionFactory(slug="cup", kind=kind)

    with pytest.raises(CommandError, match=f"is a {kind} competition"):
        load(**EVERYTHING)


@pytest.mark.parametrize(
    ("slug", "name"), [("all", ""), ("a/b", ""), ("x" * 65, ""), ("\udcff", ""), ("cup", "x" * 201)]
)
def test_it_refuses_a_slug_or_name_that_cannot_be_stored(load, slug, name):
    with pytest.raises(CommandError, match="cannot be saved"):
        load("--name", name, slug=slug, **EVERYTHING)


def test_it_needs_a_file_and_takes_one_of_each_kind(load):
    with pytest.raises(CommandError, match="Give at least one of"):
        load()
    with pytest.raises(CommandError, match="--odds takes one file"):
        load("--odds", "more.csv", odds=[line()])


def test_queries_do_not_grow_with_the_matches(load):
    def queries(slug, count):
        with CaptureQueriesContext(connection) as captured:
            load(slug=slug, results=[result(kickoff=f"{2000 + n}-03-14") for n in range(count)])
        return len(captured)

    assert queries("many", 20) == queries("few", 2)
    assert [each["locks_at"] for each in rows("matches", "few")] == [
        "2000-03-14T00:00:00Z",
        "2001-03-14T00:00:00Z",
    ]


def test_queries_do_not_grow_with_the_forecasts(load):
    def queries(slug, revisions):
        times = [f"2025-03-13T12:00:00.{each:06}Z" for each in range(revisions)]
        with CaptureQueriesContext(connection) as captured:
            load(slug=slug, forecasts=[forecast(who=f"Owl,{slug}", at=at) for at in times])
        return len(captured)

    assert queries("many", BATCH + 1) == queries("few", 2) + 1
    assert Forecast.objects.count() == BATCH + 3
