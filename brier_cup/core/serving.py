"""`serve`: which processes it runs, and what must hold before they start."""

import os
import re
import socket
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from celery import current_app
from django.conf import settings
from django.contrib.auth import get_user_model
from kombu import Queue
from kombu.exceptions import OperationalError

from brier_cup.core.errors import Refused
from brier_cup.core.jobs import QUEUES
from brier_cup.core.supervisor import Parts

DEFAULT_BIND = "127.0.0.1:8000"
WEB, WEB_SERVER = "web", "web server"
ROLES = (WEB, "workers", "beat")


def _address(bind: str) -> tuple[str, int]:
    parts = re.fullmatch(r"\[?([^\[\]]+?)\]?:(\d{1,5})", bind)
    if not parts or not 0 < int(parts[2]) < 65536:
        raise Refused(f"--bind takes HOST:PORT, such as {DEFAULT_BIND}, not {bind!r}.")
    return parts[1], int(parts[2])


def check_bind(bind: str) -> None:
    """Fail now, in plain words. Granian itself would share a port with another of its kind."""
    host, port = _address(bind)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise Refused(f"Cannot listen on {bind}: {error.strerror}. Try another --bind.") from None


def _declare_queues() -> None:
    """Processes that start together would race to create the SQLite broker's tables."""
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            for queue in set(QUEUES.values()):
                Queue(queue)(broker.default_channel).queue_declare()
    except OperationalError as error:
        raise Refused(f"The broker is not reachable: {error} Check REDIS_URL.") from None


def prepare(bind: str, roles: Sequence[str], say: Callable[[str], None]) -> Parts:
    """The parts that fill these roles, ready for the supervisor."""
    jobs = [role for role in roles if role != WEB]
    if jobs if settings.REDIS_URL else not settings.BROKER_FILE.exists():  # it takes a second
        _declare_queues()
    if os.geteuid() == 0:
        say("This is running as root. On a server, give it a user of its own.")
    parts = {"job runner": ["brier_cup.config.jobs_process", *jobs]} if jobs else {}
    if WEB not in roles:
        say(f"Brier Cup is starting its {' and '.join(jobs)} (Ctrl-C stops it).")
        return parts
    if not get_user_model().objects.filter(is_superuser=True).exists():
        prefix = "DEMO_MODE=1 " if settings.DEMO_MODE else ""
        command = Path(sys.executable).with_name("brier-cup")
        say(f"There is no admin user yet. Create one: {prefix}{command} createsuperuser")
    say(f"Brier Cup is starting at http://{bind}/ (Ctrl-C stops it).")
    return {WEB_SERVER: ["brier_cup.config.web_process", *map(str, _address(bind))], **parts}
