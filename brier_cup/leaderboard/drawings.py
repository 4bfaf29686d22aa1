"""A chart as an SVG file that stands alone. The plot itself is drawn by the page's templates."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any
from unicodedata import east_asian_width

from django.template.loader import render_to_string

from brier_cup.leaderboard import marks
from brier_cup.leaderboard.charts import Bars, Chart
from brier_cup.leaderboard.figures import Diagram, Forest
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.templatetags.cup import signed

MARGIN, NARROWEST, LEADING, ROW = 16, 640, 17, 26
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Panels = Sequence[tuple[str, Diagram]]


@dataclass(frozen=True)
class Figure:
    title: str
    plot: Chart | Forest | Bars | Panels | None
    """Without one, the notes should say why."""
    x_label: str = ""
    y_label: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class _Box:
    x: int
    y: int
    width: int
    height: int


def _length(text: str) -> int:
    """The room that a label needs. The reader's font is unknown, so this errs on the wide side."""
    wide = (east_asian_width(each) in "WF" or each in "MWmw@%" for each in text)
    sizes = (13 if w else 9.5 if each.isupper() else 7 for each, w in zip(text, wide, strict=True))
    return ceil(sum(sizes))


def _longest(texts: Iterable[str]) -> int:
    return max(map(_length, texts), default=0)


def _summary(gap: Row) -> str:
    ends = f" ({signed(gap['low'], 3)} to {signed(gap['high'], 3)})" * (gap["low"] is not None)
    verdict = "in doubt" if gap.get("doubted") else gap["verdict"]
    said = f"{signed(gap['gap'], 3)}{ends}, n = {gap['n']:,}, {verdict}"
    return f"{said} {marks.against(gap)}".strip()


@dataclass
class _Canvas:
    """Filled from the top down. It widens to fit names, which are never cut."""

    y: int = MARGIN
    width: int = NARROWEST
    lines: list[Row] = field(default_factory=list)
    boxes: list[tuple[_Box, Any]] = field(default_factory=list)

    def write(self, text: str, x: int, y: int, kind: str = "") -> None:
        if text:
            self.lines.append({"text": text, "x": x, "y": y, "kind": kind})

    def paragraph(self, text: str, kind: str, *, scale: float = 0.85) -> None:
        letters = len(text) * (self.width - 2 * MARGIN) / (scale * _length(text) or 1)
        for line in textwrap.wrap(text, max(int(letters), 1), break_on_hyphens=False):
            self.y += round(LEADING * max(scale, 1))
            self.write(line, MARGIN, self.y, kind)

    def place(self, box: _Box, part: object = None, *, beside: int = 0) -> None:
        self.boxes.append((box, part))
        self.width = max(self.width, box.x + box.width + beside + MARGIN)

    def under(self, box: _Box, label: str) -> None:
        self.y = box.y + box.height + 42
        self.write(label, box.x + box.width // 2, self.y, "middle")

    def curves(self, chart: Chart, figure: Figure) -> None:
        left = MARGIN + 28 + _longest(each.label for each in chart.y_ticks)
        height = max(300, 20 * len(chart.curves) if len(chart.curves) > 18 else 0)
        box = _Box(left, self.y + (76 if chart.marks else 22), 480, height)
        self.place(box, beside=16 + _longest(each.name for each in chart.curves))
        self.write(figure.y_label, MARGIN + 10, box.y + height // 2, "upright")
        self.under(box, figure.x_label)

    def rows(self, rows: Sequence[tuple[str, object, str]], label: str, *, axis: bool) -> None:
        """Each has a name, a part of the plot, and its figures in words."""
        left = MARGIN + 10 + _longest(name for name, _, _ in rows)
        whole = _Box(left, self.y + 16, 300, ROW * len(rows))
        if axis:
            self.place(whole)
        for number, (name, part, said) in enumerate(rows):
            y = whole.y + ROW * number
            self.write(name, left - 10, y + 17, "end")
            self.place(_Box(left, y + 4 * (not axis), 300, ROW), part, beside=10 + _length(said))
            self.write(said, left + 310, y + 17)
        self.under(whole, label)

    def panels(self, panels: Panels) -> None:
        across = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4) else 3
        side = {1: 380, 2: 240, 3: 200}[across]
        for start in range(0, len(panels), across):
            row = [(textwrap.wrap(name, side // 7), each) for name, each in panels[start:][:across]]
            top = self.y + 50 + LEADING * max(len(name) for name, _ in row)
            for column, (name, diagram) in enumerate(row):
                left = MARGIN + (side + 72) * column
                for number, line in enumerate(name):
                    self.write(line, left, self.y + 32 + LEADING * number, "name")
                self.place(_Box(left + 36, top, side, side), diagram, beside=16)
            self.y = top + side + 36

    def draw(self, figure: Figure) -> Row:
        """Returns what the template should call the plot."""
        match figure.plot:
            case None:
                return {}
            case Chart() as chart:
                self.curves(chart, figure)
                return {"chart": chart}
            case Forest() as forest:
                gaps = [(each.row["name"], each, _summary(each.row)) for each in forest.whiskers]
                self.rows(gaps, figure.x_label, axis=True)
                return {"forest": forest}
            case Bars() as bars:
                self.rows([(b.name, b, b.label) for b in bars.bars], figure.x_label, axis=False)
                return {"bars": bars}
            case panels:
                self.panels(panels)
                return {}


def svg(figure: Figure, subject: str = "", small_print: Iterable[str] = ()) -> str:
    """The same arguments give the same text."""
    canvas = _Canvas()
    canvas.paragraph(figure.title, "title", scale=1.4)
    canvas.paragraph(subject, "", scale=1)
    plot = canvas.draw(figure)
    canvas.y += 8
    for note in (*figure.notes, *small_print):
        canvas.paragraph(note, "note")
    context = {**vars(canvas), **plot, "title": figure.title, "height": canvas.y + MARGIN}
    drawn = NOT_XML.sub("\ufffd", render_to_string("leaderboard/plots/file.svg", context))
    return re.sub(r"\n\s+", "\n", drawn)
