"""Copies of the whole database, taken while it runs, and putting one back."""

import os
import sqlite3
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from brier_cup.core import access, copiers, presence
from brier_cup.core.claims import Claimant
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.models import Claim
from brier_cup.core.weeks import start_of, week_of

ABANDONED_AFTER = timedelta(days=1)


def folder() -> Path:
    return Path(settings.DATA_DIR) / "backups"


def stored() -> list[Path]:
    """Oldest first."""
    return sorted(folder().glob(f"backup-*{copiers.current().suffix}"))


def _new_file(name: str) -> Path:
    folder().mkdir(mode=0o700, exist_ok=True)
    return folder() / f"{name}-{timezone.now():%Y%m%dT%H%M%S%fZ}{copiers.current().suffix}"


def write(name: str = "backup") -> Path:
    """It takes its name only once it is whole, checked and on the disk."""
    copier, file = copiers.current(), _new_file(name)
    draft = file.with_suffix(".partial")
    try:
        draft.touch(mode=0o600)
        copier.copy_to(draft)
        copier.check(draft)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        return draft.rename(file)
    finally:
        draft.unlink(missing_ok=True)


def _prune() -> None:
    for old in stored()[: -settings.BACKUPS_KEPT]:
        old.unlink()
    for draft in folder().glob("*.partial*"):  # of a backup that was killed
        if draft.stat().st_mtime < (timezone.now() - ABANDONED_AFTER).timestamp():
            draft.unlink()


def backup(progress: Progress = quietly) -> Report:
    with Claimant() as claimant, claimant.claim("backup") as claim:
        if claim is None:
            return Report(problems=["Another backup is being written."])
        with logged("backup", progress=progress) as report:
            try:
                report.summary = f"Wrote {write()}."
            except (Refused, OSError, sqlite3.Error) as error:
                report.fail(f"No backup was written. {error}")
            else:
                _prune()
    return report


def is_due() -> bool:
    """Has a Saturday 23:00 UTC passed since the last backup?"""
    hour = timedelta(hours=1)
    last_due = start_of(week_of(timezone.now() + hour)) - hour
    return all(file.stat().st_mtime < last_due.timestamp() for file in stored())


def check_source(copier: copiers.Copier, file: Path) -> copiers.Migrations:
    """Refuse a file that this version cannot take over. Returns the migrations that it lacks."""
    if not file.is_file():
        raise Refused(f"There is no file {file}.")
    applied, known = copier.check(file), set(MigrationLoader(None).disk_migrations)
    if not any(app == "fixtures_app" for app, _ in applied):
        raise Refused(f"{file} is not a sound backup of Brier Cup: it holds another database.")
    if newer := applied - known:
        raise Refused(
            f"{file} is from a newer version, with {'.'.join(min(newer))}. Upgrade first."
        )
    return known - applied


def _keep_what_is_there() -> Path | None:
    copier = copiers.current()
    try:
        return None if copier.is_empty() else write("replaced")
    except copiers.Damaged:
        # This is when a restore is needed most, so damage must not stand in its way.
        if not isinstance(copier, copiers.Sqlite):
            raise
        return copier.move_aside(_new_file("damaged"))


def restore(file: Path, progress: Progress = quietly) -> Path | None:
    """Replace the database with a backup. Returns a copy of what was there, if anything was."""
    copier = copiers.current()
    try:
        check_source(copier, file)
        presence.require_solitude()
        connection.close()
        replaced = _keep_what_is_there()
        sound = replaced is not None and replaced.name.startswith("replaced")
        before = [(each, each.read() if sound else {}) for each in access.KINDS]
        connection.close()
        copier.replace_with(file)
    except (OSError, sqlite3.Error) as error:
        raise Refused(f"Nothing was restored: {error}.") from error
    call_command("migrate", verbosity=0)
    Claim.objects.all().delete()  # their holders are gone
    Session.objects.all().delete()  # an older backup has them
    for kind, granted in before:
        for line in kind.carry_over(granted):
            progress(line)
    return replaced
