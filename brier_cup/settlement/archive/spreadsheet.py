"""Reading a CSV file as people and spreadsheets save it. It knows no particular layout."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from brier_cup.core.errors import Refused
from brier_cup.settlement.archive.slips import BadRow, Slips

MOST_MEGABYTES = 64
MOST_BYTES = MOST_MEGABYTES * 2**20
HEADER_WITHIN_ROWS, HEADER_WITHIN_CHARACTERS = 50, 100_000
MOST_ROWS, MOST_COLUMNS = 2**20, 2**14
"""As in Excel, which may save every one of them with nothing in it."""
MOST_FILLED_ROWS = 300_000
"""Each is held in memory, at 1 to 2 kB, however small it was in a gzip."""
LONGEST_ROW = 1_000_000
DELIMITERS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LINE = re.compile(rf"[^\r\n]{{1,{LONGEST_ROW + 1}}}(?:\r\n?|\n)?|\r\n?|\n")
_SEPARATOR_HINT = re.compile(r'\A"?sep=.*?(\r\n?|\n)', re.IGNORECASE)
_FIGURE = re.compile(r"[+-]?[\d.,]+%?")

Column = str | tuple[str, ...]
"""A heading, or several of which any one will do."""


@dataclass(frozen=True, slots=True)
class Fetched:
    """A file that came over the network. Messages call it by its address."""

    address: str
    data: bytes

    def __str__(self) -> str:
        return self.address


Source = Path | Fetched


@dataclass(frozen=True, slots=True)
class Place:
    """A row of a file, as a spreadsheet numbers it."""

    file: str
    row: int
    slips: Slips = field(default_factory=Slips, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.file}, row {self.row}"

    def refusal(self, cause: str) -> BadRow:
        return BadRow(self.file, self.row, cause)


@dataclass(frozen=True, slots=True)
class Row:
    place: Place
    cells: Mapping[str, str]
    """By column, for the columns that were asked for and that the file has."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


class Sheet:
    """The rows under a file's header. It can be iterated more than once.

    In a `padded` file, rows may run past the header with empty cells or notes. A `forgiving` one
    may lose a few bad rows, which `slips` then holds. `hint` ends the refusal of a wrong header.
    """

    def __init__(
        self,
        path: Source,
        required: Sequence[Column],
        optional: Sequence[Column] = (),
        *,
        padded: bool = False,
        forgiving: bool = False,
        hint: str = "",
    ) -> None:
        self.file, self._required, self._padded = str(path), required, padded
        # A spreadsheet hides this line, so it is not row 1.
        self._text = _SEPARATOR_HINT.sub("", read_text(path))
        self._delimiter, self.header_place, self._header = self._find_header(required, hint)
        wanted = [name for column in (*required, *optional) for name in _names(column)]
        self.columns = self._locate(wanted)
        self.slips, rows = Slips(), self._count_rows()
        if forgiving:
            self.slips.allow_a_few(rows)

    def _records(self, broken: Callable[[BadRow], None] | None = None) -> Iterator[list[str]]:
        return _records(self.file, self._text, self._delimiter, broken or (lambda _: None))

    def _count_rows(self) -> int:
        """Those under the header. Too many are refused before any is kept."""
        filled = above = 0
        broken: list[BadRow] = []
        for number, cells in enumerate(self._records(broken.append), 1):
            if number > MOST_ROWS:
                raise Refused(f"{self.file} has over {MOST_ROWS:,} rows. Import it in parts.")
            if (filled := filled + bool(broken or "".join(cells).strip())) > MOST_FILLED_ROWS:
                raise Refused(
                    f"{self.file} has over {MOST_FILLED_ROWS:,} rows that are not blank. "
                    "Import it in parts."
                )
            if len(cells) > MOST_COLUMNS:
                raise Place(self.file, number).refusal(f"it has over {MOST_COLUMNS:,} cells.")
            if number == self.header_place.row:
                above = filled
            broken.clear()
        return filled - above

    def heading(self, column: Column) -> str:
        """Whichever of a column's names the file uses, or else the first."""
        names = _names(column)
        return next((name for name in names if name in self.columns), names[0])

    def check_complete(self) -> None:
        """Refuse a download that broke off: only its last row is short, and has no line end."""
        if not self._text.endswith(("\n", "\r")):
            widths = [len(cells) for cells in self._records()]
            *others, last = widths[self.header_place.row - 1 :]
            if len(others) > 1 and last < len(self._header) <= min(filter(None, others)):
                raise Place(self.file, len(widths)).refusal(
                    f"the file ends after {last} of this row's {len(self._header)} cells. "
                    "If it was cut short, download it again. If not, end the line."
                )

    def __iter__(self) -> Iterator[Row]:
        for number, cells in enumerate(self._records(self.slips.add), 1):
            if number <= self.header_place.row or not any(map(str.strip, cells)):
                continue
            place = Place(self.file, number, self.slips)
            if self._repeats_header(cells, place):
                continue
            with self.slips:
                if len(cells) > len(self._header):
                    self._check_overrun(cells, place)
                found = self.columns.items()
                yield Row(place, {name: "".join(cells[at : at + 1]).strip() for name, at in found})

    def _check_overrun(self, cells: list[str], place: Place) -> None:
        """A note stands apart, or is words after a figure. Otherwise the cells may have shifted."""
        width = len(self._header)
        last, *beyond = (each.strip() for each in cells[width - 1 :])
        is_note = not beyond[0] or (_FIGURE.fullmatch(last) and not _FIGURE.fullmatch(beyond[0]))
        if not (self._padded and is_note):
            raise place.refusal(
                f"it has {len(cells)} cells and the header has {width}. "
                f"Put quotes round any value that contains {self._delimiter!r}."
            )
        if note := " ".join(filter(None, beyond)):
            self.slips.remarks[place.row] = f"ignored the cells past the header: {note[:60]!r}."

    def _repeats_header(self, cells: list[str], place: Place) -> bool:
        """As it does where files were joined end to end."""
        if cells[0].lstrip("\ufeff") != self._header[0] or _missing(self._required, cells):
            return False
        if cells[1:] != self._header[1:]:
            raise place.refusal(
                f"it is a header, with other columns than row {self.header_place.row}. "
                "Keep files with different columns apart."
            )
        return True

    def _find_header(self, required: Sequence[Column], hint: str) -> tuple[str, Place, list[str]]:
        """The first row to name the most columns. That settles the delimiter too."""
        top = self._text[:HEADER_WITHIN_CHARACTERS]
        candidates = [
            (_missing(required, cells), number, delimiter, cells)
            for delimiter in DELIMITERS
            for number, cells in enumerate(
                islice(_records(self.file, top, delimiter), HEADER_WITHIN_ROWS), 1
            )
        ]
        needs = f"It needs the columns {', '.join(_missing(required, []))}."
        best = min(candidates, key=lambda each: (len(each[0]), each[1]), default=None)
        if best is None:
            raise Refused(f"{self.file} is empty. {needs}")
        missing, number, delimiter, cells = best
        needs = f"{needs} {hint}".strip()
        if len(missing) == len(required):
            raise Refused(
                f"{self.file} has no header in its first {HEADER_WITHIN_ROWS} rows. {needs}"
            )
        place = Place(self.file, number)
        if missing:
            raise place.refusal(f"the header lacks {', '.join(missing)}. {needs}")
        return delimiter, place, cells

    def _locate(self, wanted: Sequence[str]) -> dict[str, int]:
        keys = [heading_key(cell) for cell in self._header]
        for name in wanted:
            if keys.count(heading_key(name)) > 1:
                raise self.header_place.refusal(f"the header has {name} more than once.")
        return {name: keys.index(heading_key(name)) for name in wanted if heading_key(name) in keys}


