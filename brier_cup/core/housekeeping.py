"""Removing what would otherwise grow for ever. Facts are never touched."""

import sqlite3
from contextlib import closing

from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone

from brier_cup.core import presence, staging
from brier_cup.core.db import database_now
from brier_cup.core.jobs import LOG_RETENTION, logged
from brier_cup.core.models import Claim, JobRun


def tidy() -> None:
    with logged("tidy") as report:
        staging.clear_abandoned()  # first, since on a full disk the rest cannot be done
        now = timezone.now()
        JobRun.objects.filter(finished_at__lt=now - LOG_RETENTION).delete()
        for logins in (AccessAttempt, AccessFailureLog, AccessLog):
            logins.objects.filter(attempt_time__lt=now - LOG_RETENTION).delete()
        Session.objects.filter(expire_date__lt=now).delete()
        presence.others_here()
        Claim.objects.filter(expires_at__lt=database_now()).delete()
        if not settings.REDIS_URL and settings.BROKER_FILE.exists():
            # The SQLite broker only hides a message once it is delivered.
            with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as broker, broker:
                broker.execute("DELETE FROM kombu_message WHERE NOT visible")
        report.summary = "Removed old log entries, claims and messages."
