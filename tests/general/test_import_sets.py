import re
from datetime import UTC, date, datetime

import pytest
from django.core.management import CommandError

from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.general.models import HeldResult, Origin
from brier_cup.markets.models import Line
from brier_cup.settlement.models import Result
from tests.support.forecastbench import (
    DUE,
    content,
    import_set,
    market,
    resolved,
    series,
    write,
    written,
)
from tests.support.helpers import SHARED, by_entrant, capture, needs_shared, run

pytestmark = pytest.mark.usefixtures("db")


def board():
    return by_entrant("standings", "fb", "--by", "model")


def facts():
    return [each.objects.count() for each in (Question, Line, Result, HeldResult, Forecast)]


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("name", ["2024-07-21-human", "2025-10-26-llm", "2026-03-01-llm"])
def test_a_real_set_gives_its_reference_values(name):
    expected = capture("forecastbench/expected.json")["sets"][f"{name}.json.gz"]
    files = (SHARED / f"forecastbench/{n}.json.gz" for n in (name, f"{name[:10]}_resolution_set"))

    told = run("import_questions", "fb", "--forecastbench", *files)

    markets, of_series = (Question.objects.filter(lines__isnull=each) for each in (False, True))
    counted = markets.exclude(results=None).count()
    skipped = re.search(r"([\d,]+) combination rows", told)
    assert {
        "as_of": expected["as_of"],
        "market_questions": markets.count(),
        "market_resolved": counted + HeldResult.objects.count(),
        "market_counted": counted,
        "market_counted_yes": markets.filter(results__outcome="first").count(),
        "market_brier": round(board()["market"]["brier"], 6),
        "series_questions": of_series.count(),
        "series_resolved": of_series.exclude(results=None).count(),
        "series_resolved_yes": of_series.filter(results__outcome="first").count(),
        "combination_rows": int(skipped[1].replace(",", "")) if skipped else 0,
    } == expected


def test_a_market_is_priced_and_a_series_is_asked_for_each_date(tmp_path):
    rows = [resolved(), resolved("s", 0.0, source="fred"), resolved(["m", "s"]), resolved("else")]
    questions = [
        market(),
        market(source="infer", closes="2525-01-01"),
        series(),
        market(["a", "b"]),
    ]

    told = import_set(tmp_path, questions=questions, resolutions=rows)

    first, same_id, week, month = Question.objects.order_by("pk")
    assert first.locks.get().locks_at == datetime(2025, 3, 2, 23, 59, 59, tzinfo=UTC)
    assert first.brief.criteria == "Yes if it does.\n\nAs at https://example.org."
    assert (first.origin.background, same_id.origin.closes_at.year) == ("", 2525)
    assert week.title == "Higher on 2025-03-09 than on 2025-03-02?"
    assert week.brief.criteria.startswith("In {percent}.")
    assert week.origin.background == "Value on 2025-02-20: 0.25. The rate."
    assert month.origin.resolution_date == date(2025, 4, 1)
    assert week.event == month.event
    assert len({first.event, same_id.event, week.event}) == 3
    assert {each.question for each in Line.objects.all()} == {first, same_id}
    assert {r.question: r.outcome for r in Result.objects.all()} == {first: "first", week: "second"}
    assert {slug: (row["n"], row["brier"]) for slug, row in board().items()} == {
        "market": (1, pytest.approx(0.08)),
        "baseline/coin-flip": (2, 0.5),
    }
    assert told.count("Skipped 1 combination row") == 2
    assert "Skipped 1 result of questions that are not in the archive" in told
    (credit,) = set(Origin.objects.values_list("credit", flat=True))
    assert "CC BY-SA 4.0" in credit
    assert credit in told


def test_a_repeat_adds_nothing_and_a_later_file_settles_more(tmp_path):
    files = {
        "questions": [market(), market("late")],
        "resolutions": [resolved(), written("2025-03-31")],
    }
    assert "Held 1 result" in import_set(tmp_path, **files)
    before = facts()

    assert "Questions: 0 added, 2 already there." in import_set(tmp_path, **files)
    assert facts() == before == [2, 2, 0, 1, 2]

    import_set(tmp_path, resolutions=[resolved(), resolved("late", 0), written("2025-04-01")])
    assert facts() == [2, 2, 2, 0, 2]


