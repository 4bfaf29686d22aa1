"""What a bot gets for a forecast: the fact, exactly as it will be sealed and exported."""

from typing import Any

from brier_cup.forecasts.models import Forecast
from brier_cup.sealed.format import FACTS, body_of, fact_hash

KIND = "forecast"


def receipt(forecast: Forecast) -> dict[str, Any]:
    body = body_of(FACTS[KIND], map(forecast.serializable_value, FACTS[KIND]))
    return {
        "id": forecast.pk,
        "recorded_at": forecast.recorded_at,
        "probabilities": {name: float(chance) for name, chance in forecast.chances.items()},
        "hash": fact_hash(KIND, forecast.pk, forecast.salt, body),
        "kind": KIND,
        "salt": forecast.salt,
        "body": body,
    }
