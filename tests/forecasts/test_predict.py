import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from brier_cup.core.models import Claim
from brier_cup.demo.loopback import Response
from brier_cup.forecasts import budget, predict
from brier_cup.forecasts.answers import Malformed, read_forecast
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall
from tests.support.cup import counted, forecast, match, model, see
from tests.support.fakes import completion, sensible
from tests.support.helpers import in_hours, run

GOOD = '{"home": 0.5, "draw": 0.3, "away": 0.2}'
OTHER = '{"home": 0.1, "draw": 0.1, "away": 0.8}'


def error(status, **fields):
    return Response({"error": {"code": status, "message": "No.", **fields}}, status)


def says(content, **fields):
    return completion(content, **{"model": "acme/one", **fields})


def outcomes():
    return list(ModelCall.objects.order_by("id").values_list("outcome", flat=True))


@pytest.fixture
def one_due(openrouter):
    model()
    return see(in_hours(2))


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        f"Mexico are 58% {{maybe}}.\n```json\n{GOOD}\n```\nGood luck!",
        f"Draft: {OTHER} Final: {GOOD}",
        f'{GOOD} and the score {{"home": 2, "away": 0}}',
        f"<think>{OTHER}</think>{GOOD}",
        f"{GOOD}<think>{OTHER}",
        '{"home": 0.5, "draw": 0.3, "away": 0.2, "rationale": 7, "alt": ' + OTHER + "}",
        '{"home": 0.51, "draw": 0.306, "away": 0.204, "rationale": "two\nlines"}',
    ],
)
def test_the_forecast_is_the_last_valid_object(content):
    assert list(map(float, read_forecast(content, "regulation").probabilities.values())) == [
        0.5,
        0.3,
        0.2,
    ]


@pytest.mark.parametrize(
    "content",
    [
        "About 60%.",
        GOOD[:-8],
        f"<think>{GOOD}</think>Not sure.",
        '{"home": 0.6, "away": 0.4}',
        '{"home": true, "draw": false, "away": false}',
        '{"home": NaN, "draw": 0.5, "away": 0.5}',
        '{"home": 1e999999999, "draw": 0.5, "away": 0.5}',
        '{"a":' * 50_000,
    ],
    ids=lambda content: content[:30],
)
def test_anything_else_is_malformed(content):
    with pytest.raises(Malformed):
        read_forecast(content, "regulation")


def test_every_model_gets_the_same_prompt_once_and_all_at_once(openrouter):
    slugs = [model(f"lab{n}/model").slug for n in range(10)]
    see(in_hours(2))
    together = threading.Barrier(10, timeout=30)

    def meet(body):
        together.wait()
        return sensible(body)

    openrouter.usual = meet
    run("predict")
    assert "No forecast is due" in run("predict")

    assert sorted(call["model"] for call in openrouter.calls) == slugs
    [prompt] = {call["messages"][0]["content"] for call in openrouter.calls}
    assert "Home: Ayle" in prompt
    assert not any(word in prompt for word in ("odds", "Test Book", "+250"))
    assert counted() == [True] * 10
    call = ModelCall.objects.first()
    assert (call.prompt.text, call.cost) == (prompt, Decimal("0.01"))
    assert "Home form." in call.reply


def test_only_open_matches_inside_the_window_are_forecast(one_due):
    see(in_hours(25), id="far")
    see(in_hours(-1), id="past")
    see(in_hours(2), id="unknown-side", away="Group B Winner")
    see(in_hours(2), id="dummy-time", timeValid=False)
    for status in ("POSTPONED", "CANCELED", "FIRST_HALF", "FULL_TIME"):
        see(in_hours(2), status, id=status)
    run("predict")
    assert Forecast.objects.get().question == one_due.question


def test_a_second_leg_prices_the_tie_and_knows_the_first(openrouter):
    model()
    see(in_hours(-99), "FULL_TIME", (2, 1), id="0", home="Brill", away="Ayle", leg={"value": 1})
    see(in_hours(2), leg={"value": 2})
    run("predict")
    assert "First leg: Brill 2-1 Ayle" in openrouter.calls[0]["messages"][0]["content"]
    assert match()["forecasts"][0]["probabilities"] == {"home": 0.7, "away": 0.3}


def test_models_are_asked_again_only_after_a_postponement(one_due, openrouter):
    run("predict")
    delayed = in_hours(3)
    for kickoff, status, calls in [
        (delayed, "SCHEDULED", 1),
        (delayed, "POSTPONED", 1),
        (delayed, "SCHEDULED", 1),  # a flap
        (delayed, "POSTPONED", 1),
        (in_hours(20), "SCHEDULED", 2),
        (in_hours(200), "SCHEDULED", 2),  # put off without the word, to outside the window
        (in_hours(22), "SCHEDULED", 3),
    ]:
        see(kickoff, status)
        run("predict")
        assert len(openrouter.calls) == calls


