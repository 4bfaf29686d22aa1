"""A model seated at an endpoint of the operator's own."""

import pytest

from brier_cup.forecasts.models import Entrant, Forecast, ModelCall
from tests.support.cup import see
from tests.support.fakes import FakeEndpoint
from tests.support.helpers import in_hours, run

SLUG, VARIABLE, KEY = "llama3.2:3b", "MODEL_KEY_HOME", "home/key-0123456789"
GOOD = {"home": 0.5, "draw": 0.3, "away": 0.2}


@pytest.fixture
def server(committed_db):
    with FakeEndpoint() as fake:
        yield fake


def seat(address, *options, slug=SLUG):
    return run("roster", "add", slug, "--lab", f"Home of {slug}", "--base-url", address, *options)


def matches(number):
    for n in range(number):
        see(in_hours(2), id=str(n + 1))


def stored():
    return str([*ModelCall.objects.values(), *Entrant.objects.values(), *Forecast.objects.values()])
