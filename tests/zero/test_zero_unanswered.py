"""The operator hears when a question will not be answered."""

from datetime import timedelta

import pytest

from brier_cup.core.db import database_now
from brier_cup.core.jobs import QUEUES
from brier_cup.forecasts.predict import predict
from brier_cup.monitoring import pulses, unanswered
from brier_cup.monitoring.models import Pulse
from brier_cup.zero.models import Brief
from tests.support.admin import text, url
from tests.support.cup import model
from tests.support.helpers import words
from tests.support.zero_scene import address, answer, considerate, pose, saying

pytestmark = pytest.mark.django_db


@pytest.fixture
def ready(settings):
    settings.OPENROUTER_API_KEY = "sk-test"
    pulses.record(QUEUES["predict"])
    return model()


def warnings():
    return [warning for _, warning in unanswered.questions()]


def test_a_working_install_promises_an_answer_and_warns_of_nothing(ready, admin_client):
    brief = pose()

    assert "asked at once" in text(admin_client.get(url(Brief, "add")))
    assert "unanswered" not in words(admin_client.get(address(brief)))
    assert warnings() == []


OBSTACLES = {
    "OPENROUTER_API_KEY is not set.": lambda settings, _: setattr(
        settings, "OPENROUTER_API_KEY", ""
    ),
    "DAILY_BUDGET_USD is 0.": lambda settings, _: setattr(settings, "DAILY_BUDGET_USD", 0),
    "The roster has no active model.": lambda _, one: type(one).objects.update(active=False),
    "No worker has been seen": lambda *_: Pulse.objects.update(at=database_now() - timedelta(1)),
}


@pytest.mark.parametrize("cause", OBSTACLES)
def test_it_says_why_no_model_can_be_asked(ready, admin_client, client, settings, cause):
    OBSTACLES[cause](settings, ready)
    brief = pose(claim=[0.9])

    for page in (url(Brief, "add"), url(Brief, "changelist"), url(brief, "change")):
        shown = text(admin_client.get(page))
        assert f"No model can be asked now. {cause}" in shown
        assert "asked at once" not in shown
    public = words(client.get(address(brief)))
    assert "may close unanswered" in public
    assert cause not in public

    answer(brief, 0.5, 0.5, by=ready)
    assert warnings() == []
    assert "may close unanswered" not in words(client.get(address(brief)))


def test_a_model_on_its_own_endpoint_needs_no_budget(ready, settings):
    own = model("local/two")
    type(own).objects.filter(pk=own.pk).update(
        base_url="http://127.0.0.1:1/v1", endpoint_model="two"
    )
    settings.DAILY_BUDGET_USD = 0
    pose()

    assert str(unanswered.outlook()).startswith("Only 1 of 2 models can be asked now.")
    assert warnings() == []


def test_a_spent_budget_is_named(ready, openrouter, settings):
    settings.OPENROUTER_API_KEY, openrouter.usual = openrouter.KEY, considerate
    pose("First?")
    predict()
    settings.DAILY_BUDGET_USD = ready.calls.get().charged
    pose("Second?")

    (warning,) = warnings()
    assert warning.startswith("“Second?” closes at")
    assert "is spent" in warning


def test_it_warns_once_every_model_has_used_its_tries(ready, openrouter, settings):
    settings.OPENROUTER_API_KEY, openrouter.usual = openrouter.KEY, saying("No idea.")
    pose()
    predict()

    assert "Every model that can be asked has failed" in warnings()[0]


def test_it_warns_near_the_close_whatever_the_cause(ready, monkeypatch):
    soon, _ = pose("Soon?", hours=1), pose("Later?", hours=3)
    assert warnings() == []

    monkeypatch.setattr(unanswered, "PATIENCE", timedelta())
    assert [brief for brief, _ in unanswered.questions()] == [soon]


@pytest.mark.parametrize("step", ["close", "resolve"])
def test_closing_by_hand_warns_until_there_is_an_answer(ready, admin_client, step):
    brief = pose()
    assert "after this step none can" in text(admin_client.get(url(brief, step)))

    answer(brief, 0.5, 0.5)
    assert "after this step none can" not in text(admin_client.get(url(brief, step)))
