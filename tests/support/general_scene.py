"""Short ways to pose, answer and resolve general questions."""

import json
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.general import posing, resolving
from tests.support.fakes import completion
from tests.support.helpers import in_hours

LOCK = datetime(2025, 3, 2, tzinfo=UTC)


def competition(kind="archive"):
    slug = "asked" if kind == "archive" else "polymarket"
    about = {"name": slug, "kind": kind, "family": "general"}
    return Competition.objects.get_or_create(slug=slug, defaults=about)[0]


def price(*chances, at=LOCK - timedelta(days=10)):
    return posing.Price([Decimal(str(each)) for each in chances], "The crowd", at)


def draft(id="1", **fields):
    return posing.Draft(**{"source_id": id, "title": f"Will {id}?", "locks_at": LOCK} | fields)


def pose(id="1", kind="archive", **fields):
    if kind != "archive":
        fields = {"locks_at": in_hours(5)} | fields
    made = draft(id, **fields)
    return Question.objects.get(pk=posing.pose(competition(kind), [made]).ids[made.key])


def resolve(question, outcome="first", **how):
    said = [resolving.Resolution(question.pk, outcome, place="results.csv, row 2")]
    return resolving.resolve(question.competition, said, source="archive", **how)


def favouring_the_first(body):
    """Three parts to the first outcome that the prompt lists, and one to each other."""
    prompt = body["messages"][0]["content"]
    labels = json.loads(f"[{re.search('^Outcomes: (.*)', prompt, re.MULTILINE)[1]}]")
    whole = 1 if "<weight>" in prompt else len(labels) + 2
    said = {label: (1 if place else 3) / whole for place, label in enumerate(labels)}
    return completion(said | {"rationale": "A hunch."}, model=body["model"])
