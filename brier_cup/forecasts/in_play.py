"""Exhibition forecasts during a match. They never score or bet."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet

from brier_cup.core.db import database_now
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.models import Claim
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Competition, Fixture, Phase, Status
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.forecasts import prompts, roster
from brier_cup.forecasts.answers import Stated, read_forecast
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import InPlayForecast, ModelCall, Moment, Purpose
from brier_cup.forecasts.runner import run_errands
from brier_cup.maths.markets import AWAY, HOME, SECONDS

_PHASES = {
    Phase.HALF_TIME: Moment.Kind.HALF_TIME,
    Phase.EXTRA_TIME: Moment.Kind.EXTRA_TIME,
    Phase.SHOOTOUT: Moment.Kind.SHOOTOUT,
}


def _live() -> QuerySet[Fixture]:
    sports = [name for name, sport in SPORTS.items() if sport.in_play]
    live = sync.watched().filter(status=Status.IN_PLAY, question__isnull=False)
    return live.filter(competition__family__in=sports)


def turn_of_play(now: Moment, earlier: Sequence[Moment], time: datetime) -> Moment.Kind | None:
    """What has happened since the last moment, if anything that is worth a forecast."""
    if not earlier:
        opening = now.phase == Phase.FIRST_HALF and not (now.home_score or now.away_score)
        return Moment.Kind.KICKOFF if opening else Moment.Kind.QUIET
    last = earlier[-1]
    # Phases and red cards only go forward, so a feed that goes back on one is behind the play.
    if now.phase < last.phase:
        return None
    if now.home_score > last.home_score or now.away_score > last.away_score:
        return Moment.Kind.GOAL
    if now.home_score < last.home_score or now.away_score < last.away_score:
        return Moment.Kind.GOAL_TAKEN_BACK
    if now.home_red_cards > max(each.home_red_cards for each in earlier) or (
        now.away_red_cards > max(each.away_red_cards for each in earlier)
    ):
        return Moment.Kind.RED_CARD
    if now.phase > last.phase and now.phase in _PHASES:
        return _PHASES[Phase(now.phase)]
    # A clock that stands still is a break or a stuck feed, and there is nothing new to say.
    quiet = (time - last.recorded_at).total_seconds() >= settings.QUIET_SECONDS
    return Moment.Kind.QUIET if quiet and now.clock != last.clock else None


@transaction.atomic
def note_moments(competition: Competition) -> None:
    """Record each turn of play that two polls in a row agree on, so a flap triggers nothing."""
    steady = _live().filter(competition=competition, steady=True)
    for fixture in steady.select_for_update(of=["self"]):
        moment = Moment(
            question_id=fixture.question_id or 0,
            phase=fixture.phase,
            minute=fixture.minute,
            clock=fixture.clock,
            home_score=fixture.home_score or 0,
            away_score=fixture.away_score or 0,
            home_red_cards=fixture.red_cards(HOME),
            away_red_cards=fixture.red_cards(AWAY),
        )
        earlier = list(Moment.objects.filter(question=moment.question_id).order_by("id"))
        if kind := turn_of_play(moment, earlier, database_now()):
            moment.kind = kind
            moment.save()


def _latest_moments() -> QuerySet[Moment]:
    live = Moment.objects.filter(question__current_for__in=_live())
    return Moment.objects.filter(
        pk__in=live.values("question").annotate(id_=Max("id")).values("id_")
    )


def due() -> list[Errand]:
    """Only the latest moment of each match, and only once: a stale one is not worth paying for."""
    errands, active = [], roster.askable()
    for moment in _latest_moments().select_related("question__current_for"):
        fixture = moment.question.current_for
        # Past 90 minutes the regulation result is known, and only the winner is open.
        late = moment.phase >= Phase.END_OF_REGULATION
        market = SECONDS.get(fixture.market, fixture.market) if late else fixture.market
        prompt = prompts.in_play(fixture, moment, market)
        errands += [
            Errand(
                key=f"in_play:{moment.pk}:{entrant.pk}",
                label=f"{entrant.slug} on {moment.question} ({moment})",
                entrant=entrant,
                question=moment.question,
                purpose=Purpose.IN_PLAY,
                prompt=prompt,
                wanted=partial(_is_latest, moment),
                read=partial(read_forecast, market=market),
                keep=partial(_keep, moment),
            )
            for entrant in active
        ]
    keys = [errand.key for errand in errands]
    claimed = Claim.objects.filter(key__in=keys, expires_at__gt=database_now())
    taken = {
        *claimed.values_list("key", flat=True),
        *ModelCall.objects.filter(errand__in=keys).values_list("errand", flat=True),
    }
    return [errand for errand in errands if errand.key not in taken]


def _keep(moment: Moment, call: ModelCall, stated: Stated) -> None:
    InPlayForecast.objects.create(moment=moment, entrant=call.entrant, call=call, **stated.fields())


def _is_latest(moment: Moment) -> bool:
    return _latest_moments().filter(pk=moment.pk).exists()


def predict_in_play(progress: Progress = quietly) -> Report:
    if idle := roster.why_idle():
        return Report(summary=f"{idle}, so no model was asked.")
    if not (errands := due()):
        return Report(summary="No in-play forecast is due.")
    with logged("predict_in_play", progress=progress) as report:
        run_errands(errands, report)
    return report
