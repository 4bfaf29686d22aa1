"""How much a bot may send. The count of requests is in the database, which every host shares."""

from datetime import timedelta

from django.db.models import Case, F, Q, Value, When

from brier_cup.bots.models import Bot
from brier_cup.core.db import database_now

LARGEST_BATCH = 500
LARGEST_BODY = 1024 * 1024
FORECASTS_PER_QUESTION = 200
REQUESTS_PER_MINUTE = 120

MINUTE = timedelta(minutes=1)


def admit(bot: Bot) -> float:
    """Count a request and return 0, or return the seconds until there is room for one."""
    now = database_now()
    began = bot.minute_began_at or now
    wait = (began + MINUTE - now).total_seconds()
    if bot.requests_that_minute >= REQUESTS_PER_MINUTE and wait > 0:
        return wait  # without a write, so that a flood holds up no job
    over = Q(minute_began_at=None) | Q(minute_began_at__lte=now - MINUTE)
    has_room = over | Q(requests_that_minute__lt=REQUESTS_PER_MINUTE)
    # One statement, so that two processes cannot both take the last place.
    admitted = Bot.objects.filter(has_room, pk=bot.pk).update(
        minute_began_at=Case(When(over, then=Value(now)), default=F("minute_began_at")),
        requests_that_minute=Case(When(over, then=1), default=F("requests_that_minute") + 1),
    )
    return 0 if admitted else max(wait, 1)
