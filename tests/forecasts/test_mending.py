"""A seat that fails is told of until it answers, and a slip in the roster can be undone."""

import pytest
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse
from playwright.sync_api import expect

from brier_cup.demo.loopback import Response
from brier_cup.forecasts import catalogue, mending, predict, roster
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall
from brier_cup.monitoring import diagnosis, failing, troubles
from brier_cup.sealed.verify import verify
from tests.support.cup import LEAGUE, model, play, see, with_setup
from tests.support.factories import PASSWORD, UserFactory
from tests.support.fakes import FakeEndpoint, completion, sensible
from tests.support.helpers import by_entrant, in_hours, run, words

HOME, VARIABLE = "llama", "MODEL_KEY_HOME"
OLD, RIGHT, TYPO = "qwen/qwen3-max", "qwen/qwen4-max", "qwen/qwen4-mxa"
NONSENSE = completion("I like football.", model=HOME)
USED_UP = f"{HOME} has no forecast for 1 open question"


@pytest.fixture(autouse=True)
def woken(monkeypatch):
    jobs = []
    monkeypatch.setattr("brier_cup.core.jobs.wake", lambda *job: jobs.append(job))
    return jobs


@pytest.fixture
def server(committed_db, monkeypatch):
    monkeypatch.setenv(VARIABLE, "home-key-0123456789")
    with FakeEndpoint() as fake:
        roster.add(HOME, lab="Home", endpoint=Endpoint(fake.base_url, "", VARIABLE))
        yield fake


@pytest.fixture
def spent(server):
    """Out of tries for one match, though its server would now answer."""
    server.usual = NONSENSE
    see(in_hours(5))
    predict.predict()
    server.usual = sensible
    return server


@pytest.fixture
def listed(openrouter):
    openrouter.catalogue = [{"id": each} for each in (OLD, RIGHT, f"{RIGHT}:free", "acme/one")]
    catalogue.refresh()
    unknown = Response({"error": {"code": 400, "message": "not a valid model ID"}}, 400)
    openrouter.usual = lambda body: unknown if body["model"] == TYPO else sensible(body)
    model(OLD)
    return openrouter


def step(slug, name):
    return reverse(f"admin:forecasts_entrant_{name}", args=[Entrant.objects.get(slug=slug).pk])


def seats():
    return [each.slug for each in roster.active(twins=True)]


def alerts():
    return [key for key in troubles.current() if key.startswith("tries_used_up")]


def test_the_alert_stays_until_the_forecast_is_made(spent, admin_client):
    assert predict.predict().problems == []
    assert USED_UP in words(admin_client.get("/admin/"))
    (finding,) = diagnosis._forecasts()
    assert f"roster retry {HOME}" in finding.fix
    assert alerts() == [f"tries_used_up:{HOME}"]
    run("roster", "retry", HOME)
    assert "It will be asked again" in words(admin_client.get("/admin/"))
    predict.predict()
    assert USED_UP not in words(admin_client.get("/admin/"))
    assert alerts() == list(diagnosis._forecasts()) == []


def test_failing_again_after_a_change_is_a_new_alert(spent):
    first, spent.usual = alerts(), NONSENSE
    run("roster", "retry", HOME), predict.predict(), predict.predict()
    assert len(spent.calls) == 4
    assert alerts() not in (first, [])


@pytest.mark.parametrize("over", ["postponed", "retired", "started"])
def test_the_alert_ends_when_nothing_can_be_done(spent, over):
    if over == "retired":
        roster.retire(HOME)
    elif over == "started":
        see(in_hours(-0.1), "FIRST_HALF", minute=5)
    else:
        see(in_hours(5), "POSTPONED"), see(in_hours(90))
    assert failing.failing() == []


@pytest.mark.parametrize(
    "change",
    [
        ("retry", HOME),
        ("tune", HOME, "--max-tokens", "900"),
        ("endpoint", HOME, "--key-env", ""),
        ("endpoint", HOME, "--model", "llama-2"),
        ("correct", HOME, "llama-2"),
    ],
)
def test_a_change_gets_the_forecast_with_the_plain_prompt(spent, change):
    run("roster", *change), predict.predict(scheduled=True)
    assert Forecast.objects.count() == 1
    assert spent.calls[2]["messages"] == spent.calls[0]["messages"]


