"""Rows that cannot be used. A few may be left out, and more than a few refuse the file."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from brier_cup.core.errors import Refused

ALWAYS_FEW, FEW_IS_ONE_IN = 5, 10
MOST_REPORTED = 50


class BadRow(Refused):
    def __init__(self, file: str, row: int, cause: str) -> None:
        super().__init__(f"{file}, row {row}: {cause}")
        self.row, self.cause = row, cause


@dataclass
class Slips:
    """One file's. In `with slips:`, a bad row is noted and the rest of the block is skipped."""

    allowed: int = 0
    found: dict[int, tuple[BadRow, str]] = field(default_factory=dict)
    remarks: dict[int, str] = field(default_factory=dict)
    """On rows that were kept whole."""

    def allow_a_few(self, rows: int) -> None:
        self.allowed = min(rows // 2, max(ALWAYS_FEW, rows // FEW_IS_ONE_IN))

    def add(self, slip: BadRow, lost: str = "row") -> None:
        if not self.allowed:
            raise slip
        self.found[slip.row] = slip, lost
        if len(self.found) > self.allowed:
            first, _ = self.found[min(self.found)]
            raise Refused(
                f"{first} At least {len(self.found):,} rows are wrong, which is too many to leave "
                "out, so nothing was imported."
            )

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, BadRow) and self.allowed:
            self.add(error)
            return True
        return False

    def lines(self) -> Iterator[str]:
        left_out = [
            f"  Left out {lost} {row}: {slip.cause}"
            for row, (slip, lost) in sorted(self.found.items())
        ]
        remarks = [f"  In row {row}, {remark}" for row, remark in sorted(self.remarks.items())]
        for lines in (left_out, remarks):
            yield from lines[:MOST_REPORTED]
            if len(lines) > MOST_REPORTED:
                yield f"  And so for {len(lines) - MOST_REPORTED:,} more."
