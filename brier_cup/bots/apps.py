from django.apps import AppConfig


class BotsConfig(AppConfig):
    name = "brier_cup.bots"

    def ready(self) -> None:
        from brier_cup.bots.restoring import TOKENS
        from brier_cup.core import access

        access.KINDS.append(TOKENS)
