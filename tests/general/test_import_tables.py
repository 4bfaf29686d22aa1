import json

import pytest
from django.core.management import CommandError

from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.general.models import HeldResult
from brier_cup.markets.models import Line
from brier_cup.settlement.models import Result
from tests.support.helpers import by_entrant, run

pytestmark = pytest.mark.usefixtures("db")

QUESTIONS = """\
id,text,lock,outcomes,price,price_time,result
rain,Will it rain?,2025-03-14T12:00Z,,0.7,2025-03-13,yes
vote,"Who wins, if anyone?",2025-03-14T12:00Z,Red|Blue|None,0.5|0.3|0.2,2025-03-14T11:00Z,None
"""
FORECASTS = """\
id,entrant,probability,created_at
rain,Owl,0.9,2025-03-13
vote,Owl,0.2|0.2|0.6,2025-03-13
"""
LOCK = "2025-03-14T12:00Z"


def lines(*objects):
    return "".join(f"{json.dumps(each, ensure_ascii=False)}\r" for each in objects)


@pytest.fixture
def load(tmp_path):
    def load(*options, slug="mine", **files):
        for kind, text in files.items():
            (tmp_path / kind).write_bytes(text.encode() if isinstance(text, str) else text)
            options += f"--{kind}", tmp_path / kind
        return run("import_questions", slug, *options)

    return load


def briers():
    board = by_entrant("standings", "mine", "--by", "model")
    return {slug: round(row["brier"], 4) for slug, row in board.items()}


AS_LINES = {
    "questions": lines(
        {
            "id": 1,
            "text": "Rain?",
            "lock": LOCK,
            "price": 0.7,
            "price_time": "2025-03-13",
            "result": True,
        },
        {
            "ID": "vote",
            "question": "Who\u2028wins?",
            "locks_at": LOCK,
            "outcomes": ["Red", "Blue|Green", "None"],
            "price": [0.5, 0.3, 0.2],
            "price_time": "2025-03-13",
            "result": "none",
        },
    ),
    "forecasts": lines(
        {"id": 1, "entrant": "Owl", "probability": {"No": 0.1}, "created_at": "2025-03-13"},
        {
            "id": "vote",
            "entrant": "Owl",
            "probabilities": {"None": 0.6, "red": 0.2, "Blue|Green": 0.2},
            "created_at": "2025-03-13",
        },
    ),
}
FROM_EXCEL = {
    "questions": QUESTIONS.replace("2025-03-14T12:00Z", "14/03/2025 12:00")
    .replace("id,text", "My questions\r\nID,Question")
    .encode("utf-16"),
    "forecasts": FORECASTS.replace(",", ";").replace("0.9", "90%").replace(".", ","),
}


@pytest.mark.parametrize(
    "files", [{"questions": QUESTIONS, "forecasts": FORECASTS}, AS_LINES, FROM_EXCEL]
)
def test_questions_and_forecasts_score_and_a_repeat_adds_nothing(load, files):
    load(**files)
    told = load(**files)

    assert briers() == {"Owl": 0.13, "market": 0.58, "baseline/coin-flip": 0.5833}
    assert told.count("0 added, 2 already there") == 3
    assert [each.objects.count() for each in (Question, Line, Result, Forecast)] == [2, 2, 2, 4]


def test_a_later_file_adds_prices_and_results(load):
    load(questions=f"id,text,lock\nrain,Will it rain?,{LOCK}\n")

    assert "Added 1 price" in load(questions=QUESTIONS)
    assert briers()["market"] == 0.58


def test_an_early_result_is_held_and_a_void_is_not(load):
    load(
        questions="id,text,lock,close,result,event\n"
        f"a,A?,{LOCK},2099-01-01,1,e\nb,B?,{LOCK},2099-01-01,void,e\nc,C?,{LOCK},,NA,\n"
    )

    assert (HeldResult.objects.get().outcome, Result.objects.get().outcome) == ("first", "")
    assert Question.objects.filter(event="e").count() == 2


def test_only_the_last_forecast_before_the_lock_scores(load):
    more = f"rain,Owl,1,2025-03-14T11:59Z\nrain,Owl,0,{LOCK}\nrain,Owl,0.9,2025-03-13\n"

    told = load(questions=QUESTIONS, forecasts=FORECASTS + more)

    assert briers()["Owl"] == 0.12
    for said in ("1 repeated row", "1 late row, at or after the lock", "Owl (1)"):
        assert said in told


