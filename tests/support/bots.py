"""An outside bot, and questions for it to answer."""

import json
import time

from django.db import connection
from django.test import Client

from brier_cup.fixtures_app.models import Competition
from brier_cup.maths.probabilities import PLACES
from brier_cup.zero.models import Brief
from tests.support.cup import KICKOFF, see
from tests.support.factories import LockFactory, QuestionFactory
from tests.support.helpers import run

FAIR = {"home": 0.5, "draw": 0.3, "away": 0.2}
BOLD = {"home": 0.8, "draw": 0.1, "away": 0.1}


class Player(Client):
    def __init__(self, name="ada", token=None):
        self.token = token or run("bot", "add", name).strip()
        super().__init__(
            headers={"Authorization": f"Bearer {self.token}"}, enforce_csrf_checks=True
        )

    def questions(self, **query):
        return self.get("/api/questions", query).json()["results"]

    def send(self, body):
        text = body if isinstance(body, str | bytes) else json.dumps(body)
        return self.post("/api/forecasts", text, "application/json")

    def results(self, *items):
        return self.send({"forecasts": items}).json()["results"]

    def codes(self, *items):
        return [each["error"] and each["error"]["code"] for each in self.results(*items)]


def item(match, probabilities=FAIR, **more):
    return {"question": match.question_id, "probabilities": probabilities, **more}


def finish(score=(1, 0), **match):
    time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
    see(KICKOFF, "FULL_TIME", score, **match)
    run("settle")


def pose(slug, closes, labels=("Q1", "Q2", "Later")):
    competition, _ = Competition.everything.get_or_create(slug=slug, name=slug, kind="live")
    question = QuestionFactory(
        competition=competition, title="When will it ship?", outcomes=PLACES[: len(labels)]
    )
    LockFactory(question=question, locks_at=closes)
    if slug == Competition.ZERO:
        Brief.objects.create(question=question, labels=labels, criteria="By the release notes.")
    return question


def stored_anywhere(secret):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if secret in str(cursor.fetchall()):
                return True
    return False
