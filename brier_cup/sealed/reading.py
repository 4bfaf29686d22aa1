"""Strict reading of an export's files, a line at a time."""

import json
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Collection, Generator
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from brier_cup.sealed import format
from brier_cup.sealed.failure import Failed, Place, blaming

Row = dict[str, Any]
Rows = Generator[tuple[Place, Row], None, None]

DATA_SUFFIXES = (".json", ".jsonl")

MIB = 2**20
LONGEST_LINE = 64 * MIB
"""Also of published.json. The refusals of the longest reply that is stored take 54 MiB."""
LONGER_LINES = {format.SEALS: 256 * MIB, format.file_of("proof"): 256 * MIB}
"""A live backlog takes one seal, and a proof holds several replies of up to 32 MiB."""


def check_listing(folder: Path) -> None:
    """A repository may keep a licence and the like beside the data, but no other data."""
    with blaming(Place(str(folder))):
        present = {each.name: each.is_file() for each in folder.iterdir()}
    if present.get(format.SEALS):
        # Another version has other files, and that is the cause to name.
        for place, seal in rows(folder, format.SEALS):
            check_version(place, seal)
            break
    optional = {format.README, *map(format.file_of, format.LATER_KINDS)}
    for name in (format.SEALS, *format.FILES):
        if name not in optional and not present.get(name):
            raise Failed(Place(name), "the file is missing")
    for name in sorted(present.keys() - set(format.FILES)):
        if name.lower().endswith(DATA_SUFFIXES):
            raise Failed(Place(name), "the format has no such data file")


def check_version(place: Place, row: Row) -> None:
    if (version := row.get("format")) != format.VERSION:
        raise Failed(place, f"the format's version is {version!r}, not {format.VERSION}")


def rows(folder: Path, name: str) -> Rows:
    with blaming(Place(name)), (folder / name).open("rb") as file:
        limit = LONGER_LINES.get(name, LONGEST_LINE)
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            file.seek(0)
        for number in count(1):
            with blaming(place := Place(name, number)):
                if not (line := _next_line(file, limit)):
                    return
                line = line.removesuffix(b"\n").removesuffix(b"\r")
                row = _parse(line, place)
                if not _is_canonical(row, line):
                    raise Failed(place, "the line is not canonical JSON, so it was edited")
            yield place, row


def _next_line(file: BinaryIO, limit: int) -> bytes:
    """A long line is measured before it is held, so that refusing one takes no memory."""
    piece = file.readline(MIB)
    if (length := len(piece)) < MIB:
        return piece
    start = file.tell() - length
    while piece and not piece.endswith(b"\n"):
        length += len(piece := file.readline(MIB))
        if length > limit:
            raise ValueError(f"the line is longer than the limit of {limit // MIB} MiB")
    file.seek(start)
    return file.read(length)


def whole(path: Path, limit: int) -> bytes:
    """Raises `ValueError` past the limit. A pipe has no size until it is read."""
    with path.open("rb") as file:
        if path.stat().st_size > limit or len(content := file.read(limit + 1)) > limit:
            raise ValueError(f"the file is larger than the limit of {limit // MIB} MiB")
    return content


def document(folder: Path, name: str) -> Row:
    with blaming(place := Place(name)):
        return _parse(whole(folder / name, LONGEST_LINE).removeprefix(BOM_UTF8), place)


def check_fields(place: Place, row: object, fields: Collection[str]) -> None:
    if not isinstance(row, dict):
        raise Failed(place, f"it needs an object with the fields {', '.join(fields)}")
    if odd := row.keys() ^ set(fields):
        name = min(odd)
        raise Failed(place, f"the field {name!r} is {'unknown' if name in row else 'missing'}")


def integer(value: object) -> int:
    """Python would take `true` for 1."""
    if type(value) is not int:
        raise ValueError(f"{value!r} is not an integer")
    return value


def time(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    if not text.endswith("Z"):
        raise ValueError(f"{text!r} is not a time in UTC")
    return parsed


def _parse(content: bytes, place: Place) -> Row:
    try:
        row = _DECODER.decode(content.decode())
    except UnicodeDecodeError:
        raise Failed(place, "it is not UTF-8") from None
    except json.JSONDecodeError as error:
        where = Place(place.file, place.line or error.lineno)
        raise Failed(where, f"it is not JSON: {error.msg}, at column {error.colno}") from None
    if not isinstance(row, dict):
        raise Failed(place, "it is not a JSON object")
    return row


def _is_canonical(row: Row, line: bytes) -> bool:
    # The first is much faster, and differs only in how it sorts rare keys.
    return format.quick_json(row) == line or format.canonical(row) == line


def _without_repeats(pairs: list[tuple[str, Any]]) -> Row:
    if len(row := dict(pairs)) < len(pairs):
        name, _ = Counter(name for name, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {name!r} appears twice")
    return row


def _refuse(number: str) -> NoReturn:
    raise ValueError(f"{number} is not an integer, and the format writes other numbers as text")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats, parse_float=_refuse, parse_constant=_refuse
)
