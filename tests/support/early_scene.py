"""An archive whose line moves towards the home side, which then wins every other match."""

from datetime import date, timedelta
from decimal import Decimal

from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Entrant
from tests.support.archives import file_options, forecast, line, result
from tests.support.factories import ModelCallFactory
from tests.support.helpers import run

EARLY, CLOSING = "2.5,4,2.5", "2,4,4"
"""A bet on the home side is worth 2.5 × 0.5 − 1 = +25%, and on the away side −37.5%."""
HOME, AWAY = "0.5,0.2,0.3", "0.4,0.15,0.45"


def build(folder, n=40, *, late=(), scores=("1,0", "0,1"), **entrants):
    """Each entrant has one opinion of every match. The `late` give it at the closing line."""
    days = [date(2025, 1, 1) + timedelta(days=day) for day in range(n)]
    at = [{"kickoff": f"{day}T15:00:00Z", "sides": f"H{day:%j},A{day:%j}"} for day in days]
    moves = (EARLY, "2024-12-01T00:00Z"), (CLOSING, "2024-12-03T00:00Z")
    files = {
        "results": [result(scores[i % len(scores)], **each) for i, each in enumerate(at)],
        "odds": [line(odds, **each, at=time) for odds, time in moves for each in at],
        "forecasts": [
            forecast(
                f"regulation,{said}",
                who=f"{name},{name}",
                at=f"2024-12-0{4 if name in late else 2}T00:00Z",
                **each,
            )
            for name, said in entrants.items()
            for each in at
        ],
    }
    run("import_archive", "cup", *file_options(folder, **files))


def charge(name, cost, first=3, **fields):
    """Record what its first few forecasts cost."""
    entrant, amount = Entrant.objects.get(name=name), cost and Decimal(cost)
    for question in Question.objects.order_by("pk")[:first]:
        ModelCallFactory(
            entrant=entrant, question=question, cost=amount, charged=amount or 0, **fields
        )
