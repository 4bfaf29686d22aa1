"""gunicorn's settings under `serve`, and the work that its processes share by doing it first."""

import gc
import logging
import os

from brier_cup.core.memory import Sweeper, give_back

wsgi_app = "brier_cup.config.wsgi"
preload_app = True
workers, threads = 2, 4
worker_class = "brier_cup.config.web_worker.SharingWorker"
# Longer than a proxy keeps an idle connection, so that it never sends into one that is closing.
keepalive = 125
# Otherwise a visitor could set SCRIPT_NAME by a header, through a proxy on this host.
forwarder_headers = ""
graceful_timeout = 5
# Each request touches a file here, which on a disk can block.
worker_tmp_dir = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
control_socket_disable = True
loglevel = "warning"

# What these build on first use is then built once, and shared.
REHEARSED = ("/", "/matches/", "/bankroll/", "/arena/", "/api/leaderboard", "/api/schema")


def on_starting(_arbiter: object) -> None:
    """Runs once the application is loaded, and before the fork."""
    from django.conf import settings
    from django.db import connections
    from django.template.loader import get_template
    from django.test import RequestFactory
    from django.urls import resolve, reverse

    from brier_cup.leaderboard.arena import books
    from brier_cup.settlement import sheets

    try:
        reverse("admin:index")  # imports every view, and compiles the routes
        templates = settings.PACKAGE_DIR / "templates"
        for file in templates.glob("leaderboard/**/*.html"):
            get_template(str(file.relative_to(templates)))
        sheets.warm()
        books.warm()
        for path in REHEARSED:
            resolve(path).func(RequestFactory().get(path))
    except Exception:
        logging.getLogger(__name__).exception("Could not warm up, so first readers will wait.")
    finally:
        connections.close_all()
    # The collector writes to each object that it visits, which would unshare the pages.
    give_back()
    gc.freeze()


def post_fork(_arbiter: object, _worker: object) -> None:
    from django.core.signals import request_finished

    request_finished.connect(Sweeper().worked, weak=False)
