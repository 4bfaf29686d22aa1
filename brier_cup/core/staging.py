"""Hidden folders for files in the making, which do not outlast a process that is killed.

Each is noted in the data folder, under a lock that ends with its process.
"""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock


def _notes() -> Path:
    return Path(settings.DATA_DIR) / "staging"


def _lock(note: Path) -> FileLock:
    return FileLock(note.with_suffix(".lock"), blocking=False)


def _clear(note: Path) -> None:
    folder = note.readlink()
    if folder.name.endswith(note.stem):  # only ever a folder that `staged` named
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    note.unlink()
    note.with_suffix(".lock").unlink(missing_ok=True)


def clear_abandoned() -> None:
    for note in _notes().glob("*.folder"):
        with suppress(OSError), _lock(note):  # a lock that is held raises one too
            _clear(note)


@contextmanager
def staged(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder in `parent`. Any other there with that prefix is removed, unless in use."""
    clear_abandoned()
    for other in list(parent.glob(f"{prefix}*")):
        if not (_notes() / f"{other.name.removeprefix(prefix)}.folder").is_symlink():
            shutil.rmtree(other, ignore_errors=True)
    name = uuid.uuid4().hex
    folder, note = parent.resolve() / f"{prefix}{name}", _notes() / f"{name}.folder"
    with _lock(note):
        note.symlink_to(folder)
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            with suppress(OSError):  # the note stays, for a later try
                _clear(note)
