"""The weekly run: open the round, ask each agent once, and carry out what it decided."""

from dataclasses import asdict
from datetime import datetime
from decimal import Decimal

from brier_cup.arena import portfolios, prompts, reference, rounds, survey
from brier_cup.arena.cohorts import deciding
from brier_cup.arena.execution import execute_pending
from brier_cup.arena.models import Agent, Decision, Round, Survey
from brier_cup.arena.replies import read_choice
from brier_cup.core.db import database_now
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.core.weeks import week_of
from brier_cup.forecasts import budget, roster
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.forecasts.runner import closed_errands, resting_errands, run_errands
from brier_cup.markets.models import PolyMarket
from brier_cup.maths.portfolio import Portfolio
from brier_cup.maths.trading import Rules


def run_decisions(
    progress: Progress = quietly, *, at: datetime | None = None, scheduled: bool = False
) -> Report:
    """A `scheduled` run lets failing models rest. Only the demo's history passes `at`."""
    with logged("run_decisions", progress=progress) as report:
        if not deciding().exists():
            report.summary = "No cohort is deciding. `brier-cup start_cohort` starts one."
        elif round := rounds.this_week(report, at):
            _decide(round, report, at, scheduled)
        if done := execute_pending(report, at):
            report.summary = f"{report.summary} Carried out {counted(done, 'decision')}.".strip()
    return report


def _decide(round: Round, report: Report, at: datetime | None, scheduled: bool) -> None:
    undecided = Agent.objects.filter(cohort__in=deciding()).exclude(decisions__round=round)
    agents = list(undecided.select_related("cohort", "entrant").order_by("-cohort__week", "id"))
    held = portfolios.load(Agent.objects.filter(pk__in=[agent.pk for agent in agents]))
    asked = []
    for agent in agents:
        if agent.entrant.kind == Entrant.Kind.REFERENCE:
            _follow_rule(agent, held[agent.pk], round, at)
        else:
            asked.append(agent)
    surveyed = _survey_errands(round, report, at)  # first, since they lock in an hour
    errands = [*surveyed, *(_errand(agent, held[agent.pk], round, at) for agent in asked)]
    run_errands(_due(errands, report, scheduled), report, noun="answer")
    if missed := _missed(round, at):
        report.summary += f" {counted(missed, 'model')} stated no probabilities before the lock."


def _survey_errands(round: Round, report: Report, at: datetime | None) -> list[Errand]:
    if not Survey.objects.filter(week=round.week).exists():
        # Its one hour should not start while nobody can be asked.
        if roster.why_idle():
            return []
        if not roster.any_endpoint() and (halt := budget.spent_this_week().halts()):
            report.fail(halt)
            return []
        rounds.freshen(round, report, at)
    return [each for each in survey.errands(survey.pose(round, at), at) if each.wanted()]


def _missed(round: Round, at: datetime | None) -> int:
    posed = Survey.objects.filter(week=round.week).first()
    locked = [each.key for each in survey.errands(posed, at) if not each.wanted()] if posed else []
    answered = ModelCall.objects.filter(errand__in=locked, outcome=ModelCall.Outcome.ANSWERED)
    return len(locked) - answered.count()


def _follow_rule(agent: Agent, portfolio: Portfolio, round: Round, at: datetime | None) -> None:
    markets = PolyMarket.objects.in_bulk([each["market"] for each in round.markets])
    listed = [(markets[each["market"]], Decimal(each["price"])) for each in round.markets]
    rules, seed = Rules.read(agent.cohort.rules), f"{agent.cohort.week}:{round.week}"
    choice = reference.choose(agent.entrant.slug, listed, portfolio, rules, seed)
    Decision.objects.get_or_create(
        agent=agent, round=round, defaults={**asdict(choice), "supplied_at": at}
    )


def _errand(agent: Agent, portfolio: Portfolio, round: Round, at: datetime | None) -> Errand:
    def wanted() -> bool:
        decided = agent.decisions.filter(round=round).exists()
        return not decided and week_of(at or database_now()) == round.week

    markets = PolyMarket.objects.in_bulk([each.market for each in portfolio.open])
    return Errand(
        key=Decision.errand(agent.pk, round.pk),
        label=f"{agent.entrant.slug} in cohort {agent.cohort_id}",
        entrant=agent.entrant,
        question=None,
        purpose=Purpose.DECISION,
        preamble=round.preamble,
        prompt=prompts.for_agent(portfolio, markets, Rules.read(agent.cohort.rules)),
        wanted=wanted,
        read=read_choice,
        keep=lambda call, choice: agent.decisions.create(
            round=round, call=call, supplied_at=at, **asdict(choice)
        ),
    )


def _due(errands: list[Errand], report: Report, scheduled: bool) -> list[Errand]:
    """Those worth a call now. One that failed and is not tried again is still reported."""
    calls = ModelCall.objects.filter(errand__in=[errand.key for errand in errands])
    skipped = closed_errands(calls)
    if scheduled:
        skipped |= resting_errands(calls)
    last_error = dict(calls.order_by("id").values_list("errand", "error"))
    due = []
    for errand in errands:
        if errand.key not in skipped and errand.wanted():
            due.append(errand)
        elif error := last_error.get(errand.key):
            report.fail(f"{errand.label}: {error}")
    return due
