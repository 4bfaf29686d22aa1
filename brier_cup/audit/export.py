"""Writing the record out: to a folder, or as the site's download."""

import json
from pathlib import Path

from brier_cup.audit import zips
from brier_cup.audit.models import Seal
from brier_cup.audit.snapshot import Snapshot
from brier_cup.core.errors import Refused
from brier_cup.core.staging import staged
from brier_cup.fixtures_app.models import Competition
from brier_cup.sealed.format import FILES, SEALS

REBUILD_SECONDS = 60


def _refuse_other_contents(competition: Competition, folder: Path) -> None:
    if not (folder / SEALS).exists():
        names = sorted(each.name for each in folder.iterdir()) if folder.exists() else []
        if others := [name for name in names if not name.startswith(".")]:
            raise Refused(f"{folder} holds {others[0]}, and is no export. Choose an empty folder.")
        return
    try:
        last = json.loads((folder / SEALS).read_bytes().splitlines()[-1])["hash"]
    except (ValueError, LookupError, TypeError, RecursionError):
        last = None
    # Its head, not its first seal: a database restored from a backup may have forked since.
    if last not in list(competition.seals.values_list("hash", flat=True)):
        raise Refused(
            f"{folder} holds a record that {competition.slug}'s chain does not continue. "
            "Choose an empty folder."
        )


def export(competition: Competition, folder: Path) -> Seal:
    """Seal what is new, write the record over any earlier export of it, and return its head."""
    try:
        _refuse_other_contents(competition, folder)
        folder.mkdir(parents=True, exist_ok=True)
        snapshot = Snapshot.take(competition)
        # Staged, so that a refusal halfway leaves the earlier export whole.
        with staged(folder, ".export-") as staging:
            for name, lines in snapshot.files():
                with (staging / name).open("wb") as file:
                    file.writelines(lines)
            # The seals go first: by them the next run knows the folder, if this one dies.
            for name in sorted(FILES, key=lambda name: name != SEALS):
                (staging / name).replace(folder / name)
    except OSError as error:
        raise Refused(f"Cannot export to {folder}: {error.strerror}.") from error
    return snapshot.head


def zip_file(competition: Competition, kind: zips.Kind = zips.RECORD) -> Path:
    """A kind's files, at the top of a zip that is rebuilt at most once a minute, if it changed.

    It can take seconds, so a web request calls `downloads.ask_for` instead. Raises Refused.
    """
    try:
        return zips.build(competition, unless_newer_than=REBUILD_SECONDS, kind=kind)
    except OSError as error:
        raise Refused(f"Cannot write the zip: {error.strerror}.") from error


def zipped(competition: Competition) -> bytes:
    return zip_file(competition).read_bytes()
