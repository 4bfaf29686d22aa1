from django.apps import AppConfig


class BaselinesConfig(AppConfig):
    name = "brier_cup.baselines"
