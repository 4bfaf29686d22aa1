"""Each chain's export, or another `Kind` of zip, kept in the data folder. Only a job builds one.

Beside a zip is a note of its head and of what it withholds, by which a request can tell that it
is still fit to hand out.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from filelock import FileLock

from brier_cup.audit.hiding import hidden
from brier_cup.audit.models import Seal, SealedFact, Timestamp
from brier_cup.audit.readme import readme
from brier_cup.audit.sealing import newest, seal_and_read
from brier_cup.audit.snapshot import Snapshot
from brier_cup.core.db import database_now, id_list
from brier_cup.core.staging import staged
from brier_cup.fixtures_app.models import Competition
from brier_cup.sealed.format import digest

UNREADABLE = OSError, BadZipFile, ValueError

Withheld = dict[str, set[int]]


@dataclass(frozen=True)
class Zip:
    file: BinaryIO
    """Open, so that a newer zip which takes its name cannot be sent in its place."""
    edition: str
    head: Seal
    checked_at: float
    """When it was last found to hold the whole record."""

    def is_newer_than(self, seconds: float) -> bool:
        return 0 <= time.time() - self.checked_at < seconds


class Contents(NamedTuple):
    head: Seal
    hidden: Withheld
    files: Iterator[tuple[str, Iterator[bytes]]]


class Kind:
    """What a zip holds. This one is the export, and a subclass is any other."""

    name, folder, suffix = "record", "downloads", ""
    longest_behind = float("inf")
    """Seconds from its last check, for which one that lacks the newest seal is handed out."""
    longest_wait: float = 120
    """Seconds for which a program's request waits for a build."""

    def withheld(self, competition: Competition) -> Withheld:
        return hidden(competition, database_now())

    def edition(self, head: Seal, withheld: Withheld) -> str:
        """All that the files depend on."""
        chain = head.competition
        stamps = Timestamp.objects.filter(seal__competition=chain, seal__number__lte=head.number)
        return digest([head.hash, stamps.count(), _listed(withheld), readme()])

    def take(self, competition: Competition, staging: Path) -> Contents:
        """Seal what is new. `staging` lasts until the files have been read."""
        snapshot = Snapshot.take(competition)
        return Contents(snapshot.head, snapshot.hidden, snapshot.files())


RECORD = Kind()


def path_of(competition: Competition, kind: Kind = RECORD) -> Path:
    return Path(settings.DATA_DIR) / kind.folder / f"{competition.pk}.zip"


def _note_of(path: Path, edition: str) -> Path:
    return path.with_suffix(f".{edition}.json")


def _listed(withheld: Withheld) -> dict[str, list[int]]:
    return {kind: sorted(ids) for kind, ids in withheld.items()}


def _shows_hidden(head: Seal, withheld: dict[str, list[int]], now: Withheld) -> bool:
    """A question can open again, as when its match is put off after the hour."""
    facts = SealedFact.objects.filter(competition=head.competition, seal__number__lte=head.number)
    return any(
        facts.filter(kind=kind, fact_id__in=id_list(shown)).exists()
        for kind, ids in now.items()
        if (shown := ids.difference(withheld.get(kind, ())))
    )


def _read(path: Path, file: BinaryIO) -> tuple[str, dict[str, Any]]:
    with ZipFile(file) as archive:
        edition = archive.comment.decode()
    return edition, json.loads(_note_of(path, edition).read_bytes())


def head_of(competition: Competition) -> dict[str, Any] | None:
    """The number and time of the last seal in the last one built. It makes no query."""
    path = path_of(competition)
    with suppress(*UNREADABLE), path.open("rb") as file:
        note = _read(path, file)[1]
        return {"number": note["number"], "sealed_at": datetime.fromisoformat(note["sealed_at"])}
    return None


def opened(competition: Competition, kind: Kind = RECORD) -> Zip | None:
    """The last one built, if it is fit to hand out. The caller closes its file."""
    path = path_of(competition, kind)
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
            edition, note = _read(path, file)
        except UNREADABLE:
            return None
        # A database that was replaced or restored may not have that seal.
        head = competition.seals.filter(number=note["number"], hash=note["hash"]).first()
        if head is None or _shows_hidden(head, note["withheld"], kind.withheld(competition)):
            return None
        checked_at = os.fstat(file.fileno()).st_mtime
        if time.time() - checked_at > kind.longest_behind and head != newest(competition):
            return None
        file.seek(0)
        stack.pop_all()
        return Zip(file, edition, head, checked_at)


def kept(competition: Competition, kind: Kind = RECORD) -> Zip | None:
    """What `opened` finds, with its file closed."""
    if found := opened(competition, kind):
        found.file.close()
    return found


def is_behind(competition: Competition) -> bool:
    """Whether a zip of the newest seal would differ from the one that is kept."""
    head, last = newest(competition), kept(competition)
    if head is None or last is None:
        return head is not None
    return last.edition != RECORD.edition(head, RECORD.withheld(competition))


def _write(contents: Contents, edition: str, path: Path) -> None:
    with ZipFile(path, "w") as archive:
        archive.comment = edition.encode()
        for name, lines in contents.files:
            entry = ZipInfo(name)  # undated, so the same record gives the same bytes
            entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o100644 << 16
            with archive.open(entry, "w", force_zip64=True) as file:
                file.writelines(lines)
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def _replace(competition: Competition, last: Zip | None, kind: Kind) -> None:
    path = path_of(competition, kind)
    with staged(path.parent, ".zip-") as staging:
        contents = kind.take(competition, staging)
        head, edition = contents.head, kind.edition(contents.head, contents.hidden)
        note = {
            "number": head.number,
            "hash": head.hash,
            "sealed_at": head.sealed_at.isoformat(),
            "withheld": _listed(contents.hidden),
        }
        _write(contents, edition, staging / "zip")
        (staging / "note").write_text(json.dumps(note))
        (staging / "note").replace(_note_of(path, edition))
        (staging / "zip").replace(path)
    # A request may have just opened the last zip, and be about to read its note.
    needed = {_note_of(path, each) for each in (edition, last.edition if last else edition)}
    for old in set(path.parent.glob(f"{competition.pk}.*.json")) - needed:
        old.unlink()
    for left in path.parent.glob("tmp*"):  # by an earlier version that was killed
        shutil.rmtree(left, ignore_errors=True)


def build(competition: Competition, unless_newer_than: float, kind: Kind = RECORD) -> Path:
    """Seal what is new, and zip the record if it has changed. Raises Refused.

    The processes that share a data folder build one zip of a kind at a time.
    """
    path = path_of(competition, kind)
    with FileLock(path.with_name("building.lock")):
        last = kept(competition, kind)
        if last and last.is_newer_than(unless_newer_than):
            return path
        if last:
            head, _, withheld = seal_and_read(competition, lambda: kind.withheld(competition))
            if last.edition == kind.edition(head, withheld):
                with suppress(FileNotFoundError):
                    os.utime(path)
                    return path
        _replace(competition, last, kind)
    return path
