"""What the model calls have cost."""

from datetime import timedelta
from typing import Any

from django.db.models import Case, Count, Q, Sum, TextField, Value, When
from django.db.models.functions import Concat, TruncDate

from brier_cup.forecasts.budget import start_of_today
from brier_cup.forecasts.models import ModelCall, Purpose


def by_day_and_model(days: int) -> list[dict[str, Any]]:
    """Newest day first. `charged_usd` is what the budget counts, estimates included."""
    calls = ModelCall.objects.filter(recorded_at__gte=start_of_today() - timedelta(days=days - 1))
    # A replay can have the name of a live entrant.
    replay = When(purpose=Purpose.REPLAY, then=Concat("entrant__slug", Value(" (replay)")))
    model = Case(replay, default="entrant__slug", output_field=TextField())
    rows = calls.values(day=TruncDate("recorded_at"), model=model).annotate(
        calls=Count("id"),
        failures=Count("id", filter=~Q(outcome=ModelCall.Outcome.ANSWERED)),
        unknown_costs=Count("id", filter=Q(cost=None)),
        cost_usd=Sum("cost", default=0),
        charged_usd=Sum("charged"),
    )
    return [dict(row) for row in rows.order_by("-day", "model")]
