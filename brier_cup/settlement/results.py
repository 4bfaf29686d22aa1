"""Recording results. Scores and bankrolls are derived from them, so they move together."""

from dataclasses import asdict, dataclass, fields
from typing import Self

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.dispatch import Signal

from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Fixture, Question, Status
from brier_cup.fixtures_app.questions import pose
from brier_cup.maths.markets import DRAW, MARKET_TYPES, MOST_POINTS, outcome_of
from brier_cup.maths.proved import Goals
from brier_cup.settlement import possible
from brier_cup.settlement.models import Result

MOST_GOALS = 200

settling = Signal()
"""Sent after the matches. A receiver records its own results that are due, and counts them."""


@dataclass(frozen=True)
class Reading:
    """What a source says of a finished match. With no outcome, it says that the match is void.

    A tie voids a market that has no draw, and keeps its score.
    """

    outcome: str = ""
    advanced: str = ""
    home_score_90: int | None = None
    away_score_90: int | None = None
    home_score: int | None = None
    away_score: int | None = None

    @classmethod
    def of_result(cls, result: Result) -> Self:
        return cls(*(getattr(result, field.name) for field in fields(cls)))

    @classmethod
    def of_fixture(cls, fixture: Fixture) -> Self:
        if not fixture.outcome_90:
            return cls()
        outcome = fixture.market_type.unless_void(fixture.outcome_90)
        return cls(outcome, *(getattr(fixture, f.name) for f in fields(cls)[1:]))

    @classmethod
    def of_score(cls, market: str, at_90: Goals, final: Goals, advanced: str) -> Self:
        outcome = MARKET_TYPES[market].unless_void(outcome_of(*at_90))
        return cls(outcome, advanced, *at_90, *final)


def standing_result(question: Question) -> Result | None:
    return question.results.order_by("id").last()


def append_result(question: Question, reading: Reading, *, source: str, reason: str = "") -> Result:
    return Result.objects.create(question=question, source=source, reason=reason, **asdict(reading))


def correct(
    fixture: Fixture,
    *,
    score_90: tuple[int, int],
    final_score: tuple[int, int] | None = None,
    advanced: str = "",
    reason: str,
) -> Result:
    """The operator's ruling on a match. No feed or import overrides it."""
    final_score = final_score or score_90
    sport = fixture.competition.sport
    most = MOST_GOALS if sport.posed.may_go_on else MOST_POINTS
    if not all(0 <= goals <= most for goals in (*score_90, *final_score)):
        raise Refused(f"{sport.words.goals.capitalize()} run from 0 to {most}.")
    if sport.posed.may_go_on and (final_score[0] < score_90[0] or final_score[1] < score_90[1]):
        raise Refused("The score after extra time counts every goal, so it cannot fall.")
    possible.check(fixture, score_90, final_score, advanced)
    return _rule(fixture, Reading.of_score(fixture.market, score_90, final_score, advanced), reason)


def void(fixture: Fixture, *, reason: str) -> Result:
    """Take a match out of every score and bankroll."""
    return _rule(fixture, Reading(), reason)


@transaction.atomic
def _rule(fixture: Fixture, reading: Reading, reason: str) -> Result:
    if not reason.strip():
        raise Refused("A ruling needs a reason. It is shown beside the result.")
    fixture = Fixture.objects.select_for_update().get(pk=fixture.pk)
    if not fixture.started and fixture.kickoff > database_now():
        begun = "kicked off" if fixture.competition.sport.words.kickoff == "kickoff" else "begun"
        raise Refused(f"{fixture} has not {begun}. A ruling would lock it for good.")
    # A match that the feed never showed under way must lock before it can settle.
    fixture.started = True
    fixture.save(update_fields=["started"])
    question = pose(fixture)
    if question is None:
        raise Refused(f"{fixture} still has a placeholder side.")
    source, reason = Result.Source.OPERATOR, reason.strip()
    last = standing_result(question)
    if last and (Reading.of_result(last), last.source, last.reason) == (reading, source, reason):
        return last  # the same ruling, given twice
    return append_result(question, reading, source=source, reason=reason)


def unsettled() -> QuerySet[Fixture]:
    """Matches whose standing result is not what the feed now says.

    A feed that flaps back to "in play" or "scheduled" has not said that a result was wrong.
    """
    names = ("source", "outcome", "advanced", "home_score", "away_score")
    fixtures = (
        Fixture.objects.filter(question__isnull=False, started=True)
        .exclude(competition__kind="archive")
        .annotate(**{f"ruled_{name}": Result.latest(name) for name in names})
    )
    scored = Q(ruled_home_score__isnull=False)
    other_score = ~Q(home_score=F("ruled_home_score")) | ~Q(away_score=F("ruled_away_score"))
    differs = (
        ~Q(outcome_90=F("ruled_outcome"))
        | other_score
        | (~Q(advanced=F("ruled_advanced")) & ~Q(advanced=""))
    )
    finished, from_feed = ~Q(outcome_90=""), Q(ruled_source=Result.Source.FEED)
    struck = Q(status__in=[Status.AWARDED, Status.ABANDONED, Status.CANCELLED, Status.POSTPONED])
    drawless = [name for name, market in MARKET_TYPES.items() if not market.unless_void(DRAW)]
    tied = Q(outcome_90=DRAW, market__in=drawless)
    return fixtures.filter(
        (finished & Q(ruled_source__isnull=True))
        | (finished & ~tied & from_feed & differs)
        | (tied & from_feed & (~scored | other_score))
        | (struck & from_feed & (scored | ~Q(ruled_outcome="")))
    )


def settle(progress: Progress = quietly) -> Report:
    """Record what the feed has finished or corrected. Safe to repeat, and to race."""
    with logged("settle", progress=progress) as report:
        recorded = 0
        for pk in unsettled().order_by("kickoff").values_list("pk", flat=True):
            with transaction.atomic():
                fixture = Fixture.objects.select_for_update().get(pk=pk)
                if fixture.question and unsettled().filter(pk=pk).exists():
                    progress(f"{fixture}: {_settle(fixture, fixture.question)}")
                    recorded += 1
        recorded += _void_superseded() + sum(int(count or 0) for _, count in settling.send(Result))
        report.summary = f"Recorded {counted(recorded, 'result')}."
    return report


def _settle(fixture: Fixture, question: Question) -> Result:
    if ruling := question.results.filter(source=Result.Source.OPERATOR).order_by("id").last():
        # It was voided while the feed had other sides in this match, and now stands again.
        reading = Reading.of_result(ruling)
        return append_result(question, reading, source=ruling.source, reason=ruling.reason)
    reading, reason = Reading.of_fixture(fixture), ""
    if before := standing_result(question):
        change = "changed its result" if fixture.outcome_90 else f"now has it as {fixture.status}"
        reason = f"The feed {change}. It was: {before}."
    return append_result(question, reading, source=Result.Source.FEED, reason=reason)


@transaction.atomic
def _void_superseded() -> int:
    """Void results that were recorded for sides which the feed has since replaced."""
    superseded = (
        Question.objects.filter(fixture__isnull=False, fixture__question__isnull=False)
        .exclude(fixture__question=F("pk"))
        .alias(outcome=Result.latest("outcome", "pk"))
        .filter(outcome__gt="")
    )
    for question in superseded:
        reason = "The feed now has other sides in this match."
        append_result(question, Reading(), source=Result.Source.FEED, reason=reason)
    return len(superseded)
