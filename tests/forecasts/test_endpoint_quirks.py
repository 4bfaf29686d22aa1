"""Servers that refuse parameters, refuse keys oddly, or drop part of a prompt."""

import json

import pytest

from brier_cup.demo.loopback import Response
from brier_cup.forecasts import diagnosis, endpoints, predict, roster
from brier_cup.forecasts.amendments import overlaid
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall
from tests.support.cup import see, with_setup
from tests.support.endpoints import GOOD, KEY, SLUG, VARIABLE, matches, seat, stored
from tests.support.fakes import completion, sensible
from tests.support.helpers import SHARED, in_hours, run

CASES = SHARED.parent / "cases"
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="needs the cases in ../shared")
USUAL = {"model": SLUG, "max_tokens": 16_000, "temperature": 0}


def case(path, status=200):
    return Response((CASES / path).read_bytes(), status)


def refusing(when, said, status=400):
    return lambda body: Response({"detail": said}, status) if when(body) else sensible(body)


def asked(server):
    return [{k: v for k, v in each.items() if k != "messages"} for each in server.calls]


def chances():
    return [[float(p) for p in each.chances.values()] for each in Forecast.objects.all()]


def refuse_keys(server, refusal):
    """As Gemini does, before it looks at the request."""
    server.respond = lambda request: (server.requests.append(request), refusal)[1]


@needs_cases
@pytest.mark.parametrize(
    ("name", "outcomes"),
    [
        ("content-as-parts", ["answered"]),
        ("other-think-tags", ["malformed", "malformed"]),
        ("token-limit-wording", ["error", "answered"]),
    ],
)
def test_the_shared_cases(server, name, outcomes):
    seat(server.base_url), matches(1)
    limited = (CASES / name / "error.json").exists()
    server.usual = lambda body: (
        case(f"{name}/error.json", 400)
        if limited and body.get("max_tokens", 0) > 2048
        else case(f"{name}/reply.json")
    )
    predict.predict()
    assert [each.outcome for each in ModelCall.objects.order_by("id")] == outcomes
    assert chances() == [[0.5, 0.3, 0.2]] * outcomes.count("answered")


@pytest.mark.parametrize(
    ("when", "said", "accepted", "refused"),
    [
        (lambda b: "max_tokens" in b, "Output Tokens above 2048", {"temperature": 0}, 1),
        (lambda b: "max_tokens" in b, "Valeur trop grande", {"temperature": 0}, 1),
        (lambda b: "temperature" in b, "Bad Request", {}, 2),
        (
            lambda b: b.get("temperature") == 0 and b.get("top_p") != 1,
            "top_p must be 1 when using greedy sampling.",
            {**USUAL, "top_p": 1},
            1,
        ),
        (lambda b: "temperature" in b, "No greedy sampling here.", {"max_tokens": 16_000}, 2),
    ],
)
def test_a_refusal_in_any_words_is_not_sent_again(server, when, said, accepted, refused):
    seat(server.base_url)
    server.usual = refusing(when, said, 422)
    for number in (1, 2):
        matches(number), run("predict")
    assert asked(server)[refused:] == [{"model": SLUG, **accepted}] * 2


def test_guesses_that_did_not_help_are_forgotten(server):
    seat(server.base_url), matches(1)
    server.usual = refusing(lambda body: True, "Content policy")
    assert "Content policy" in predict.predict().problems[0]
    assert [len(each) for each in asked(server)] == [3, 2, 1]
    server.usual = sensible
    run("predict")
    assert asked(server)[3:] == [USUAL]


def test_one_errands_refusal_does_not_change_anothers_request(server):
    seat(server.base_url), matches(1)
    server.usual = lambda body: Response({}, 400 if "max_tokens" in body else 404)
    predict.predict()
    refused, model = ModelCall.objects.get(http_status=400), roster.named(SLUG)
    assert "max_tokens" not in endpoints.parameters(model, refused.errand)
    assert endpoints.parameters(model, "another") == USUAL


def test_tuning_is_sent_in_the_servers_dialect_until_it_is_removed(server):
    seat(server.base_url), roster.twin(SLUG)
    server.usual = refusing(lambda body: "max_tokens" in body, "Use max_completion_tokens.")
    for number, (limit, effort, sent) in enumerate(
        [
            (900, "low", {"max_completion_tokens": 900, "reasoning_effort": "low"}),
            (None, "", {"max_completion_tokens": 16_000}),
        ]
    ):
        Entrant.objects.filter(slug=SLUG).update(max_tokens=limit, effort=effort)
        matches(number + 1), run("predict")
        answers = Forecast.objects.order_by("-id")[:2]
        assert [each.call.parameters for each in answers] == [
            {"model": SLUG, "temperature": 0, **sent}
        ] * 2


