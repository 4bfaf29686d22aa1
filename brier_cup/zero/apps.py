from django.apps import AppConfig


class ZeroConfig(AppConfig):
    name = "brier_cup.zero"
