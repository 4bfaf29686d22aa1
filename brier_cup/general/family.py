"""How a general question is put to the models."""

from brier_cup.forecasts.families import Asked

FAMILY = "general"


class GeneralQuestions(Asked):
    noun = "general forecast"


GENERAL = GeneralQuestions(FAMILY)
