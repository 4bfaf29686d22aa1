"""Reads the facts into the plain values that the maths folds, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.db.models.functions import Coalesce

from brier_cup.core.facts import decimals
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.models import Entrant, Forecast, RosterChange
from brier_cup.markets.models import Line
from brier_cup.maths import field, kelly, standings
from brier_cup.maths.probabilities import OUTCOMES, market_of
from brier_cup.maths.record import MARKET, Entry, LockMove, QuestionRecord, Quote, Ruling
from brier_cup.maths.scoring import Score, score_all
from brier_cup.maths.standings import THE_MARKET, Member, Standing
from brier_cup.settlement.models import Result
from brier_cup.settlement.verification import conflicts

MADE_AT = Coalesce("supplied_at", "recorded_at")


def load_questions(questions: QuerySet[Question]) -> dict[int, QuestionRecord]:
    records = {
        pk: QuestionRecord(
            pk,
            title,
            archived=kind == Competition.Kind.ARCHIVE,
            market=market_of(outcomes),
            event=event,
        )
        for pk, title, kind, outcomes, event in questions.values_list(
            "pk", "title", "competition__kind", "outcomes", "event"
        )
    }

    def facts(rows: QuerySet[Model], *columns: Any) -> list[tuple[Any, ...]]:
        found = rows.filter(question__in=questions).order_by("id").values_list("question", *columns)
        # A question posed since the first query waits for the next reading.
        return [(records[pk], *values) for pk, *values in found if pk in records]

    # Results come first: whatever they settle was already locked and stored when they were read.
    for record, outcome, advanced in facts(Result.objects.all(), "outcome", "advanced"):
        record.ruling = Ruling(outcome, advanced or None) if outcome else None
    for pk in conflicts(questions).keys() & records.keys():
        records[pk].ruling = None
    for record, *move in facts(Lock.objects.all(), "scheduled_at", "locks_at", "recorded_at"):
        record.moves.append(LockMove(*move))
    lines = Line.objects.filter(in_play=False)
    about_line = "source", MADE_AT, "prices_advance", Q(feed=Line.Feed.TXLINE)
    for record, pk, odds, *about in facts(lines, "pk", "odds", *about_line):
        record.quotes.append(Quote(pk, decimals(odds, OUTCOMES[record.market]), *about))
    for record, pk, entrant, market, stored, made_at in facts(
        Forecast.objects.all(), "pk", "entrant__slug", "market", "probabilities", MADE_AT
    ):
        probabilities = decimals(stored, OUTCOMES[market])
        record.entries.append(Entry(pk, entrant, market, probabilities, made_at))
    return records


@dataclass
class Record:
    """The facts of some competitions, and everything that follows from them."""

    competitions: Sequence[Competition]
    season: int | None = None

    def __post_init__(self) -> None:
        self._ranked: dict[bool, list[Standing]] = {}
        if len({each.kind for each in self.competitions}) > 1 or (
            self.archived and len(self.competitions) > 1
        ):
            raise ValueError("An archive or a demo never mixes with another record.")

    @property
    def archived(self) -> bool:
        return any(each.kind == Competition.Kind.ARCHIVE for each in self.competitions)

    @property
    def supplied_times(self) -> bool:
        return any(each.kind != Competition.Kind.LIVE for each in self.competitions)

    def question_rows(self) -> QuerySet[Question]:
        rows = Question.objects.filter(competition__in=self.competitions)
        return rows if self.season is None else rows.filter(fixture__season=self.season)

    @cached_property
    def questions(self) -> dict[int, QuestionRecord]:
        return load_questions(self.question_rows())

    @cached_property
    def scores(self) -> dict[str, list[Score]]:
        return score_all(self.questions.values())

    @cached_property
    def members(self) -> dict[str, Member]:
        """Whoever has forecast here, the active roster, and The Market where it can play."""
        first_forecast: dict[str, datetime] = {}
        for question in self.questions.values():
            for entry in question.entries:
                earliest = first_forecast.get(entry.entrant, entry.made_at)
                first_forecast[entry.entrant] = min(earliest, entry.made_at)

        changes: dict[int, list[tuple[str, datetime]]] = {}
        stored = RosterChange.objects.order_by("id").values_list("entrant", "action", MADE_AT)
        for entrant_id, action, time in stored:
            changes.setdefault(entrant_id, []).append((action, time))

        slugs, members = [each.slug for each in self.competitions], {}
        here = Q(archive__in=self.competitions) if self.archived else Q(archive=None)
        for each in Entrant.objects.filter(here).select_related("lab"):
            stints = field.stints(changes.get(each.pk, ()))
            expected = each.active and stints and field.is_expected(each.kind, slugs)
            if expected or each.slug in first_forecast:
                # An archive has no seats, so an entrant takes its lab's with its first forecast.
                seated = [start for start, _ in stints] or [first_forecast[each.slug]]
                about = each.slug, each.name, each.lab.name
                members[each.slug] = Member(*about, seated, each.kind, stints)
        quoted = any(question.quotes for question in self.questions.values())
        if field.has_market(slugs, archived=self.archived, quoted=quoted):
            members[MARKET] = THE_MARKET
        return members

    def include(self, entrants: QuerySet[Entrant]) -> None:
        """List these too, even if they have played no part here."""
        self._ranked.clear()
        for each in entrants.select_related("lab"):
            member = Member(each.slug, each.name, each.lab.name, kind=each.kind)
            self.members.setdefault(each.slug, member)

    def standings(self, *, by_lab: bool = True) -> list[Standing]:
        if by_lab not in self._ranked:
            self._ranked[by_lab] = standings.rank(
                self.members.values(), self.scores, by_lab=by_lab, questions=self.questions.values()
            )
        return self._ranked[by_lab]

    @cached_property
    def ledgers(self) -> dict[str, list[tuple[Score, kelly.Bet]]]:
        bettors = sorted(self.members.keys() - {MARKET})
        return {slug: kelly.ledger(self.scores.get(slug, ())) for slug in bettors}
