"""What a setup can be told beside the question. A new briefing is one `register` call."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from brier_cup.forecasts import prompts
from brier_cup.forecasts.setups.subjects import Subject
from brier_cup.maths import field as sights
from brier_cup.maths.record import QuestionRecord, Quote

Writer = Callable[[Subject, bool], str | None]
"""From a subject, and whether it is anonymous. With None, the question is not asked."""


@dataclass(frozen=True)
class Briefing:
    name: str
    sees: str
    writer: Callable[[], Writer] | None = None
    """Makes one for each run, so that it can read the database once for many questions."""
    needs: str = ""
    """If its writer can give None, what the question then lacks."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    searches: bool = False
    """OpenRouter looks things up as of today, so it is for live play there alone."""
    for_matches: bool = False


BRIEFINGS: dict[str, Briefing] = {}


def register(briefing: Briefing) -> None:
    BRIEFINGS[briefing.name] = briefing


def named(names: Iterable[str]) -> list[Briefing]:
    return [BRIEFINGS[name] for name in names]


def sees(names: Iterable[str]) -> str:
    """The most that any of them lets a model see."""
    seen = (each.sees for each in named(names))
    return max(seen, key=list(sights.SIGHTS).index, default=sights.BLIND)


def line_of(subject: Subject) -> Quote | None:
    """The line that would be The Market's, were the lock at the subject's time."""
    question = subject.question
    quotes = [line.quote for line in question.lines.filter(in_play=False)]
    record = QuestionRecord(question.pk, question.title, moves=question.moves(), quotes=quotes)
    line = record.line_at(subject.at)
    return line if line and line.prices(subject.market) else None


def _price(subject: Subject, anonymous: bool) -> str | None:
    line = line_of(subject)
    if line is None:
        return None
    if subject.labels:
        return prompts.lines(prompts.labelled_price(line, subject.market, subject.labels))
    price = prompts.price(line, subject.market, subject.question.competition.sport)
    return prompts.lines(price | {"Odds from": ""} if anonymous else price)


register(
    Briefing("price", sights.PRICE, lambda: _price, needs="a line at the time of the forecast")
)
register(
    Briefing("search", sights.UNRESTRICTED, parameters={"plugins": [{"id": "web"}]}, searches=True)
)
