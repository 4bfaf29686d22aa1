"""The standings by model, with what a reader must know of them, as Markdown and as LaTeX."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from brier_cup.leaderboard import marks, notices, rows
from brier_cup.leaderboard.reporting import escaping
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths import closing


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Row], str]
    text: bool = False
    """Set to the left."""


def _fixed(number: float | None, sign: str = "") -> str:
    return "" if number is None else f"{number:{sign}z.4f}".replace("-", "−")


def _with_range(mean: float | None, found: Row) -> str:
    if found.get("low") is None:
        return _fixed(mean, "+")
    return f"{_fixed(mean, '+')} ({_fixed(found['low'], '+')} to {_fixed(found['high'], '+')})"


def _gap(row: Row) -> str:
    return _with_range(row["official"]["gap"], row["official"]) if row["official"] else ""


def _verdict(row: Row) -> str:
    found = marks.verdict(row)
    return found and f"{found} {marks.against(row)}".strip()


def _early(row: Row) -> Row:
    found: Row = row["official_closing_value"] or {}
    return found if found.get("n") else {}


def _early_notes(standings: Sequence[Row]) -> Iterator[str]:
    if valued := list(filter(None, map(_early, standings))):
        yield f"{EARLY_KEY} {closing.ASSUMPTION}"
    if any(each["untimed"] for each in valued):
        yield closing.FLATTERED
    without = defaultdict(list)
    for row in standings:
        if row["official_closing_value"] and not _early(row):
            without[row["official_closing_value"]["why"]].append(row["name"])
    yield from (f"No early read for {', '.join(names)}. {why}" for why, names in without.items())


COLUMNS = [
    Column("Rank", lambda row: str(row["rank"])),
    Column("Entrant", marks.named, text=True),
    Column("n", lambda row: f"{row['n']:,}"),
    Column("Brier", lambda row: _fixed(row["brier"])),
    Column("Halved", lambda row: _fixed(row["halved_brier"])),
    Column("Skill", lambda row: _fixed(row["skill"])),
    Column("Gap (range)", _gap),
    Column("Verdict", _verdict, text=True),
    Column("Bets", lambda row: f"{_early(row)['n']:,}" if _early(row) else ""),
    Column("Value (range)", lambda row: _with_range(_early(row).get("mean"), _early(row))),
    Column("Early read", lambda row: marks.early_verdict(row) if _early(row) else "", text=True),
    Column("Cost", lambda row: "" if row["cost_usd"] is None else f"${row['cost_usd']:,.2f}"),
]
KEY = (
    "n counts the matches scored. Brier is the mean, and lower is better. Skill is the share of "
    "the coin flip's Brier that was saved, shrunk towards zero, and sets the rank. The gap is "
    "Brier minus The Market's on the matches that both priced, so negative is better. Its range is "
    "a confidence sequence."
)
EARLY_KEY = (
    "Value is the mean closing-line value of its bets, and positive is better. The early read is "
    "the verdict on that, and never sets the rank."
)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    standings: Sequence[Row]
    notes: Sequence[str]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        """It leaves out an entrant with nothing scored, and a column with nothing in it."""
        record = scope.record
        scored = [row for row in rows.brief_standings(record, by_lab=False) if row["n"]]
        halved = any(row["halved_brier"] is not None for row in scored)
        notes = [
            scope.words.say(KEY),
            notices.shared_level(record),
            f"{notices.TWICE} Halved is their figure." if halved else "",
            notices.not_closing(record),
            *_early_notes(scored),
            *map(notices.provenance, scope.competitions),
            notices.replayed(record),
            *marks.notes(scored, "name", scope.words),
            scope.credit,
        ]
        columns = [each for each in COLUMNS if not scored or any(map(each.cell, scored))]
        return cls(scope.title, columns, scored, list(filter(None, notes)))

    def _lines(self, escape: Callable[[str], str], between: str) -> Iterator[str]:
        yield between.join(each.heading for each in self.columns)
        for row in self.standings:
            yield between.join(escape(each.cell(row)) for each in self.columns)

    def markdown(self) -> str:
        head, *body = self._lines(escaping.markdown, " | ")
        rule = " | ".join(":--" if each.text else "--:" for each in self.columns)
        table = "\n".join(f"| {each} |" for each in (head, rule, *body))
        return "\n\n".join([table, *map(escaping.paragraph, self.notes)]) + "\n"

    def latex(self) -> str:
        head, *body = (rf"{each} \\" for each in self._lines(escaping.latex, " & "))
        alignment = "".join("l" if each.text else "r" for each in self.columns)
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table}",
            rf"\caption{{Standings: {escaping.latex(self.title)}.}}",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            r"\par\smallskip\footnotesize",
            *map(escaping.latex, self.notes),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"
