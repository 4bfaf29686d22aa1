"""Signs of life. A worker shows one by taking a message, which an idle one has no cause to do."""

import logging

from celery import current_app, shared_task
from kombu.exceptions import OperationalError

from brier_cup.core.db import database_now
from brier_cup.core.jobs import QUEUES
from brier_cup.monitoring.models import Pulse

logger = logging.getLogger(__name__)

SCHEDULER = "scheduler"
WORKERS = tuple(dict.fromkeys(QUEUES.values()))
EXPIRES_SECONDS = 120


def record(part: str) -> None:
    Pulse.objects.update_or_create(part=part, defaults={"at": database_now()})


@shared_task(name="pulse")
def pulse(queue: str) -> None:
    record(queue)


def take() -> None:
    """Only the schedule leads here, so being here is the scheduler's own pulse."""
    record(SCHEDULER)
    try:
        for queue in WORKERS:
            current_app.send_task("pulse", [queue], queue=queue, expires=EXPIRES_SECONDS)
    except OperationalError as error:  # the alerts need no broker, and must still go out
        logger.warning("Could not ask the workers for a pulse: %s", error)