def test_only_listed_parameters_are_sent(openrouter):
    model("warm/one"), model("cold/one"), see(in_hours(2))
    openrouter.catalogue = [
        {"id": "warm/one", "supported_parameters": ["temperature"]},
        {
            "id": "cold/one",
            "supported_parameters": [],
            "top_provider": {"max_completion_tokens": 8192},
        },
    ]
    run("predict")
    assert {call.entrant.slug: call.parameters for call in ModelCall.objects.all()} == {
        "warm/one": {"model": "warm/one", "max_tokens": 16000, "temperature": 0},
        "cold/one": {"model": "cold/one", "max_tokens": 8192},
    }
    assert [("temperature" in call) for call in sorted(openrouter.calls, key=str)] == [False, True]


def test_a_malformed_reply_gets_one_retry_that_says_what_was_wrong(one_due, openrouter):
    openrouter.script = [says(GOOD, finish="length")]
    run("predict")
    assert outcomes() == ["malformed", "answered"]
    first, second = (call["messages"][0]["content"] for call in openrouter.calls)
    assert second.startswith(first)
    assert "cut off at the token limit" in second.removeprefix(first)
    assert [call.prompt.text for call in ModelCall.objects.order_by("id")] == [first, second]


def test_two_malformed_replies_are_a_failure_and_never_a_default(one_due, openrouter):
    openrouter.usual = says("No idea.")
    with pytest.raises(CommandError, match="no JSON object"):
        run("predict")
    run("predict")
    assert (outcomes(), counted()) == (["malformed"] * 2, [])
    assert budget.spent_today().total == Decimal("0.02")


@pytest.mark.parametrize(
    "passing",
    [
        error(429),
        error(503),
        replace(error(429), status=200),
        replace(error(429), headers={"Retry-After": "0"}),
        error(402, metadata={"limit_source": "openrouter_in_flight_budget"}),
        error(404, availability={"retryable": True, "retry_after": 0.01}),
        Response(b"\n   \n"),
    ],
)
def test_a_passing_error_is_retried_and_stored(one_due, openrouter, passing):
    openrouter.script = [passing, passing]
    run("predict")
    assert outcomes() == ["error", "error", "answered"]


def test_retry_after_is_waited_for(one_due, openrouter):
    openrouter.script = [replace(error(429), headers={"Retry-After": "1"})]
    run("predict")
    first, second = ModelCall.objects.order_by("id")
    assert second.recorded_at - first.recorded_at >= timedelta(seconds=1)


def test_an_outage_is_rested_only_by_the_schedule_and_far_from_the_lock(openrouter):
    model(), see(in_hours(9), id="far"), see(in_hours(0.7), id="near")
    openrouter.usual = error(503)
    for _ in range(5):
        predict.predict(scheduled=True)
    assert len(openrouter.calls) == 12 + 15
    openrouter.usual = sensible
    predict.predict(scheduled=True)
    assert (counted("near"), counted("far")) == ([True], [])
    run("predict")
    assert counted("far") == [True]


@pytest.mark.parametrize(
    ("reply", "calls"), [(says(GOOD, model="rival/one"), 2), (Response(b" "), 6)]
)
def test_an_error_that_may_be_billed_is_not_bought_without_end(one_due, openrouter, reply, calls):
    openrouter.usual = reply
    for _ in range(5):
        predict.predict()
    assert len(openrouter.calls) == calls


def test_a_paid_call_is_kept_even_if_its_forecast_is_refused(one_due, openrouter):
    def overtaken(body):
        forecast(one_due, 0.2, 0.3, 0.5, asking=0)
        connection.close()
        return sensible(body)

    openrouter.usual = overtaken
    predict.predict()
    assert (outcomes(), budget.spent_today().total) == (["error"], Decimal("0.01"))


def test_an_answer_is_not_credited_to_a_slug_that_was_edited_meanwhile(one_due, openrouter):
    def edited(body):
        Entrant.objects.update(slug="acme/two")
        connection.close()
        return sensible(body)

    openrouter.usual = edited
    predict.predict()
    assert (outcomes(), counted()) == (["error"], [])


def test_a_vanishing_probability_is_zero(one_due, openrouter):
    openrouter.usual = says('{"home": 0.6, "draw": 0.4, "away": 1e-20000}')
    run("predict")
    assert Forecast.objects.get().probabilities["away"] == "0"


