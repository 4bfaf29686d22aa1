import re
import threading
import time
from dataclasses import replace
from decimal import Decimal
from unittest.mock import Mock

import pytest
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse

from brier_cup.core.http import ServiceError
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.forecasts import budget, catalogue, diagnosis, predict, roster
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.models import Entrant, Forecast, InPlayForecast, ModelCall
from brier_cup.leaderboard.api import queueing
from tests.support.cup import counted, model, play
from tests.support.endpoints import GOOD, KEY, SLUG, VARIABLE, matches, seat, stored
from tests.support.exchange import Exchange
from tests.support.fakes import FakeEndpoint, FakeOpenRouter, completion, sensible
from tests.support.helpers import rows, run, words

NOWHERE = "http://127.0.0.1:0/v1"


@pytest.fixture
def keyed(server, monkeypatch):
    server.key = KEY
    monkeypatch.setenv(VARIABLE, KEY)
    seat(server.base_url, "--key-env", VARIABLE)
    return server


def test_it_plays_with_no_openrouter_key(server, settings, admin_client, monkeypatch):
    woken = []
    monkeypatch.setattr(queueing, "wake", lambda *job: woken.append(job))
    with FakeOpenRouter() as openrouter:
        openrouter.respond = woken.append
        settings.OPENROUTER_BASE_URL, settings.DAILY_BUDGET_USD = openrouter.url, Decimal(0)
        model(), seat(server.base_url)
        play()
        assert "no slug was checked" in catalogue.check_roster(scheduled=True).summary
    assert woken == []
    assert counted() == [True]
    assert InPlayForecast.objects.get().entrant.slug == server.calls[0]["model"] == SLUG
    assert not any("Authorization" in each.headers for each in server.requests)
    assert set(ModelCall.objects.values_list("cost", "charged")) == {(None, 0)}
    for page in ("/", "/admin/", "/arena/", f"/models/{SLUG}/"):
        text = words(admin_client.get(page))
        assert not re.search("so no model|No model is being|is spent", text)
    assert admin_client.post("/api/predict", {}, "application/json").status_code == 202
    assert f"the only models asked are {SLUG}" in roster.remark_on_keys()


def test_it_plays_in_the_arena_with_no_key_and_no_budget(server, settings):
    model(), seat(server.base_url)
    settings.ARENA_BUDGET_USD = Decimal(0)
    server.usual = completion({"action": "HOLD", "probabilities": {"1": 0.4}}, model=SLUG)
    with Exchange() as exchange:
        settings.POLYMARKET_GAMMA_URL = f"{exchange.url}/gamma"
        settings.POLYMARKET_CLOB_URL = f"{exchange.url}/clob"
        exchange.add("1")
        run("start_cohort")
        assert "Stored 2 of 2 answers due. Skipped 1 model" in run("run_decisions")
    assert set(ModelCall.objects.values_list("entrant__slug", "purpose")) == {
        (SLUG, "survey"),
        (SLUG, "decision"),
    }


def test_each_key_goes_only_to_its_own_provider_and_is_not_kept(keyed, openrouter):
    model(), matches(1)
    openrouter.catalogue = [{"id": "rival/one"}]
    answer = completion({**GOOD, "rationale": f"Key {KEY}."}, model="rival/one")
    keyed.usual = Response(answer.encoded().replace(b"/key", b"\\/\\u006Bey"))
    run("predict")
    assert counted() == [True, True]
    assert {each.headers["Authorization"] for each in keyed.requests} == {f"Bearer {KEY}"}
    assert "0123456789" not in stored()
    assert not ModelCall.objects.filter(served_unexpected=True).exists()


def test_a_redirect_is_not_followed(keyed):
    with FakeEndpoint() as elsewhere:
        keyed.usual = Response(b"", 307, {"Location": f"{elsewhere.base_url}/chat/completions"})
        matches(1)
        assert "HTTP 307" in predict.predict().problems[0]
    assert elsewhere.requests == []


def test_a_key_is_read_when_it_is_needed(keyed, monkeypatch, tmp_path):
    monkeypatch.delenv(VARIABLE)
    monkeypatch.chdir(tmp_path)
    matches(1)
    assert f"{VARIABLE} is not set, so no model was asked" in run("predict")
    assert (roster.askable(), keyed.requests) == ([], [])
    (tmp_path / ".env").write_text(f"{VARIABLE}={KEY}\n")
    assert "Stored 1 of 1" in run("predict")


def test_a_copy_of_the_installs_own_secret_is_not_sent(keyed, settings):
    settings.CRON_SECRET = KEY
    matches(1)
    assert "own secrets" in run("predict")
    assert keyed.requests == []


