"""`doctor`'s checks of the machine, its settings and its own services."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from celery import current_app
from django.conf import settings
from django.core import checks
from django.db import connection
from django.utils import timezone
from kombu.exceptions import OperationalError

from brier_cup.core import backups, copiers, disk, triggers
from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.core.findings import Finding, check, check_without_database
from brier_cup.core.http import LOOPBACK
from brier_cup.core.models import JobRun

MB, LEAST_FREE, COMFORTABLY_FREE = disk.MB, disk.LEAST_FREE, disk.COMFORTABLY_FREE
SKEW_NOTED, SKEW_ALLOWED = timedelta(seconds=2), timedelta(seconds=30)
BACKUP_OLD_AFTER = timedelta(days=8)
SHORTEST_CRON_SECRET = 16


@check
def _triggers() -> Iterator[Finding]:
    if gone := triggers.missing(connection):
        text = f"These triggers are missing or altered: {', '.join(gone)}."
        yield Finding(text, "Run `brier-cup migrate` to restore them.")
    else:
        yield Finding("The triggers that guard the record are in place.")


@check
def _clock() -> Iterator[Finding]:
    before, theirs, after = timezone.now(), database_now(), timezone.now()
    skew = max(before - theirs, theirs - after)
    text = f"This host's clock is {skew.total_seconds():,.0f} s from the database's."
    remedy = "Turn on NTP on both: the database's clock decides which forecasts count."
    if skew > SKEW_ALLOWED:
        yield Finding(text, remedy)
    elif skew > SKEW_NOTED:
        yield Finding(text, advice=remedy)
    else:
        yield Finding("This host's clock agrees with the database's.")


@check_without_database
def _broker() -> Iterator[Finding]:
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError as error:
        yield Finding(f"The broker is not reachable: {error}", "Start Redis, or check REDIS_URL.")
    else:
        yield Finding("The broker answers.")


@check_without_database
def _disk() -> Iterator[Finding]:
    room = disk.room()
    text = f"The data folder has {room.free // MB:,} MB free."
    if not os.access(settings.DATA_DIR, os.W_OK):
        yield Finding("The data folder is not writable.", "Give it to this user.")
    elif room.is_short:
        yield Finding(text, disk.REMEDY)
    else:
        yield Finding(text, advice=disk.REMEDY if room.is_low else "")


@check
def _pg_dump() -> Iterator[Finding]:
    if not isinstance(copier := copiers.current(), copiers.Postgresql):
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('server_version_num')::int / 10000")
        server = cursor.fetchone()[0]
    fix = f"Install the client programs of PostgreSQL {server}."
    try:
        said = [copier.run(tool, "--version") for tool in copier.TOOLS]
    except Refused as refusal:
        yield Finding(str(refusal), fix)
        return
    client = int(re.findall(r"\d+", said[0])[0])
    text = f"pg_dump is version {client}, and the server is {server}."
    if client < server:
        yield Finding(f"{text} It cannot back that up.", fix)
    else:
        # A newer client can write settings that an older server refuses in a restore.
        yield Finding(text, advice=fix if client > server else "")


@check
def _backups() -> Iterator[Finding]:
    remedy = "Run `brier-cup backup`."
    if (run := JobRun.objects.filter(job="backup").order_by("id").last()) and not run.ok:
        yield Finding(f"The last backup failed. {run.problems}", f"Put that right. {remedy}")
    elif stored := backups.stored():
        written = datetime.fromtimestamp(stored[-1].stat().st_mtime, UTC)
        old = timezone.now() - written > BACKUP_OLD_AFTER
        text = f"The newest backup is from {written:%d %b %Y %H:%M} UTC."
        yield Finding(text, advice=remedy if old else "")
    else:
        yield Finding("This host has no backup yet.", advice=remedy)


@check_without_database
def _secrets() -> Iterator[Finding]:
    if (file := Path(".env")).is_file() and file.stat().st_mode & 0o004:
        yield Finding("Every user of this host can read .env.", advice="Run `chmod 600 .env`.")
    if 0 < len(settings.CRON_SECRET) < SHORTEST_CRON_SECRET:
        advice = f"Make it {SHORTEST_CRON_SECRET} random characters or more."
        yield Finding("CRON_SECRET is short enough to guess.", advice=advice)


@check_without_database
def _production() -> Iterator[Finding]:
    if all(host.strip("[]") in LOOPBACK for host in settings.ALLOWED_HOSTS):
        yield Finding("ALLOWED_HOSTS is not set, so the site answers only on loopback.")
        return
    if settings.DEBUG:
        yield Finding("DEBUG shows the settings to anyone who meets an error.", "Unset DEBUG.")
    unmet = checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True)
    if names := sorted(str(each.id) for each in unmet):
        advice = "See Production settings in docs/operating.md, and `brier-cup check --deploy`."
        yield Finding(f"The site is public, and fails {', '.join(names)}.", advice=advice)
    else:
        yield Finding("The production settings are in place.")