def test_a_market_that_recurs_is_one_event_and_each_set_settles_its_own(tmp_path):
    later = write(tmp_path, "2025-03-16", questions=[market(price="0.9")])

    import_set(tmp_path, "--forecastbench", later, questions=[market()], resolutions=[resolved()])

    first, second = Question.objects.order_by("pk")
    assert first.event == second.event != ""
    assert Result.objects.get().question == first


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ({"questions": [market(price="1.2")]}, r"questions.json, metaculus id 'm', row 1: .*'1.2'"),
        ({"questions": [market(price="NaN")]}, "'NaN', which is not a decimal number"),
        ({"questions": [market(closes="soon")]}, "market_info_close_datetime is 'soon"),
        (
            {"questions": [market(question=None)]},
            "id 'm', row 1: a question needs an id and a text",
        ),
        ({"questions": [market(), market(price="0.7")]}, "row 2: it already has another price"),
        ({"questions": [series(dates=["x"])]}, "id 's', row 1: a resolution date is 'x'"),
        ({"questions": [market(), 3]}, "row 2: it is not a JSON object"),
        ({"questions": []}, "no question"),
        ({"resolutions": [resolved(to=0.5)]}, r"resolutions.json, metaculus id 'm'.* no outcome"),
        ({"resolutions": [resolved(resolved=None)]}, "resolved is empty"),
        ({"resolutions": [resolved(), resolved(to=0)]}, "row 2: the result 'No' contradicts"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(tmp_path, lists, cause):
    with pytest.raises(CommandError, match=cause):
        import_set(tmp_path, **{"questions": [market()]} | lists)

    assert not Competition.objects.filter(slug="fb").exists()


def test_a_few_bad_rows_can_be_left_out(tmp_path):
    told = import_set(tmp_path, "--skip-bad-rows", questions=[market(), market("bad", price="2")])

    assert "Left out row 2: freeze_datetime_value is '2'" in told
    assert Origin.objects.get().source_id == "m"


def test_files_that_do_not_belong_together_are_refused(tmp_path):
    import_set(tmp_path, questions=[market()], resolutions=[resolved()])
    questions, before = write(tmp_path, questions=[market(), market("new")]), facts()
    other = write(tmp_path, "2025-03-16", resolutions=[resolved()])
    (cut := tmp_path / "cut.json").write_bytes(questions.read_bytes()[:-9])
    (undated := tmp_path / "undated.json").write_text('{"questions": []}')

    for files, cause in [
        ([questions, other], "16-resolutions.json resolves another set.*2025-03-16.*2025-03-02"),
        ([other], "due on 2025-03-16, which fb does not hold"),
        ([other, questions], "is a resolution file, not a question set"),
        ([questions, write(tmp_path, resolutions=[resolved(to=0)])], "id 'm'.*stored one, 'Yes'"),
        ([cut], "cut.json is not JSON, or was cut short"),
        ([undated], "undated.json: forecast_due_date is empty"),
        (["2025-13-01"], "not a due date"),
    ]:
        with pytest.raises(CommandError, match=cause):
            run("import_questions", "fb", "--forecastbench", *files)
    assert facts() == before


def forecast(id="m", p=0.9, source="metaculus", **more):
    return {"id": id, "source": source, "forecast": p, "resolution_date": None} | more


def import_forecasts(folder, *listed, **heading):
    path = write(folder, forecasts=listed, organization="Us", model="Owl", **heading)
    return run("import_questions", "fb", "--forecasts", path)


def test_a_forecast_set_is_scored(tmp_path):
    rows = [resolved(), resolved("s", 0, source="fred")]
    import_set(tmp_path, questions=[market(), series()], resolutions=rows)
    listed = [
        forecast(reasoning="It will."),
        forecast("s", 0.2, "fred", resolution_date="2025-03-09"),
        forecast("s", 1, "fred", resolution_date="2025-04-01"),
        forecast(["m", "s"]),
    ]

    import_forecasts(tmp_path, *listed, model_organization="Aviary")

    assert (board()["Owl"]["n"], board()["Owl"]["brier"]) == (2, pytest.approx(0.05))
    assert Entrant.objects.get(slug="Owl").lab.name == "Aviary"
    assert Forecast.objects.filter(rationale="It will.").exists()
    assert "0 added, 3 already" in import_forecasts(tmp_path, *listed, model_organization="Aviary")
    for wrong, cause in [
        (forecast(p=-0.1), "id 'm', row 1: forecast is '-0.1'"),
        (forecast(p=0.5), "already has other probabilities"),
        (forecast("x"), "no such question as 'x'"),
        (forecast("s", source="fred"), "2 questions have the id 's'. Say which, with resolution_"),
    ]:
        with pytest.raises(CommandError, match=cause):
            import_forecasts(tmp_path, wrong, model_organization="Aviary")


def test_each_person_in_a_forecast_set_is_an_entrant(tmp_path):
    import_set(tmp_path, questions=[market()], resolutions=[resolved()])

    import_forecasts(tmp_path, forecast(user_id="a"), forecast(p=0.5, user_id="b"))

    assert set(board()) == {"market", "baseline/coin-flip", "Owl a", "Owl b"}


QUESTIONS = f"/datasets/question_sets/{DUE}-llm.json"
RESOLUTIONS = f"/datasets/resolution_sets/{DUE}_resolution_set.json"


@pytest.fixture
def published(settings):
    files = {QUESTIONS: Response(content(questions=[market()]))}
    with LoopbackServer(lambda asked: files.get(asked.path, Response(b"Not Found", 404))) as site:
        settings.FORECASTBENCH_URL = site.url
        yield files


def test_a_set_is_fetched_by_its_date_and_again_once_it_has_resolutions(published):
    assert "no resolution file yet" in run("import_questions", "fb", "--forecastbench", DUE)
    published[RESOLUTIONS] = Response(content(resolutions=[resolved()]))

    run("import_questions", "fb", "--forecastbench", DUE)

    assert board()["market"]["n"] == 1


@pytest.mark.parametrize(
    ("due", "files", "cause"),
    [
        (DUE, {RESOLUTIONS: Response(b"", 503)}, "resolution_set.json was not downloaded.*503"),
        (DUE, {QUESTIONS: Response(b"<html>")}, "llm.json is not JSON"),
        ("2025-03-03", {}, "is gone.*Check FORECASTBENCH_URL"),
        (
            "2025-03-03",
            {QUESTIONS.replace(DUE, "2025-10-26"): Response(b"{}")},
            "no set due on 2025-03-03",
        ),
    ],
)
def test_a_failed_download_stores_nothing(published, due, files, cause):
    published.update(files)

    with pytest.raises(CommandError, match=cause):
        run("import_questions", "fb", "--forecastbench", due)

    assert not Question.objects.exists()