def heading_key(cell: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", cell).casefold()


def _names(column: Column) -> tuple[str, ...]:
    return (column,) if isinstance(column, str) else column


def _missing(required: Sequence[Column], cells: Sequence[str]) -> list[str]:
    present = set(map(heading_key, cells))
    absent = (each for each in map(_names, required) if present.isdisjoint(map(heading_key, each)))
    return [" or ".join(names) for names in absent]


def _records(
    file: str, text: str, delimiter: str, broken: Callable[[BadRow], None] | None = None
) -> Iterator[list[str]]:
    """A row is measured before it is split, since each cell of it takes memory.

    One that cannot be split is given to `broken` and comes out empty. Reading goes on from its
    second line, so an open quotation mark does not swallow the rows below.
    """
    number, length, resume_at = 1, 0, 0

    def lines() -> Iterator[str]:
        nonlocal length, resume_at
        for line in _LINE.finditer(text, resume_at):
            if not length:
                resume_at = line.end()
            if (length := length + len(line[0])) > LONGEST_ROW:
                cause = f"it has over {LONGEST_ROW:,} characters, or a quotation mark is left open."
                raise Place(file, number).refusal(cause)
            yield line[0]

    while True:
        try:
            reader = csv.reader(
                lines(), delimiter=delimiter, skipinitialspace=True, strict=broken is not None
            )
            for cells in reader:
                yield cells
                number, length = number + 1, 0
        except csv.Error as error:
            if broken:
                cause = f"a quotation mark is out of place, or a cell is too long ({error})."
                broken(Place(file, number).refusal(cause))
            yield []
            number, length = number + 1, 0
        else:
            return


def read_text(path: Source) -> str:
    return _decode(path, _read(path))


def _read(path: Source) -> bytes:
    try:
        with BytesIO(path.data) if isinstance(path, Fetched) else path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if data.startswith(_GZIP) and len(data) <= MOST_BYTES:
            with gzip.open(BytesIO(data)) as file:
                data = file.read(MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Refused(f"{path} is a damaged gzip file: {error}.") from None
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise Refused(f"{path} holds more than {MOST_MEGABYTES} MiB. Import it in parts.")
    if data.startswith(_WORKBOOKS):
        raise Refused(f"{path} is a workbook or a zip file. Save the sheet as CSV.")
    return data


def _decode(path: Source, data: bytes) -> str:
    # Names and numbers are not prose, so the library's ranking could prefer a misreading of
    # valid UTF-8. With no threshold it offers every encoding that fits, and our order decides.
    fits = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not fits:
        raise Refused(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    return str(min(fits, key=lambda fit: ENCODINGS.index(fit.encoding)))
