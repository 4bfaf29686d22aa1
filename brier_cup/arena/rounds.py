"""Opening the week's round: the one snapshot of the markets that every agent sees."""

from datetime import datetime, timedelta

from django.db.models import Q

from brier_cup.arena import ledger, prompts, survey
from brier_cup.arena.models import Round
from brier_cup.core.db import database_now, in_turn
from brier_cup.core.jobs import Report
from brier_cup.core.weeks import week_of
from brier_cup.forecasts.models import Prompt
from brier_cup.markets.models import PolyMarket
from brier_cup.markets.polymarket import catalogue, prices

FRESH_FOR = timedelta(minutes=5)


def reprice_watched(report: Report, at: datetime | None) -> int:
    """Reprice the top markets, the held and the surveyed, and say how many those are."""
    top_or_held = Q(rank__isnull=False) | Q(pk__in=ledger.held_markets())
    watched = list(PolyMarket.objects.filter(top_or_held | Q(pk__in=survey.still_open())))
    prices.reprice(watched, report, at)
    return len(watched)


def freshen(round: Round, report: Report, at: datetime | None) -> None:
    """Read an old round's markets again. Some may have left the top, and resolved unseen."""
    if (at or database_now()) - round.made_at > FRESH_FOR:
        markets = list(PolyMarket.objects.filter(pk__in=[each["market"] for each in round.markets]))
        catalogue.refresh(markets, report, at)
        prices.reprice(markets, report, at)


def this_week(report: Report, at: datetime | None = None) -> Round | None:
    """The round, opened now if need be. Without fresh prices it stays unopened."""
    now = at or database_now()
    if opened := Round.objects.filter(week=week_of(now)).first():
        return opened
    if not catalogue.sync_top(report, at):
        report.fail("The week's round was not opened: Polymarket's listing could not be read.")
        return None
    reprice_watched(report, at)
    tradable = PolyMarket.objects.filter(
        rank__isnull=False,
        state=PolyMarket.State.OPEN,
        resolution=None,
        terms__isnull=False,
        price__isnull=False,
        stale=False,
    )
    markets = list(tradable.select_related("terms").order_by("rank"))
    if not markets:
        report.fail("The week's round was not opened: no listed market has a price.")
        return None
    with in_turn("round"):
        return Round.objects.filter(week=week_of(now)).first() or Round.objects.create(
            week=week_of(now),
            markets=[
                {"market": each.pk, "terms": each.terms_id, "price": str(each.price)}
                for each in markets
            ],
            preamble=Prompt.of(prompts.preamble(markets, now)),
            supplied_at=at,
        )
