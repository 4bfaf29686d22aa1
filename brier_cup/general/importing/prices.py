"""Storing prices and forecasts, once each."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal

from brier_cup.core.facts import exact
from brier_cup.core.tables import iso
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.answers import LONGEST_RATIONALE, sum_if_rescaled
from brier_cup.forecasts.models import Forecast
from brier_cup.general.importing.contents import (
    OR_ASSUME,
    Contents,
    ForecastRow,
    by_place,
    end_of,
)
from brier_cup.general.importing.finding import Index
from brier_cup.general.posing import Draft
from brier_cup.markets.models import Line
from brier_cup.maths.markets import posed_by
from brier_cup.maths.probabilities import normalise
from brier_cup.settlement.archive.bulk import append_all
from brier_cup.settlement.archive.cells import quoted
from brier_cup.settlement.archive.entrants import enter
from brier_cup.settlement.archive.prices import JUST_BEFORE, Tally, differ
from brier_cup.zero.models import Brief


def store_later_prices(archive: Competition, index: Index, drafts: Iterable[Draft]) -> int:
    """Posing stores a question's first price. A row that repeats the question may bring another."""
    lines = Line.objects.filter(question__competition=archive)
    stored = {
        (pk, at): odds for pk, at, odds in lines.values_list("question", "supplied_at", "odds")
    }
    new = []
    for draft in drafts:
        if draft.price:
            line = draft.price.line(index.ids[draft.key], len(draft.labels), Line.Feed.ARCHIVE)
            odds = stored.setdefault((line.question_id, line.supplied_at), line.odds)
            if odds is line.odds:
                new.append(line)
            elif differ(_implied(line.odds), _implied(odds)):
                raise draft.refusal(
                    "it already has another price at that time, which never changes"
                )
    append_all(Line, iter(new))
    return len(new)


def _implied(odds: dict[str, str]) -> dict[str, Decimal]:
    return {place: 1 / Decimal(each) for place, each in odds.items()}


def store_forecasts(archive: Competition, index: Index, file: Contents) -> Tally:
    briefs = Brief.objects.filter(question__competition=archive)
    labels, joined = dict(briefs.values_list("question", "labels")), []
    for row in file.forecasts:
        with row.place.slips:
            if not (found := index.find(row.question)):
                raise row.place.refusal(
                    f"{archive.slug} has no such question as {quoted(row.question.id)}. "
                    "Check its id, source and dates, or import the questions first."
                )
            joined.append((row, *found))
    entrants, tally = enter(archive, [row for row, *_ in joined]), Tally()
    names = {each.pk: each.name for each in entrants.values()}
    own = Forecast.objects.filter(question__competition=archive, entrant__archive=archive)
    columns = "question", "entrant", "supplied_at", "probabilities"
    stored = {each[:-1]: each[-1] for each in own.values_list(*columns) if each[1] in names}
    before = set(stored)

    def forecasts() -> Iterator[Forecast]:
        for row, question, lock in joined:
            with row.place.slips:
                stated = by_place(row.chances, labels[question], row.place)
                chances, stated_time = normalise(stated, list(stated)), _stated_time(row, lock)
                if not (stated_time or file.in_time):
                    problem = "is the lock's day, with no time" if row.made_at else "is empty"
                    raise row.place.refusal(f"created_at {problem}. {OR_ASSUME}")
                key = question, entrants[row.entrant].pk, (at := stated_time or lock - JUST_BEFORE)
                if key in stored:
                    if differ(chances, stored[key]):
                        raise row.place.refusal(
                            f"{row.entrant!r} already has other probabilities for this question "
                            f"at {iso(at)}. A revision needs its own time, or another name."
                        )
                    tally.known += key in before
                    tally.repeated += key not in before
                    continue
                stored[key] = exact(chances)
                tally.added += 1
                tally.late += at >= lock
                tally.assumed_in_time += not stated_time
                tally.rationales_cut += len(row.rationale) > LONGEST_RATIONALE
                yield Forecast(
                    question_id=question,
                    entrant_id=key[1],
                    market=posed_by(list(stated)).name,
                    probabilities=stored[key],
                    rationale=row.rationale[:LONGEST_RATIONALE],
                    rescaled_from=sum_if_rescaled(stated, list(stated)),
                    supplied_at=at,
                )

    append_all(Forecast, forecasts())
    locks = {question: lock for _, question, lock in joined}
    tally.count_superseded((names[who], q) for q, who, at in stored if at < locks.get(q, at))
    return tally


def _stated_time(row: ForecastRow, lock: datetime) -> datetime | None:
    """None if the row does not show whether it beat the lock."""
    if row.made_at is None or row.time_known:
        return row.made_at
    return None if row.made_at.date() == lock.date() else end_of(row.made_at.date())