def test_saving_what_was_there_is_no_change(spent):
    run("roster", "endpoint", HOME), run("roster", "tune", HOME, "--reset"), predict.predict()
    assert len(spent.calls) == 2


def test_no_change_redraws_a_valid_answer(server):
    roster.twin(HOME)
    setup = f'model = "m"\nsamples = 2\nbase_url = "{server.base_url}"'
    with_setup("mine", setup), see(in_hours(5)), predict.predict()
    assert len(server.calls) == 4
    run("roster", "tune", HOME, "--effort", "high"), run("roster", "retry", "mine")
    predict.predict()
    assert (len(server.calls), Forecast.objects.count()) == (4, 3)


def test_a_twin_and_a_setup_get_their_tries_back_too(spent):
    roster.twin(HOME), with_setup("mine", f'model = "m"\nbase_url = "{spent.base_url}"')
    spent.usual = NONSENSE
    predict.predict()
    with FakeEndpoint() as moved:
        roster.move(HOME, Endpoint(moved.base_url))
        with_setup("mine", f'model = "m"\nbase_url = "{moved.base_url}"')
        predict.predict()
    assert Forecast.objects.count() == 3


@pytest.mark.parametrize(
    "action", [("substitute", OLD, TYPO), ("add", TYPO, "--lab", "New"), ("correct", OLD, TYPO)]
)
def test_the_command_refuses_a_slug_that_the_catalogue_lacks(listed, action):
    with pytest.raises(CommandError, match=f"Did you mean {RIGHT}\\? .* add --unlisted"):
        run("roster", *action)
    assert seats() == [OLD]
    run("roster", *action, "--unlisted")
    assert TYPO in seats()


def test_the_admin_checks_the_stored_catalogue_alone(listed, admin_client):
    asked = []
    listed.respond = asked.append
    for page in (
        *(step(OLD, each) for each in ("substitute", "correct", "change")),
        reverse("admin:forecasts_entrant_add"),
    ):
        sent = admin_client.post(page, {"slug": TYPO, "lab": "New", "name": "Qwen"})
        assert f"Did you mean {RIGHT}?" in words(sent)
    assert (seats(), asked) == ([OLD], [])


@pytest.mark.parametrize(
    ("undoing", "after"), [(("withdraw", TYPO), OLD), (("correct", TYPO, RIGHT), RIGHT)]
)
def test_a_sealed_slip_is_undone_and_the_record_verifies(listed, tmp_path, undoing, after):
    roster.twin(OLD), play("1")
    roster.substitute(OLD, TYPO), see(in_hours(5), id="2"), predict.predict()
    run("export_record", LEAGUE, tmp_path / "before")
    assert TYPO in by_entrant("standings", LEAGUE, "--by", "model")
    run("roster", *undoing)
    assert seats() == [after, f"{after}+price"]
    assert not any(
        "mxa" in str(row) for row in by_entrant("standings", LEAGUE, "--by", "model").values()
    )
    play("2")
    assert (
        Forecast.objects.filter(
            entrant__active=True, question__current_for__external_id="2"
        ).count()
        == 2
    )
    run("export_record", LEAGUE, tmp_path / "after")
    verify(tmp_path / "after", [], extends=verify(tmp_path / "before", []).hash)


def test_two_slips_are_withdrawn_in_turn(listed):
    roster.substitute(OLD, TYPO), roster.twin(TYPO), roster.substitute(TYPO, "qwen/worse")
    assert [mending.withdraw(each).slug for each in ("qwen/worse", TYPO)] == [TYPO, OLD]
    assert seats() == [OLD]
    assert "Its seat is empty" in run("roster", "withdraw", OLD)
    assert not roster.obstacle(roster.add(OLD, lab="Qwen"))


