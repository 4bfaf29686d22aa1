"""Writing the record out: to a folder, or as the site's download."""

import json
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings

from brier_cup.audit.hiding import hidden
from brier_cup.audit.models import Seal, Timestamp
from brier_cup.audit.readme import readme
from brier_cup.audit.sealing import seal_and_read
from brier_cup.audit.snapshot import Snapshot
from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition
from brier_cup.sealed.format import FILES, SEALS, digest

REBUILD_SECONDS = 60

_zipping = threading.Lock()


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
        with TemporaryDirectory(prefix=".export-", dir=folder) as staging:
            for name, lines in snapshot.files():
                with Path(staging, name).open("wb") as file:
                    file.writelines(lines)
            # The seals go first: by them the next run knows the folder, if this one dies.
            for name in sorted(FILES, key=lambda name: name != SEALS):
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise Refused(f"Cannot export to {folder}: {error.strerror}.") from error
    return snapshot.head


def _edition(head: Seal, withheld: dict[str, set[int]]) -> bytes:
    """All that the files depend on. It starts with the chain's first hash."""
    chain = head.competition
    stamps = Timestamp.objects.filter(seal__competition=chain, seal__number__lte=head.number)
    about = [head.hash, stamps.count(), {k: sorted(ids) for k, ids in withheld.items()}, readme()]
    return _chain_id(chain) + digest(about).encode()


def _chain_id(competition: Competition) -> bytes:
    first = competition.seals.filter(number=1).first()
    return first.hash.encode() if first else b""


def _zip(competition: Competition, path: Path) -> None:
    snapshot = Snapshot.take(competition)
    with ZipFile(path, "w") as archive:
        archive.comment = _edition(snapshot.head, snapshot.hidden)
        for name, lines in snapshot.files():
            entry = ZipInfo(name)  # undated, so the same record gives the same bytes
            entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o100644 << 16
            with archive.open(entry, "w", force_zip64=True) as file:
                file.writelines(lines)


def _edition_of(path: Path) -> bytes:
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return archive.comment
    return b""


def _is_recent(path: Path, competition: Competition) -> bool:
    chain = _chain_id(competition)
    ours = bool(chain) and _edition_of(path).startswith(chain)  # else from another database
    return ours and 0 <= time.time() - path.stat().st_mtime < REBUILD_SECONDS


def zip_file(competition: Competition) -> Path:
    """The export's files, at the top of a zip that is rebuilt at most once a minute, if it changed.

    It is kept in the data folder, which a host's web processes share. Raises Refused.
    """
    kept: Path = settings.DATA_DIR / "downloads" / f"{competition.pk}.zip"
    if _is_recent(kept, competition):
        return kept
    with _zipping:
        if _is_recent(kept, competition):
            return kept
        head, _, withheld = seal_and_read(competition, lambda: hidden(competition, database_now()))
        if _edition_of(kept) == _edition(head, withheld):
            kept.touch()
            return kept
        kept.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=kept.parent) as staging:
            _zip(competition, Path(staging, kept.name))
            Path(staging, kept.name).replace(kept)
        return kept


def zipped(competition: Competition) -> bytes:
    return zip_file(competition).read_bytes()