@pytest.mark.parametrize("fault", ["key", "dead", "hung"])
def test_a_failing_endpoint_halts_alone(keyed, openrouter, settings, fault):
    model(), matches(5)
    if fault == "key":
        keyed.key = "another"
    elif fault == "dead":
        roster.move(SLUG, Endpoint("http://127.0.0.1:0/v1"))
    else:
        settings.MODEL_DEADLINE_SECONDS = 3
        keyed.usual = replace(completion(GOOD, model=SLUG), delay=60)
    problems = "\n".join(predict.predict().problems)
    assert f"The endpoint of {SLUG}" in problems
    assert Forecast.objects.filter(entrant__slug="acme/one").count() == 5
    assert len(set(roster.named(SLUG).calls.values_list("errand"))) <= 2
    assert KEY[:-3] not in stored() + problems


@pytest.mark.parametrize("fault", ["key", "budget"])
def test_openrouters_halt_is_not_the_endpoints(server, openrouter, settings, client, fault):
    model(), seat(server.base_url), matches(4)
    if fault == "key":
        settings.OPENROUTER_API_KEY = "a-wrong-key"
    else:
        settings.DAILY_BUDGET_USD = Decimal(0)
        assert "own endpoints go on" in words(client.get("/"))
    assert predict.predict().problems
    assert [each.entrant.slug for each in Forecast.objects.all()] == [SLUG] * 4
    assert budget.spent_today().total == 0


def like_openai(body):
    if "max_tokens" in body:
        said = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        return Response({"error": {"message": said}}, 400)
    if "temperature" in body:
        return Response({"error": {"message": "'temperature' does not support 0."}}, 400)
    return sensible(body)


def with_a_small_context(body):
    if "max_tokens" in body:
        said = "This model's maximum context length is 4096 tokens."
        return Response({"object": "error", "message": said}, 400)
    return sensible(body)


@pytest.mark.parametrize(
    ("usual", "accepted", "refused"),
    [
        (like_openai, {"max_completion_tokens": 16_000}, 2),
        (with_a_small_context, {"temperature": 0}, 1),
    ],
)
def test_a_refused_parameter_is_amended_and_remembered(server, usual, accepted, refused):
    seat(server.base_url, "--model", "org/Model 1")
    server.usual = usual
    for number in (1, 2):
        matches(number)
        run("predict")
    assert len(server.calls) == refused + 2
    assert [each.call.parameters for each in Forecast.objects.all()] == [
        {"model": "org/Model 1", **accepted}
    ] * 2


def test_a_prompt_that_can_never_fit_is_an_error_and_no_loop(server):
    seat(server.base_url), matches(1)
    server.usual = Response({"error": {"message": "exceeds the available context size"}}, 400)
    assert "context size" in predict.predict().problems[0]
    assert len(server.calls) == 2


def test_a_server_gets_two_calls_at_once_at_most(server):
    seat(server.base_url), seat(server.base_url, slug="other"), matches(3)
    room = threading.Semaphore(2)

    def small(body):
        if not room.acquire(blocking=False):
            return Response({"error": "full"}, 409)
        time.sleep(0.1)
        room.release()
        return sensible(body)

    server.usual = small
    assert "Stored 6 of 6" in run("predict")


def test_a_second_run_leaves_a_busy_server_to_the_first(server):
    seat(server.base_url), matches(3)
    asked, done, said = threading.Event(), threading.Event(), []

    def slow(body):
        asked.set()
        done.wait(60)
        return sensible(body)

    server.usual = slow
    first = threading.Thread(target=lambda: (predict.predict(), connection.close()))
    first.start()
    asked.wait(60)
    predict.predict(progress=said.append)
    done.set()
    first.join()
    assert f"Another run is asking {SLUG}." in said
    assert len(server.calls) == Forecast.objects.count() == 3


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("slug", "options", "error"),
    [
        (SLUG, ["--base-url", "http://me:hunter2@127.0.0.1/v1"], "no credentials"),
        (SLUG, ["--base-url", "http://127.0.0.1/v1?key=hunter2"], "no credentials"),
        (SLUG, ["--base-url", "127.0.0.1:11434"], "looks like"),
        (SLUG, ["--base-url", "http://127.0.0.1:99999"], "looks like"),
        (SLUG, ["--base-url", NOWHERE, "--key-env", "sk-hunter2"], "name of the key's variable"),
        (SLUG, ["--base-url", NOWHERE, "--key-env", "OPENROUTER_API_KEY"], "own settings"),
        (SLUG, ["--base-url", NOWHERE, "--key-env", "DATABASE_URL"], "own settings"),
        (SLUG, ["--model", "one"], "needs the endpoint's base URL"),
        ("market", ["--base-url", NOWHERE], "is kept for"),
        ("bot/mine", ["--base-url", NOWHERE], "is kept for"),
        ("claim/roadmap", ["--base-url", NOWHERE], "is kept for"),
        ("one+price", ["--base-url", NOWHERE], "cannot be a slug"),
    ],
)
def test_bad_input_is_refused_without_quoting_a_secret(slug, options, error):
    with pytest.raises(CommandError, match=error) as refusal:
        run("roster", "add", slug, "--lab", "Home", *options)
    assert "hunter2" not in str(refusal.value)
    assert not roster.models().exists()