@pytest.mark.parametrize("undoing", [("withdraw", OLD), ("correct", OLD, RIGHT)])
def test_a_record_cannot_be_withdrawn_or_respelt(listed, undoing):
    roster.twin(OLD)
    listed.usual = lambda body: sensible(body) if "Test Book" in str(body) else Response({}, 400)
    see(in_hours(5)), predict.predict()
    assert Forecast.objects.get().entrant.twin_of
    with pytest.raises(CommandError, match="has answered"):
        run("roster", *undoing)


def test_an_answer_that_arrives_after_a_withdrawal_is_not_scored(listed):
    listed.usual = lambda body: (mending.withdraw(OLD), connection.close(), sensible(body))[-1]
    see(in_hours(5)), predict.predict()
    assert "seat was edited" in ModelCall.objects.get().error
    assert not Forecast.objects.exists()
    assert "withdrawn" in roster.obstacle(roster.named(OLD))


@pytest.mark.parametrize(("options", "called"), [((), "next"), (("--model", "n2"), "n2")])
def test_a_substitute_keeps_the_endpoint_and_its_key(server, options, called):
    assert server.base_url in run("roster", "substitute", HOME, "next", *options)
    see(in_hours(5)), predict.predict()
    assert server.calls[0]["model"] == called
    assert "home-key" in server.requests[0].headers["Authorization"]


def test_a_substitute_goes_to_openrouter_when_told_and_can_come_back(server, listed, admin_client):
    run("roster", "substitute", HOME, RIGHT, "--openrouter")
    assert roster.named(RIGHT).on_openrouter
    admin_client.post(
        step(RIGHT, "endpoint"), {"base_url": server.base_url, "key_variable": VARIABLE}
    )
    assert roster.named(RIGHT).base_url == server.base_url
    run("roster", "endpoint", RIGHT, "--openrouter")
    assert (roster.named(RIGHT).base_url, roster.named(RIGHT).key_variable) == ("", "")
    run("roster", "withdraw", RIGHT)
    assert roster.named(HOME).active
    with pytest.raises(CommandError, match="not an OpenRouter slug"):
        run("roster", "endpoint", HOME, "--openrouter")


@pytest.fixture
def operator(visit):
    UserFactory(operator=True)
    page = visit("/admin/")
    page.get_by_label("Username").fill("operator")
    page.get_by_label("Password").first.fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("**/admin/")
    return page


def test_in_a_browser_a_slip_is_caught_insisted_on_and_withdrawn(listed, operator):
    operator.goto(step(OLD, "substitute"))
    operator.get_by_label("New slug").fill(TYPO)
    operator.get_by_role("button", name="Substitute").click()
    expect(operator.get_by_role("alert")).to_contain_text(f"Did you mean {RIGHT}?")
    operator.get_by_label("Use it anyway").check()
    operator.get_by_role("button", name="Substitute").click()
    operator.get_by_role("link", name="qwen4-mxa", exact=True).click()
    operator.get_by_role("link", name="Withdraw", exact=True).click()
    expect(operator.locator("form.operation")).to_contain_text(f"goes back to {OLD}")
    operator.get_by_role("button", name="Withdraw").dblclick()
    expect(operator.locator(".messagelist")).to_contain_text(f"{OLD} has its seat again")
    assert seats() == [OLD]


def test_in_a_browser_an_endpoint_is_mended_and_its_model_replaced(spent, operator, woken):
    operator.get_by_role("link", name=USED_UP).click()
    operator.get_by_role("link", name="Change endpoint").click()
    expect(operator.locator("form.operation")).to_contain_text(f"{VARIABLE} cannot follow")
    with FakeEndpoint() as moved:
        operator.get_by_label("Base URL").fill(moved.base_url)
        operator.get_by_label("Key variable").fill("")
        operator.get_by_role("button", name="Change endpoint").click()
        operator.get_by_role("link", name="Substitute", exact=True).click()
        assert woken == [("predict",)]
        predict.predict()
    assert Forecast.objects.count() == 1
    operator.get_by_label("New slug").fill("next")
    operator.get_by_role("button", name="Substitute").click()
    expect(operator.locator(".messagelist")).to_contain_text(f"called at {moved.base_url}")
