"""The process in which `serve` runs the web server: Granian, with one worker."""

import gc
import logging
import os
import resource
import socket
import sys
import threading
from contextlib import suppress

from filelock import FileLock
from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops
from granian.http import HTTP1Settings
from granian.log import LogLevels

from brier_cup.core import part

MOST_CONNECTIONS = 8192
LARGEST_HEADERS = 64 * 1024
# For a request's headers, and so also for the wait between two requests. It is longer than a
# proxy keeps an idle connection, so that the proxy never sends into one that is closing.
IDLE_SECONDS = 125
SECONDS_TO_FINISH = 5

# What these build on first use is then ready for the first reader.
REHEARSED = ("/", "/matches/", "/bankroll/", "/arena/", "/api/leaderboard", "/api/schema")


def warm_up() -> None:
    """Runs beside the first requests. Only those that need the scores wait for it."""
    from django.conf import settings
    from django.db import connections
    from django.template.loader import get_template
    from django.test import RequestFactory
    from django.urls import resolve

    from brier_cup.leaderboard.arena import books
    from brier_cup.settlement import sheets

    try:
        sheets.warm()
        books.warm()
        templates = settings.PACKAGE_DIR / "templates"
        for file in templates.glob("leaderboard/**/*.html"):
            get_template(str(file.relative_to(templates)))
        for path in REHEARSED:
            request = RequestFactory().get(path, HTTP_HOST="localhost")
            request.resolver_match = resolve(path)
            request.resolver_match.func(request)
    except Exception:
        logging.getLogger(__name__).exception("Could not warm up, so first readers will wait.")
    finally:
        connections.close_all()
    gc.collect()
    gc.freeze()  # the rest is here to stay, and no reader should wait while it is walked again


def application() -> object:
    """Called in the worker."""
    from django.conf import settings
    from django.urls import get_resolver

    from brier_cup.config import wsgi

    # isort: split
    from brier_cup.config.front.door import Door
    from brier_cup.core import presence

    part.end_with(os.getppid())
    presence.announce()
    # A thread needs the interpreter back after each row that it fetches, and by default would
    # wait 5 ms for it each time, while another is computing.
    sys.setswitchinterval(0.0005)
    get_resolver().url_patterns  # noqa: B018  (imports every view)
    if settings.DEMO_MODE:  # the demo holds this until it has something to show
        with FileLock(settings.DEMO_OPENING_LOCK):
            pass
    threading.Thread(target=warm_up, name="warm-up", daemon=True).start()
    return Door(wsgi.application)


def _allow_open_files() -> None:
    """The usual limit of 1,024 would let that many stalled clients shut the rest out."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 3 * MOST_CONNECTIONS
    wanted = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def main(host: str, port: str) -> None:
    _allow_open_files()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    Granian(
        "brier_cup.config.web_process:application",
        factory=True,
        address=str(socket.getaddrinfo(host, port, family)[0][4][0]),
        port=int(port),
        interface=Interfaces.ASGINL,
        loop=Loops.uvloop,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(1000 * IDLE_SECONDS, max_buffer_size=LARGEST_HEADERS),
        websockets=False,
        backpressure=MOST_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=SECONDS_TO_FINISH,
        log_level=LogLevels.warning,
        log_dictconfig={"handlers": {}, "loggers": {}},  # its own handlers would not redact
    ).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