def test_the_address_can_be_corrected_but_not_the_model(keyed):
    matches(1), run("predict")
    with pytest.raises(CommandError, match="Substitute it"):
        run("roster", "endpoint", SLUG, "--model", "another")
    with FakeEndpoint() as moved:
        with pytest.raises(CommandError, match="another server"):
            run("roster", "endpoint", SLUG, "--base-url", moved.base_url)
        run("roster", "endpoint", SLUG, "--base-url", f"{moved.base_url}/", "--key-env", "")
        run("roster", "retire", SLUG)
        run("roster", "add", SLUG, "--lab", f"Home of {SLUG}")
        matches(2), run("predict")
    assert ["Authorization" in each.headers for each in moved.requests] == [False]
    run("roster", "substitute", SLUG, "next", "--base-url", NOWHERE)
    assert [each["endpoint"] for each in rows("roster", "list")] == [moved.base_url, NOWHERE]


def test_the_admin_sends_only_keys_that_were_set_aside_for_it(admin_client, monkeypatch):
    monkeypatch.setattr("brier_cup.core.jobs.wake", lambda *job: None)
    add = reverse("admin:forecasts_entrant_add")
    form = {"slug": SLUG, "lab": "Home", "base_url": NOWHERE}
    for variable, error in (("SECRET_KEY", "own settings"), ("AWS_SECRET", "must start with")):
        assert error in words(admin_client.post(add, {**form, "key_variable": variable}))
    admin_client.post(add, {**form, "key_variable": VARIABLE})
    move = reverse("admin:forecasts_entrant_endpoint", args=[roster.named(SLUG).pk])
    elsewhere = {"base_url": "http://localhost:0/v1", "key_variable": VARIABLE}
    assert "another server" in words(admin_client.post(move, elsewhere))
    admin_client.post(move, {"base_url": f"{NOWHERE}beta", "key_variable": VARIABLE})
    assert roster.named(SLUG).base_url == f"{NOWHERE}beta"
    assert f"{SLUG} is not asked, because {VARIABLE}" in words(admin_client.get("/admin/"))


def test_doctor_tries_each_endpoint_and_key(keyed, monkeypatch):
    monkeypatch.setenv("MODEL_KEY_WRONG", "wrong")
    keyed.catalogue = [{"id": SLUG}]
    seat(keyed.base_url, "--key-env", "MODEL_KEY_WRONG", slug="m-wrong")
    seat(keyed.base_url, "--key-env", "MODEL_KEY_UNSET", slug="n-unset")
    seat(keyed.url, slug="o-path")
    seat(NOWHERE, slug="p-dead")
    found = list(diagnosis._endpoints())
    said = ["does not refuse", "refuses the key", "is not set", "HTTP 404", "could not connect"]
    assert all(part in each.text for part, each in zip(said, found, strict=True))
    assert [bool(each.fix) for each in found] == [False, True, True, True, True]
    assert keyed.calls == []


@pytest.mark.parametrize("secret", ["hunter22", "0123456789abcdef0123456789abcdef"])
def test_a_key_in_the_path_is_neither_printed_nor_stored(committed_db, admin_client, secret):
    with LoopbackServer(lambda request: Response(f"No {request.path}".encode(), 404)) as server:
        said = [seat(f"{server.url}/{secret}/v1"), run("roster", "list")]
        said += [each.text for each in diagnosis._endpoints()]
        assert f"{server.url}/[removed]/v1 cannot be asked" in said[-1]
        matches(1)
        said += predict.predict().problems
    page = reverse("admin:forecasts_entrant_change", args=[Entrant.objects.get(slug=SLUG).pk])
    said += [admin_client.get(page).content.decode(), str(list(ModelCall.objects.values()))]
    assert "No /[removed]/v1/chat/completions" in said[-1]
    assert secret not in "".join(said)


def test_doctor_says_what_localhost_is_in_a_container(db, monkeypatch, tmp_path):
    seat("http://127.0.0.1:1/v1")
    monkeypatch.setattr(diagnosis.endpoints, "probe", Mock(side_effect=ServiceError("down")))
    monkeypatch.setattr(diagnosis, "IN_CONTAINER", [mark := tmp_path / ".dockerenv"])
    assert "container" not in next(diagnosis._endpoints()).fix
    mark.touch()
    assert "the container itself" in next(diagnosis._endpoints()).fix