def test_the_first_calls_reserve_their_listed_price(openrouter, settings):
    settings.DAILY_BUDGET_USD = Decimal(1)
    model(), [see(in_hours(2), id=str(n)) for n in range(12)]
    openrouter.catalogue = [{"id": "acme/one", "pricing": {"completion": "0.000025"}}]
    openrouter.usual = replace(says(GOOD, cost=0.4), delay=0.5)
    predict.predict()
    assert budget.spent_today().total == Decimal("1.2")


def test_a_bad_slug_fails_alone_and_is_not_retried(one_due, openrouter):
    model("gone/model")
    openrouter.usual = lambda body: error(404) if "gone" in body["model"] else sensible(body)
    with pytest.raises(CommandError, match=r"gone/model .* HTTP 404"):
        run("predict")
    assert (len(openrouter.calls), counted()) == (2, [True])


@pytest.mark.parametrize("status", [401, 402])
def test_a_refused_key_stops_the_run_and_is_not_stored(one_due, openrouter, settings, status):
    settings.MODEL_CONCURRENCY = 1
    model("other/model")
    openrouter.usual = error(status, message=f"Bad key {openrouter.KEY}", user_id="user_private")
    with pytest.raises(CommandError, match="refused the key") as failure:
        run("predict")
    call = ModelCall.objects.get()
    kept = f"{failure.value} {call.error} {call.response}"
    assert openrouter.KEY not in kept
    assert "user_private" not in kept


def test_padding_does_not_stretch_the_deadline(one_due, openrouter, settings):
    settings.MODEL_DEADLINE_SECONDS = 0.5
    openrouter.usual = replace(says(GOOD), delay=20)
    with pytest.raises(CommandError, match=r"no complete reply within 0\.5 s"):
        run("predict")
    assert set(ModelCall.objects.values_list("cost", "charged")) == {(None, budget.FIRST_ESTIMATE)}


def test_a_reply_that_arrives_after_the_start_is_kept_as_late(one_due, openrouter):
    def slow(body):
        see(in_hours(2), "FIRST_HALF")
        connection.close()
        return sensible(body)

    openrouter.usual = slow
    run("predict")
    assert [(each["counted"], each["late"]) for each in match()["forecasts"]] == [(False, True)]


@pytest.mark.parametrize(
    ("served", "answered", "flagged"),
    [
        ("acme/one-2026", True, False),
        ("acme/one-unfamiliar", True, True),
        ("acme/two", False, True),
        ("rival/one", False, True),
    ],
)
def test_another_models_answer_is_never_credited(one_due, openrouter, served, answered, flagged):
    openrouter.catalogue = [
        {"id": "acme/one", "canonical_slug": "acme/one-2026"},
        {"id": "acme/two"},
    ]
    openrouter.usual = says(GOOD, model=served)
    predict.predict()
    assert (Forecast.objects.exists(), ModelCall.objects.get().served_unexpected) == (
        answered,
        flagged,
    )


@pytest.mark.parametrize(("cost", "limit"), [(0.05, "0.15"), (None, "0.15"), (0.01, "0.03")])
def test_the_budget_halts_calls_and_says_so(openrouter, settings, client, cost, limit):
    settings.DAILY_BUDGET_USD = Decimal(limit)
    model()
    for n in range(8):
        see(in_hours(2), id=str(n))
    openrouter.usual = says(GOOD, cost=cost)
    with pytest.raises(CommandError, match="daily budget"):
        run("predict")
    assert len(openrouter.calls) == 3
    assert "model calls are halted" in client.get("/").text

    settings.DAILY_BUDGET_USD = Decimal(20)
    run("predict")
    assert len(openrouter.calls) == Forecast.objects.count() == 8


def test_racing_runs_pay_for_each_forecast_once(openrouter):
    for n in range(4):
        model(f"lab{n}/model"), see(in_hours(2), id=str(n))
    openrouter.usual = lambda body: replace(sensible(body), delay=0.3)

    def race(_):
        try:
            return predict.predict().problems
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(race, range(3))) == [[], [], []]
    assert len(openrouter.calls) == Forecast.objects.count() == 16


def test_a_dead_workers_claim_expires(one_due):
    [errand] = predict.due()
    Claim.objects.create(key=errand.key, holder=1, expires_at=in_hours(1))
    run("predict")
    assert counted() == []
    Claim.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    run("predict")
    assert counted() == [True]


def test_without_a_key_nobody_is_asked(one_due, openrouter, settings):
    settings.OPENROUTER_API_KEY = ""
    assert "OPENROUTER_API_KEY is not set" in run("predict")
    assert openrouter.calls == []
