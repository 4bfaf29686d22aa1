"""Short ways to pose and answer the operator's questions."""

from datetime import UTC, datetime
from decimal import Decimal

from brier_cup.core.db import database_now
from brier_cup.maths.probabilities import PLACES, market_of
from brier_cup.zero import questions
from brier_cup.zero.models import Restatement
from tests.support.cup import model
from tests.support.fakes import completion, sensible
from tests.support.helpers import in_hours


def pose(title="Will it ship?", labels=("Yes", "No"), claim=(), hours=5, **more):
    claim = [Decimal(str(p)) for p in claim]
    criteria = more.pop("criteria", "By the release notes.")
    return questions.pose(title, labels, criteria, in_hours(hours), claim=claim, **more)


def answer(brief, *chances, by="acme/one", text="Is it out?"):
    places = PLACES[: len(chances)]
    forecast = brief.question.forecasts.create(
        entrant=model(by) if isinstance(by, str) else by,
        market=market_of(places),
        probabilities=dict(zip(places, map(str, chances), strict=True)),
        rationale=text,
    )
    Restatement.objects.create(forecast=forecast, text=text, assumptions=[text])
    while database_now() <= forecast.recorded_at:  # a tie with a lock would make it late
        pass
    return forecast


YEAR = datetime.now(UTC).year + 1
FORM = {
    "title": "Will it ship?",
    "labels": "Yes\r\n\r\nNo\r\n",
    "criteria": "By the release notes.",
    "closes_at": f"{YEAR}-03-04T17:00",
}
WHOLE = {
    "restatement": "Is it out in time?",
    "assumptions": ["A beta does not count."],
    "probabilities": {"Yes": 0.4, "No": 0.6},
}


def saying(reply):
    return lambda body: completion(reply, model=body["model"])


def considerate(body):
    return (saying(WHOLE) if "restate" in body["messages"][0]["content"] else sensible)(body)


def address(brief):
    return f"/zero/{brief.question_id}/"
