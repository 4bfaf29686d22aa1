import os

from celery.signals import beat_init, worker_init
from django.apps import AppConfig

from brier_cup.core import presence


class MonitoringConfig(AppConfig):
    name = "brier_cup.monitoring"

    def ready(self) -> None:
        from brier_cup.fixtures_app.ingest import event_stored
        from brier_cup.monitoring import polls, pulses  # noqa: F401  (gives the workers its task)

        event_stored.connect(polls.note_sighting)
        worker_init.connect(presence.announce)
        beat_init.connect(presence.announce)
        if os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn/"):
            presence.announce()