def test_a_tuned_limit_is_sent_after_the_usual_one_was_refused_and_is_never_dropped(server):
    seat(server.base_url), matches(1)
    server.usual = refusing(lambda body: body.get("max_tokens", 0) > 2048, "Too many tokens.")
    run("predict"), matches(2)
    for limit in (4000, 2000):
        Entrant.objects.filter(slug=SLUG).update(max_tokens=limit)
        predict.predict()
    assert [each.get("max_tokens") for each in server.calls] == [16_000, None, 4000, 2000]


def test_what_is_fixed_wins_and_a_request_has_one_limit():
    fixed = {"max_completion_tokens": 5, "temperature": 1}
    assert overlaid(USUAL, fixed) == {"model": SLUG, **fixed}
    assert overlaid(fixed, {"max_tokens": 9}) == {"temperature": 1, "max_tokens": 9}


@pytest.mark.parametrize(
    ("fixed", "said", "amendable"),
    [
        ({"temperature": 1}, "temperature is not supported", False),
        ({"temperature": 1}, "max_tokens is too large", True),
        ({"max_tokens": 5}, "Use max_completion_tokens", False),
        ({"max_tokens": 5}, "Bad Request", True),
        ({"max_tokens": 5, "temperature": 1}, "Bad Request", False),
        ({"response_format": {}}, "response_format is not supported", False),
    ],
)
def test_a_fault_is_amendable_only_if_the_next_request_differs(server, fixed, said, amendable):
    seat(server.base_url)
    server.usual = refusing(lambda body: True, said)
    sent = overlaid(USUAL, fixed)
    done = endpoints.complete(roster.named(SLUG), sent, "Hello", 30, fixed=fixed)
    assert done.fault.amendable is amendable


def test_a_setups_parameters_are_never_learnt_as_defaults(server):
    where = f'model = "{SLUG}"\nbase_url = "{server.base_url}"\n'
    own = "[parameters]\nmax_completion_tokens = 50\ntop_p = 0.5\nseed = 1"
    setup = with_setup("mine", where + own)
    server.usual = completion("Who knows?", model=SLUG)
    see(in_hours(2)), predict.predict()
    assert server.calls[0]["seed"] == 1
    assert "seed" not in endpoints.parameters(setup)
    assert endpoints.parameters(with_setup("mine", where)) == USUAL


def test_doctor_tries_a_setups_endpoint(server):
    server.key, server.catalogue = KEY, [{"id": SLUG}]
    with_setup("mine", f'model = "{SLUG}"\nbase_url = "{server.base_url}"')
    [found] = diagnosis._endpoints()
    assert ("wants a key" in found.text, "roster seat FILE" in found.fix) == (True, True)
    assert server.requests[0].json["model"] == SLUG


@pytest.mark.parametrize(
    "said",
    [
        f"Incorrect API key provided: {KEY[:-3]}***.",
        "API key expired. Please renew it.",
        "API Key not found.",
        "Please pass a valid API key",
        "Missing or invalid Authorization header.",
        pytest.param(None, marks=needs_cases),
    ],
)
def test_a_key_refused_with_400_fails_doctor_and_halts_calls(server, monkeypatch, said):
    monkeypatch.setenv(VARIABLE, KEY)
    seat(server.base_url, "--key-env", VARIABLE), matches(5)
    own = Response(json.dumps([{"error": {"message": said}}]).encode(), 400)
    refuse_keys(server, own if said else case("key-refused-with-400/error.json", 400))
    [found] = diagnosis._endpoints()
    assert found.fix
    assert "refuses the key (HTTP 400)" in found.text
    problems = str(predict.predict().problems)
    assert "refused the key" in problems
    assert ModelCall.objects.count() <= 2
    assert KEY[:-3] not in stored() + problems
    assert endpoints.parameters(roster.named(SLUG)) == USUAL


LONG = "Market 17: will the long-awaited bridge open by 2027? Yes 0.41, no 0.59.\n" * 1100
SHORT = LONG[:14_000]


@pytest.mark.parametrize(
    ("prompt", "usage", "dropped"),
    [
        *((LONG, {"prompt_tokens": count}, True) for count in (4096, 4095, 2050, 5002, 16_387)),
        (SHORT, {"prompt_tokens": 2050, "prompt_tokens_details": {"cached_tokens": 2049}}, True),
        (SHORT, {"prompt_tokens": 4096}, False),
        *((LONG, {"prompt_tokens": count}, False) for count in (0, None, "9", 1, 731, 32_768)),
        (LONG, None, False),
        (LONG, {"prompt_tokens": 1024, "cache_read_input_tokens": 30_000}, False),
    ],
    ids=lambda value: str(len(value) if isinstance(value, str) else value),
)
def test_a_prompt_that_lost_its_start_is_an_error(server, prompt, usage, dropped):
    seat(server.base_url)
    server.usual = Response({**completion(GOOD, model=SLUG).body, "usage": usage})
    fault = endpoints.complete(roster.named(SLUG), USUAL, prompt, 30).fault
    assert ("OLLAMA_CONTEXT_LENGTH" in fault.message) if dropped else fault is None
