import os
from typing import Any

from celery.signals import beat_init, worker_init
from django.apps import AppConfig
from django.db.models.signals import pre_save

from brier_cup.core import presence
from brier_cup.core.redaction import redact


def _redact_run(instance: Any, **_: Any) -> None:
    instance.summary, instance.problems = redact(instance.summary), redact(instance.problems)


class MonitoringConfig(AppConfig):
    name = "brier_cup.monitoring"

    def ready(self) -> None:
        from brier_cup.monitoring import pulses  # noqa: F401  (gives the workers its task)

        pre_save.connect(_redact_run, sender="core.JobRun")
        worker_init.connect(presence.announce)
        beat_init.connect(presence.announce)
        if os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn/"):
            presence.announce()
