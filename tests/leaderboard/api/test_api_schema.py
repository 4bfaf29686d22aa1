"""The schema is sound, and generated requests meet no 500 and no answer that it does not describe.

API_FUZZ_EXAMPLES=300 makes a longer, unseeded pass.
"""

import os

import hypothesis
import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from brier_cup.bots import registry
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import ModelCall
from brier_cup.leaderboard.api import queueing
from brier_cup.monitoring import pulses
from tests.support.api import OWL, public_paths
from tests.support.arena_scene import ONE, RANDOM
from tests.support.bots import Player, pose
from tests.support.helpers import in_hours, run

LONGER = int(os.environ.get("API_FUZZ_EXAMPLES", 0))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.fixture
def schema(both, settings, monkeypatch):
    settings.OPENROUTER_API_KEY, settings.CRON_SECRET = "key", "secret"
    monkeypatch.setattr(queueing, "wake", lambda *_: None)
    # As Django's own client does, or each request would close the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/schema", WSGIHandler())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_the_schema_is_valid_and_made_without_warnings(tmp_path):
    run("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")


def test_real_rows_have_the_fields_that_the_schema_lists(schema, client):
    """Generated ids seldom hit a row, and the schema allows fields that it does not list."""
    components = schema.raw_schema["components"]["schemas"]

    def unlisted(value, shape):
        shape = shape.get("anyOf", [shape])[0]
        shape = components[shape["$ref"].rpartition("/")[2]] if "$ref" in shape else shape
        if isinstance(value, list):
            return {key for each in value for key in unlisted(each, shape["items"])}
        if not (isinstance(value, dict) and (fields := shape.get("properties"))):
            return set()
        inner = (unlisted(value[key], fields[key]) for key in value.keys() & fields.keys())
        return (value.keys() - fields.keys()).union(*inner)

    paths = [path for name, path in public_paths().items() if name != "schema"]
    paths += [f"/api/markets/{id}" for id in (103, 105)]
    paths.append(f"/api/calls/{ModelCall.objects.filter(purpose='decision').first().pk}")
    paths += [f"/api/models/{slug}" for slug in (OWL, "market", ONE, RANDOM)]
    bot, own = Player(), pose(Competition.ZERO, in_hours(1))
    posted = bot.send([{"question": own.pk, "probabilities": [1, 0, 0]}, {}])
    for response in [*map(client.get, paths), posted, bot.get("/api/questions")]:
        path = response.wsgi_request.path
        operation = (
            schema.find_operation_by_path(response.wsgi_request.method, path)
            or schema["/api/models/{slug}"]["GET"]
        )
        shape = operation.definition.raw["responses"]["200"]["content"]["application/json"]
        assert not unlisted(response.json(), shape["schema"]), path
        operation.validate_response(
            schemathesis.Response(
                status_code=response.status_code,
                headers={"content-type": [response["Content-Type"]]},
                content=response.content,
                request=None,
                elapsed=0,
                verify=False,
            )
        )


@pytest.mark.slow
@pytest.mark.parametrize("staff", [False, True], ids=["anonymous", "staff"])
def test_generated_requests_get_described_answers(schema, client, admin_user, settings, staff):
    token, statuses, (_, bot_token) = "t" * 32, set(), registry.add("fuzz")

    def send(case):
        cookies = {}
        if case.path == "/api/ready":  # its 503 would pass for a crash
            for part in (pulses.SCHEDULER, *pulses.WORKERS):
                pulses.record(part)
        if staff:
            if "_auth_user_id" not in client.session:  # a generated request may have signed out
                client.logout()
                client.force_login(admin_user)
            session = client.cookies[settings.SESSION_COOKIE_NAME].value
            cookies = {settings.SESSION_COOKIE_NAME: session, settings.CSRF_COOKIE_NAME: token}
        # The in-process transport asks for gzip, and then does not unpack it.
        headers = {"X-CSRFToken": token, "Accept-Encoding": "identity"}
        if staff:
            for_bots = "bots" in case.operation.tags
            headers["Authorization"] = f"Bearer {bot_token if for_bots else settings.CRON_SECRET}"
        response = case.call(cookies=cookies, headers=headers)
        statuses.add(response.status_code)
        case.validate_response(response, checks=CHECKS)

    limits = hypothesis.settings(
        max_examples=LONGER or 6,
        derandomize=not LONGER,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate],
    )
    for operation in schema.get_all_operations():
        cases = [
            operation.ok().as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        ]
        limits(hypothesis.given(hypothesis.strategies.one_of(cases))(send))()
    assert statuses >= ({200, 202, 204, 400} if staff else {200, 400, 401, 404})


def test_every_route_has_a_short_summary_under_a_described_heading(client):
    document = client.get("/api/schema").json()
    headings = [each["name"] for each in document["tags"] if each["description"]]
    listed = {
        f"{method} {path}": (about["summary"], *about["tags"])
        for path, methods in document["paths"].items()
        for method, about in methods.items()
    }
    assert {route: said for route, (said, *_) in listed.items() if not 5 < len(said) < 100} == {}
    assert {tag for _, *tags in listed.values() for tag in tags} == set(headings)
    assert headings[:4] == ["Cup", "Arena", "Bots", "Staff"]
    assert listed["get /api/cohorts"] == ("The Arena's cohorts, newest first", "Arena")
    assert listed["get /api/matches"] == ("Matches of every competition, or of one", "Cup")
    assert listed["post /api/forecasts"] == ("Store a batch", "Bots")
    assert listed["post /api/cron/backup"] == ("Queue backup", "Scheduler")
    assert listed["post /api/predict"][1] == "Staff"
