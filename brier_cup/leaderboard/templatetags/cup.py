"""How numbers, times, links and probabilities are written on the pages."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import Any

from django import template
from django.core.paginator import Page
from django.urls import get_script_prefix, reverse
from django.utils.html import format_html

from brier_cup.core.tables import iso
from brier_cup.leaderboard import marks, names, notices
from brier_cup.leaderboard.words import Wording
from brier_cup.maths.cautions import CAUTIONS, in_doubt
from brier_cup.maths.field import SIGHTS

register = template.Library()

Number = float | Decimal | None
NOTHING = "–"
IN_ONE_COMPETITION = "match", "receipt", "team", "question"
"""Pages whose path already says which."""


@register.filter
def sight(sees: str) -> str:
    return SIGHTS[sees]


@register.filter
def caution(code: str) -> str:
    return CAUTIONS[code]


register.filter(in_doubt)
register.filter(marks.named)
register.filter(marks.against)
register.filter(marks.early_verdict)
register.filter(marks.unvalued)
register.filter(names.source_name)


@register.filter
def of_them(number: int, words: Wording) -> str:
    """So many matches, games or questions."""
    return words.count(number)


@register.filter
def halved(brier: float) -> float:
    return brier / 2


@register.simple_tag
def twice() -> str:
    return notices.TWICE


@register.filter
def fixed(value: Number, places: int = 2) -> str:
    return NOTHING if value is None else f"{value:z,.{places}f}".replace("-", "−")


@register.filter
def signed(value: Number, places: int = 2) -> str:
    return ("+" if value and round(float(value), places) > 0 else "") + fixed(value, places)


@register.filter
def percent(value: Number, places: int = 0) -> str:
    return NOTHING if value is None else f"{value:z.{places}%}".replace("-", "−")


@register.filter
def dollars(value: Number) -> str:
    if value is None:
        return NOTHING
    return f"${value:.4f}" if 0 < value < 0.01 else f"${value:,.2f}"


@register.filter
def gain(value: Number, places: int = 0) -> str:
    """A profit or loss in dollars, with its sign."""
    text = signed(value, places)
    return text if value is None else re.sub(r"^[+−]?", r"\g<0>$", text)


@register.filter
def change(value: Number, places: int = 2) -> str:
    """A return, as a percentage with its sign."""
    return NOTHING if value is None else f"{signed(100 * value, places)}%"


@register.filter
def roughly(count: int) -> str:
    """Two significant figures, since an estimate of 1,237 claims too much."""
    return f"{round(count, 2 - len(str(count))):,}"


@register.filter
def trend(value: Number) -> str:
    return "" if not value else "up" if value > 0 else "down"


@register.filter
def order(asked: object) -> str:
    """A bet or sale as the model gave it, whatever it holds."""
    if not isinstance(asked, Mapping):
        return str(asked)
    return ", ".join(f"{name}: {value}" for name, value in sorted(asked.items()))


@register.filter
def when(time: datetime | None, precision: str = "minute") -> str:
    """UTC, which site.js rewrites in the reader's zone."""
    if time is None:
        return NOTHING
    time = time.astimezone(UTC)
    clock = {"day": "", "minute": f", {time:%H:%M} UTC", "second": f", {time:%H:%M:%S} UTC"}
    text = f"{time.day} {time:%b %Y}{clock[precision]}"
    return format_html('<time datetime="{}" data-to="{}">{}</time>', iso(time), precision, text)


@register.filter
def side(match: Mapping[str, Any], outcome: str) -> str:
    """An outcome in words: a team's name, or "Draw"."""
    return str(match.get(outcome, "Draw"))


@register.simple_tag(takes_context=True)
def link(context: template.Context, name: str, *args: object) -> str:
    """A page's address, keeping the competition, season and dates that the reader is looking at."""
    query = context["scope"].query if context.get("scope") else {}
    # A match's own scope is all seasons, and it passes on the one that the reader came with.
    carried = context.get("carried") or {}
    query |= {key: value for key, value in carried.items() if key not in query}
    if name in IN_ONE_COMPETITION:
        query.pop("competition", None)
    return _address(get_script_prefix(), name, tuple(map(str, args)), tuple(query.items()))


@lru_cache(maxsize=4096)  # a list of teams has hundreds
def _address(prefix: str, name: str, args: tuple[str, ...], query: tuple[Any, ...]) -> str:
    return reverse(name, args=args, query=query)


@register.filter
def numbers(page: Page[Any]) -> Iterator[int | str]:
    """The first, the last and its neighbours, which is as many as fit a phone."""
    return page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)


@register.inclusion_tag("leaderboard/parts/bar.html")
def bar(chances: Mapping[str, float], market: Mapping[str, float] | None = None) -> dict[str, Any]:
    """Probabilities as one stacked bar, with notches where the market would divide it."""
    starts = [0, *accumulate(chances.values())]
    segments = [
        {"outcome": outcome, "chance": chance, "x": 100 * start, "width": 100 * chance}
        for (outcome, chance), start in zip(chances.items(), starts, strict=False)
    ]
    comparable = market.values() if market and market.keys() == chances.keys() else ()
    return {"segments": segments, "notches": [100 * at for at in accumulate(comparable)][:-1]}


@register.filter
def stretched(path: str, box: Any) -> str:
    """A path in percentages, put into a box's own units."""

    def scaled(found: re.Match[str]) -> str:
        sizes = (box.height,) if found[1] == "V" else (box.width, box.height)
        pairs = zip(found[2].split(), sizes, strict=False)
        return found[1] + " ".join(f"{float(share) * size / 100:.1f}" for share, size in pairs)

    return re.sub(r"([MLHV])([^MLHV]+)", scaled, path)


@register.filter
def seconds(milliseconds: int) -> str:
    return fixed(milliseconds / 1000, 1)
