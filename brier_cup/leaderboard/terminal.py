"""The standings as lines of text that fit a terminal."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from rich.cells import cell_len

from brier_cup.core.text import counted, printable
from brier_cup.leaderboard import marks
from brier_cup.leaderboard.rows import Row
from brier_cup.maths import closing

WIDTH = 80
HEADINGS = ["#", "entrant", "n", "brier", "skill", "gap", "verdict"]

FLAGS: dict[str | None, str] = {"all": "*", "some": "†"}


def wrapped(text: str, indent: str = "") -> list[str]:
    """A word may be a slug, so none is broken."""
    lines = wrap(text, WIDTH - len(indent), break_long_words=False, break_on_hyphens=False)
    return [indent + line for line in lines]


def _slug(row: Row) -> str:
    return " ".join(printable(row["entrant"]).split())


def _cells(row: Row) -> list[str]:
    versus = row["official"] if row["official"] and row["official"]["n"] else {}
    return [
        str(row["rank"]) if row["n"] else "",
        _slug(row),
        str(row["n"]),
        *("" if row[name] is None else f"{row[name]:z.4f}" for name in ("brier", "skill")),
        f"{versus['gap']:+z.4f}" if versus else "",
        marks.verdict(row) + (FLAGS.get(row.get(marks.EARLIER), "") if versus else ""),
    ]


def _remarks(row: Row) -> list[str]:
    others = len(row["members"]) - 1
    return marks.words(row) + ([f"and {others} more of {row['lab']}"] if others else [])


def standings(rows: Sequence[Row]) -> Iterator[str]:
    """A slug or remark too long for its column gets a line of its own, and stays whole."""
    table = [([*HEADINGS], ""), *((_cells(row), ", ".join(_remarks(row))) for row in rows)]
    halved = [row.get("halved_brier") for row in rows]
    if any(each is not None for each in halved):
        column_of = ["halved", *("" if each is None else f"{each:.4f}" for each in halved)]
        for (cells, _), cell in zip(table, column_of, strict=True):
            cells.insert(HEADINGS.index("skill"), cell)
    widths = [max(len(cells[n]) for cells, _ in table) for n in range(len(table[0][0]))]
    room = WIDTH - sum(width + 2 for width in widths) + widths[1] + 2
    names = [f"{cells[1]} ({remarks})" if remarks else cells[1] for cells, remarks in table]
    lengths = map(cell_len, [*names, *(cells[1] for cells, _ in table)])
    column = max(length for length in [*lengths, 0] if length <= room)

    for ((rank, slug, *numbers, verdict), remarks), name in zip(table, names, strict=True):
        start, indent = f"{rank:>{widths[0]}}  ", " " * (widths[0] + 2)
        if cell_len(name) <= column:
            slug, remarks = name, ""
        elif cell_len(slug) > column:
            yield start + slug
            start, slug = indent, ""
        figures = [each.rjust(width) for each, width in zip(numbers, widths[2:-1], strict=True)]
        padded = start + slug + " " * (column - cell_len(slug))
        yield "  ".join([padded, *figures, verdict]).rstrip()
        yield from wrapped(remarks and f"({remarks})", indent)
    for which, against in marks.AGAINST.items():
        if any(cells[-1].endswith(FLAGS[which]) for cells, _ in table):
            yield f"{FLAGS[which]} This verdict is {against}."


def early_read(rows: Sequence[Row]) -> Iterator[str]:
    """A line for each entrant with a closing-line value, and one for each reason to have none."""
    played = [row for row in rows if row["n"] and row["official_closing_value"]]
    read = [
        (_slug(row), row["official_closing_value"] | {"verdict": marks.early_verdict(row)})
        for row in played
    ]
    if not any(value["n"] for _, value in read):
        whys = dict.fromkeys(value["why"] for _, value in read)
        yield from wrapped(" ".join(["No entrant has an early read.", *whys]) if read else "")
        return
    yield ""
    yield "The early read: mean closing-line value a bet. Higher is better."
    without: dict[str, list[str]] = {}
    for slug, value in read:
        if not value["n"]:
            without.setdefault(value["why"], []).append(slug)
            continue
        low, high = value["low"], value["high"]
        ends = "" if low is None else f" ({low:+z.4f} to {high:+z.4f})"
        figures = f"{value['mean']:+z.4f}{ends} over {counted(value['n'], 'bet')}"
        yield from wrapped(f"{slug}: {figures}, {value['verdict']}", "  ")
    for why, slugs in without.items():
        yield from wrapped(f"None for {', '.join(slugs)}. {why}", "  ")
    yield from wrapped(closing.ASSUMPTION)
    if any(value["untimed"] for _, value in read):
        yield from wrapped(closing.FLATTERED)