def test_undated_rows_count_only_on_request(load):
    files = {
        "questions": f"id,text,lock,price,result\nrain,Rain?,{LOCK},0.7,Yes\n",
        "forecasts": "id,entrant,probability\nrain,Owl,0.9\n",
    }
    with pytest.raises(CommandError, match=r"row 2: price_time .*--assume-in-time"):
        load(**files)

    load("--assume-in-time", "--no-baselines", **files)

    assert briers() == {"Owl": 0.02, "market": 0.18}


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("questions", "0.7", "1.7", "questions, row 2: price is '1.7', which is not a probability"),
        ("questions", "yes", "maybe", "row 2: result is 'maybe', which is not one of Yes, No"),
        ("questions", "yes", "no", "row 2: the result 'No' contradicts the stored one, 'Yes'"),
        ("questions", "0.7", "0.6", "row 2: it already has another price"),
        ("questions", "0.5|", "", "row 3: it needs a probability for each of Red, Blue, None"),
        ("questions", "T11", "T13", "row 3: the price's time must be before the lock"),
        ("questions", "rain?", "snow?", "row 2: .*text and outcomes cannot change"),
        ("questions", "?,2025-03-14", "?,2025-03-15", "row 2: the id 'rain' also locks at"),
        ("questions", "Blue", "red", "row 3: Two outcomes have the same name"),
        ("questions", "lock,", "when,", "the header lacks lock"),
        ("forecasts", "0.9", "90", "forecasts, row 2: probability is '90'"),
        ("forecasts", "0.9", "", "row 2: probability is empty"),
        ("forecasts", "0.9", "0.9|0.1|0", "row 2: it needs a probability for each of Yes, No"),
        ("forecasts", "0.9", '"{""Maybe"": 1}"', "row 2: the outcome 'Maybe' is not one of"),
        ("forecasts", "0.6", "0.9", "row 3: the probabilities sum to 1.3"),
        ("forecasts", "rain", "snow", "row 2: mine has no such question as 'snow'"),
        ("forecasts", "03-13", "03-14", "row 2: created_at is the lock's day"),
        ("forecasts", "Owl", "The Market", "row 2: entrant is 'The Market', which is reserved"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(load, kind, old, new, cause):
    load("--no-baselines", questions=QUESTIONS)
    files = {"questions": f"{QUESTIONS}new,New?,{LOCK},,,,\n", "forecasts": FORECASTS}

    with pytest.raises(CommandError, match=cause):
        load(**files | {kind: files[kind].replace(old, new)})

    assert (Question.objects.count(), Forecast.objects.count()) == (2, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (AS_LINES["questions"] + '\r\n{"id": ', "row 4: it is not one whole JSON object"),
        (AS_LINES["questions"] + "[1]", "row 3: it is not a JSON object"),
        (AS_LINES["questions"] + "[" * 9999, "row 3: .*nested too deeply"),
        (lines({"id": 1, "text": "A?"}), "no line with the key lock"),
        (lines({"id": 1, "text": "A?", "title": "B?"}), "row 1: it has text more than once"),
        (lines({"questions": []}), "Give it as --forecastbench"),
        (json.dumps([{"id": 1}], indent=1), "one JSON list"),
    ],
    ids=range(7),
)
def test_broken_json_lines_are_named(load, text, cause):
    with pytest.raises(CommandError, match=cause):
        load(questions=text)


def test_a_few_bad_rows_can_be_left_out(load):
    told = load(
        "--skip-bad-rows",
        questions=f"{QUESTIONS}bad,,{LOCK},,,,Yes\n",
        forecasts=f"{FORECASTS}bad,Owl,0.5,2025-03-13\n",
    )

    assert told.count("Left out row 4") == 2
    assert briers()["Owl"] == 0.13


def test_an_id_that_two_sources_share_needs_its_source(load):
    load(questions=f"id,text,lock,source,result\n1,A?,{LOCK},a,Yes\n1,B?,{LOCK},b,No\n")

    with pytest.raises(CommandError, match="Say which, with source"):
        load(forecasts="id,entrant,probability,created_at\n1,Owl,1,2025-03-13\n")
    load(forecasts="id,entrant,probability,created_at,source\n1,Owl,1,2025-03-13,b\n")

    assert briers()["Owl"] == 2


def test_a_replayed_setup_takes_no_imported_forecast(load):
    load(questions=QUESTIONS)
    coin = Entrant.objects.get(slug="baseline/coin-flip", archive__slug="mine")
    Entrant.objects.create(
        slug="owl", name="owl", lab=coin.lab, kind=Entrant.Kind.REPLAY, archive=coin.archive
    )

    with pytest.raises(CommandError, match=r"row 2: 'Owl' is the name of a replayed setup"):
        load(forecasts=FORECASTS)


@pytest.mark.parametrize("about", [{"kind": "archive"}, {"kind": "live", "family": "general"}])
def test_only_an_archive_of_general_questions_takes_them(load, about):
    Competition.objects.create(slug="mine", name="Mine", **about)

    with pytest.raises(CommandError, match="not an archive of general questions"):
        load(questions=QUESTIONS)
