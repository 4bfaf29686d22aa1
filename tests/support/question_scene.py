"""An archive of general questions with an earlier price, and a live one beside it."""

from datetime import timedelta
from decimal import Decimal

from brier_cup.core.facts import exact
from brier_cup.forecasts.models import Entrant, Lab
from tests.support import cup
from tests.support.factories import ForecastFactory
from tests.support.general_scene import LOCK, competition, pose, price, resolve

CREDIT = "Data: The Almanac, CC BY-SA 4.0."
NASTY = '=HYPERLINK("x") <script>alert(1)</script> & {{ 7|add:1 }}?'


def say(question, yes, by="owl", **fields):
    if question.competition.kind == "archive":
        lab = Lab.objects.get_or_create(name=by.title())[0]
        about = {"name": by.title(), "lab": lab, "kind": "imported"}
        who = Entrant.objects.get_or_create(slug=by, archive=competition(), defaults=about)[0]
        fields["supplied_at"] = LOCK - timedelta(hours=1)
    else:
        who = cup.model()
    stated = exact({"first": Decimal(str(yes)), "second": 1 - Decimal(str(yes))})
    return ForecastFactory(
        question=question, entrant=who, market="binary", probabilities=stated, **fields
    )


def settled(id="1", yes=0.8, priced=0.4, outcome="first", **fields):
    about = {"price": priced and price(priced), "credit": CREDIT, "source": "almanac"}
    question = pose(id, **about | fields)
    say(question, yes, rationale="It usually does.")
    resolve(question, outcome)
    return question


def live(id="1", **fields):
    return pose(id, "live", price=price(0.4, at=None), **fields)
