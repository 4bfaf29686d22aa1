"""Real replies, through `predict`. They answered another prompt, so their keys are renamed."""

import json
from decimal import Decimal

import pytest
from django.core.management import CommandError

from brier_cup.demo.loopback import Response
from brier_cup.forecasts import runner
from brier_cup.forecasts.answers import Malformed, read_forecast
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall
from brier_cup.forecasts.predict import predict
from tests.support.cup import default_roster, model, see
from tests.support.helpers import SHARED, capture, in_hours, needs_shared, run

pytestmark = needs_shared

MALFORMED, FINAL, PASSING = ["malformed"] * 2, ["error"], ["error"] * 3
EXPECTED = {
    "forecast_anthropic": [0.58, 0.25, 0.17],
    "forecast_deepseek": [0.55, 0.25, 0.2],
    "forecast_google": [0.65, 0.22, 0.13],
    "forecast_mistral": [0.45, 0.3, 0.25],
    "forecast_openai": [0.54, 0.26, 0.2],
    "forecast_qwen": [0.52, 0.26, 0.22],
    "forecast_xai": [0.57, 0.26, 0.17],
    "messy_fenced": [0.52, 0.27, 0.21],
    "messy_prose_then_fence": [0.67, 0.22, 0.11],
    "messy_prose_then_fence_2": [0.68, 0.24, 0.08],
    "messy_think_tags": [0.55, 0.3, 0.15],
    **dict.fromkeys(
        """messy_cut_off_length messy_fragment_with_stop messy_no_answer_with_stop
        messy_repair_cut_off empty_content_length empty_content_stop refusal keepalive_whitespace
        chat_byok_cost_zero chat_json_schema chat_minimax_null_finish chat_moonshot
        chat_zai""".split(),  # noqa: SIM905
        MALFORMED,
    ),
    "chat_model_fallback": FINAL,
    "error_400_effort_unsupported": FINAL,
    "error_400_unknown_slug": FINAL,
    "error_401": FINAL,
    "error_402_credits": FINAL,
    "error_404_retired_slug": FINAL,
    "error_402_in_flight": PASSING,
    "error_429_retry_after": PASSING,
    "error_429_upstream": PASSING,
    "error_inside_200": PASSING,
    "error_inside_choice": PASSING,
}
COSTS = {
    "forecast_anthropic": Decimal("0.013065"),
    "empty_content_length": Decimal("0.0087923"),
    "chat_byok_cost_zero": Decimal("0.000059"),
    "chat_model_fallback": None,
    "error_inside_200": 0,
}
CALLS = [
    path
    for path in sorted((SHARED / "openrouter").glob("*.json"))
    if not path.name.startswith(("models_", "answers_"))
]


@pytest.mark.parametrize("path", CALLS, ids=lambda path: path.name)
def test_each_capture_ends_as_the_right_forecast_or_failure(openrouter, monkeypatch, path):
    name, call, waits = path.name.split(".")[0], capture(path), []
    body = call.get("body_text") or json.dumps(call["body"])
    for theirs, ours in (("home_win", "home"), ("draw", "draw"), ("away_win", "away")):
        body = body.replace(f"{theirs}_90_prob", ours)
    openrouter.usual = Response(body.encode(), call["status"], call.get("headers", {}))
    openrouter.catalogue = capture("openrouter/models_2026-08-22.json")["data"]
    Entrant.objects.filter(pk=model().pk).update(slug=call["request"].get("model", "any/model"))
    see(in_hours(2))

    def without_waiting(error, backoff=runner._backoff):
        waits.append(backoff(error))
        return bool(waits[-1])

    monkeypatch.setattr(runner, "_backoff", without_waiting)
    predict()

    calls = list(ModelCall.objects.order_by("id"))
    if forecast := Forecast.objects.first():
        assert [float(p) for p in forecast.chances.values()] == EXPECTED[name]
    else:
        assert [each.outcome for each in calls] == EXPECTED[name]
    if name in COSTS:
        assert calls[0].cost == COSTS[name]
    if "headers" in call:
        assert waits[0] == int(call["headers"]["Retry-After"])


def test_a_percentage_in_prose_is_no_forecast():
    for answer in capture("openrouter/answers_percent_prose.json"):
        with pytest.raises(Malformed):
            read_forecast(answer["content"], "advance")


def test_the_default_roster_is_in_the_catalogue_and_a_vanished_slug_is_named(openrouter):
    default_roster()
    openrouter.catalogue = capture("openrouter/models_2026-08-22.json")["data"]
    assert "Checked 10 slugs" in run("check_roster")
    openrouter.catalogue = capture("openrouter/models_later.constructed.json")["data"]
    with pytest.raises(CommandError, match="does not list anthropic/claude-opus-5"):
        run("check_roster")
