from brier_cup.forecasts.models.calls import ListedModel, ModelCall, Prompt, Purpose, Reservation
from brier_cup.forecasts.models.entrants import Entrant, Lab, RosterChange
from brier_cup.forecasts.models.forecasts import Forecast, InPlayForecast, Moment
from brier_cup.forecasts.models.setups import Setup

__all__ = [
    "Entrant",
    "Forecast",
    "InPlayForecast",
    "Lab",
    "ListedModel",
    "ModelCall",
    "Moment",
    "Prompt",
    "Purpose",
    "Reservation",
    "RosterChange",
    "Setup",
]
