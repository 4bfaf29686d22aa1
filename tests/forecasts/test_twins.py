import re
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.urls import reverse

from brier_cup.arena.cohorts import start_cohort
from brier_cup.arena.models import Agent
from brier_cup.forecasts import predict, roster
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.models import Forecast, InPlayForecast, ModelCall, RosterChange
from brier_cup.markets.lines import record_line
from tests.support.cup import LEAGUE, model, play, see
from tests.support.factories import EntrantFactory
from tests.support.fakes import FakeEndpoint
from tests.support.helpers import by_entrant, in_hours, rows, run, words

TWIN = "acme/one+price"


@pytest.fixture
def pair(openrouter):
    model()
    run("roster", "twin", "acme/one")


def prompt_of(slug):
    return ModelCall.objects.get(entrant__slug=slug, purpose="forecast").prompt.text


def seated():
    return {each.slug for each in roster.active(twins=True)}


def test_only_the_twin_sees_the_line_and_it_keeps_its_own_record(pair, openrouter, client):
    play()
    blind, shown = prompt_of("acme/one").splitlines(), prompt_of(TWIN).splitlines()
    assert [line for line in shown if line in blind] == blind
    assert [line.partition(": ")[2] for line in shown if line not in blind] == [
        "Test Book",
        "home 2.000, draw 3.500, away 4.000",
        "home 0.483, draw 0.276, away 0.241",
    ]
    for call in ModelCall.objects.exclude(entrant__slug=TWIN):
        assert not re.search(r"odds|market|book|\d\.\d", call.prompt.text, re.IGNORECASE)
    assert {call["model"] for call in openrouter.calls} == {"acme/one"}
    assert not ModelCall.objects.filter(served_unexpected=True).exists()
    assert [each.entrant.slug for each in InPlayForecast.objects.all()] == ["acme/one"]
    by_lab = by_entrant("standings", LEAGUE)
    assert (by_lab["acme/one"]["n"], by_lab[TWIN]["n"]) == (1, 1)
    assert "one + price" in words(client.get(f"/models/{TWIN}/"))
    assert [each["sees"] for each in rows("roster", "list")] == ["blind", "price"]


def test_it_waits_for_a_line_and_is_shown_the_leading_one(pair):
    fixture = see(in_hours(2), odds=None)
    assert "Stored 1 of 1" in run("predict")
    odds = dict.fromkeys(("home", "draw", "away"), Decimal(3))
    record_line(fixture, "txline", "Live", odds, in_play=True)
    assert predict.due() == []
    record_line(fixture, "txline", "Sharp\nBook", odds)
    see(in_hours(2))
    run("predict")
    assert "Odds from: Sharp Book\n" in prompt_of(TWIN)


def test_a_tie_needs_a_line_that_prices_it(pair):
    see(in_hours(2), stage="final")
    see(in_hours(2), id="2", home="Cray", stage="semifinals", leg={"value": 2})
    run("predict")
    assert Forecast.objects.filter(entrant__slug="acme/one", market="advance").count() == 2
    assert "winning the tie, with the margin removed: home 0.667, away 0.333" in prompt_of(TWIN)


def test_an_endpoints_twin_follows_it_to_a_new_address(committed_db):
    roster.add("mine", lab="Home", endpoint=Endpoint("http://127.0.0.1:0/v1", "llama3.2:3b"))
    roster.twin("mine")
    see(in_hours(2))
    with FakeEndpoint() as server:
        roster.move("mine", Endpoint(server.base_url))
        assert "Stored 2 of 2" in run("predict")
    assert [call["model"] for call in server.calls] == ["llama3.2:3b"] * 2


@pytest.mark.django_db
def test_it_follows_its_model_off_the_roster_and_has_no_part_in_the_arena():
    model(), roster.twin("acme/one")
    start_cohort()
    assert not Agent.objects.filter(entrant__kind="twin").exists()
    run("roster", "substitute", "acme/one", "acme/two")
    assert seated() == {"acme/two", "acme/two+price"}
    change = RosterChange.objects.get(entrant__slug="acme/two+price")
    assert (change.replaces.slug, change.replaces.lab) == (TWIN, change.entrant.lab)
    run("roster", "retire", "acme/two+price")
    assert seated() == {"acme/two"}
    assert roster.twin("acme/two") == change.entrant
    run("roster", "retire", "acme/two")
    assert seated() == set()
    actions = change.entrant.roster_changes.order_by("id").values_list("action", flat=True)
    assert list(actions) == ["joined", "retired"] * 2


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("command", "error"),
    [
        (["twin", "acme/one"], "already on the roster"),
        (["twin", TWIN], "is a twin"),
        (["twin", "no/such"], "not on the active roster"),
        (["substitute", TWIN, "acme/two"], "is a twin"),
        (["add", "acme/two", "--lab", "acme + PRICE"], "another kind of entrant"),
    ],
)
def test_a_twin_takes_no_part_in_a_models_seat(command, error):
    model(), roster.twin("acme/one")
    with pytest.raises(CommandError, match=error):
        run("roster", *command)
    assert seated() == {"acme/one", TWIN}


def test_the_admin_offers_each_kind_only_its_own_steps(admin_client, monkeypatch):
    monkeypatch.setattr("brier_cup.core.jobs.wake", lambda *job: None)

    def page(entrant, step):
        return reverse(f"admin:forecasts_entrant_{step}", args=[entrant.pk])

    def offered(entrant):
        return [label for _, label in admin_client.get(page(entrant, "change")).context["offered"]]

    blind = model()
    admin_client.post(page(blind, "twin"), {"name": "Peeker"})
    twin = blind.twins.get()
    assert (twin.name, offered(twin)) == ("Peeker", ["Retire"])
    assert offered(blind) == [
        *("Substitute", "Tune", "Change endpoint", "Retire"),
        *("Ask again", "Correct slug", "Withdraw"),
    ]
    admin_client.post(page(twin, "retire"), {"confirm": ""})
    assert seated() == {"acme/one"}
    for kind in ("bot", "baseline", "claim"):
        other = EntrantFactory(
            slug=kind, name=kind, lab=roster.lab_named(kind), kind=kind, active=True
        )
        assert offered(other) == []
