from django.apps import AppConfig


class BotsConfig(AppConfig):
    name = "brier_cup.bots"
