from django.apps import AppConfig


class ZeroConfig(AppConfig):
    name = "brier_cup.zero"

    def ready(self) -> None:
        from brier_cup.fixtures_app.families import register
        from brier_cup.zero.asking import BRIER_ZERO

        register(BRIER_ZERO)
