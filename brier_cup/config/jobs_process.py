"""The process in which `serve` runs the workers, the scheduler, or both."""

import gc
import logging
import os
import signal
import sys
import threading
import warnings

from celery.beat import Scheduler, Service
from celery.signals import worker_ready
from django.conf import settings

from brier_cup.config.celery import app

logger = logging.getLogger("brier_cup.scheduler")

BROKER_POLL_SECONDS = 0.5


def _schedule() -> None:
    # What is due is read from the database, so the scheduler needs no memory of its own.
    Service(app, scheduler_cls=Scheduler).start()


def _schedule_or_stop() -> None:
    """Workers without their scheduler would sit idle, so they end too, and are restarted."""
    try:
        _schedule()
    except Exception:
        logger.exception("The scheduler stopped.")
    os.kill(os.getpid(), signal.SIGTERM)


def _work() -> None:
    from brier_cup.config.tasks import THREADS
    from brier_cup.core.jobs import FEEDS, IN_PLAY, SCORED

    if not settings.REDIS_URL:
        from brier_cup.config import sqlite_broker

        sqlite_broker.tune(BROKER_POLL_SECONDS)
    # `serve` says this once, where Celery would say it at length.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    worker = app.Worker(
        queues=[FEEDS, SCORED, IN_PLAY],
        pool_cls="threads",
        concurrency=THREADS,
        prefetch_multiplier=0,  # or messages that wait for their turn could keep the rest out
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def main(roles: list[str]) -> None:
    # `serve` has run Django's checks, which would import every page and the API.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app.loader.import_default_modules()
    gc.freeze()  # what was imported stays, so neither a collection nor the exit need walk it
    if "workers" not in roles:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        _schedule()
        return
    if "beat" in roles:
        scheduler = threading.Thread(target=_schedule_or_stop, name="beat", daemon=True)
        worker_ready.connect(lambda **_: scheduler.start(), weak=False)
    _work()


if __name__ == "__main__":
    main(sys.argv[1:])
