"""Which facts an authority saw, and which rest on the operator's word alone."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from brier_cup.maths.scoring import Score
from brier_cup.sealed import format
from brier_cup.sealed.contents import Contents
from brier_cup.sealed.failure import Failed, Place
from brier_cup.sealed.seals import Seal
from brier_cup.sealed.text import counted

DECISIVE = ("result", "line", "forecast", "lock")
"""Named first, since scores follow from them."""


def witnessed(
    contents: Contents, scores: Mapping[str, Sequence[Score]], covered: Mapping[int, datetime]
) -> str:
    """How much of what was scored an authority saw before its lock."""

    def early(seal: int, score: Score) -> bool:
        return seal in covered and covered[seal] < score.question.locks_at

    forecasts, lines = [], {}
    for each in scores.values():
        for score in each:
            if score.forecast_id is not None:
                forecasts.append(early(contents.seal_of_forecast[score.forecast_id], score))
            if score.line and score.line.id not in lines:
                lines[score.line.id] = early(contents.seal_of_line[score.line.id], score)
    return (
        f"{sum(forecasts):,} of {counted(len(forecasts), 'scored forecast')}, and "
        f"{sum(lines.values()):,} of {counted(len(lines), 'scored line')}"
    )


def _uncovered(contents: Contents, last_covered: int) -> list[tuple[Place, str]]:
    """Where each file's uncovered facts start, and how many they are. They run to its end."""
    found = []
    for kind in dict.fromkeys((*DECISIVE, *format.KINDS)):
        seals = contents.seals[kind]
        if (before := bisect_right(seals, last_covered)) < len(seals):
            noun = kind.replace("_", " ") + " note" * (kind in format.NOTES)
            many = counted(len(seals) - before, "terms row" if kind == "terms" else noun)
            found.append((Place(format.file_of(kind), before + 1), many))
    return found


def _after(chain: Sequence[Seal], last_covered: int) -> str:
    first = last_covered + 1
    return f"seal {first}" if first == len(chain) else f"seals {first} to {len(chain)}"


def described(
    contents: Contents, chain: Sequence[Seal], last_covered: int, *, trusted: bool
) -> Iterator[str]:
    claim = "" if trusted else "unknown. The tokens claim "
    if last_covered == len(chain):
        yield f"Not timestamped: {claim}nothing"
        return
    yield f"Not timestamped: {claim}{_after(chain, last_covered)}"
    for place, many in _uncovered(contents, last_covered):
        yield f"  {many} ({place} on)"
    yield "  No timestamp covers these, so they could have been changed. --strict fails on them."


def require_all(contents: Contents, chain: Sequence[Seal], last_covered: int) -> None:
    if last_covered < len(chain):
        held = ", ".join(many for _, many in _uncovered(contents, last_covered)) or "no facts"
        cause = f"no timestamp covers {_after(chain, last_covered)}: {held}"
        raise Failed(chain[last_covered].place, cause)
