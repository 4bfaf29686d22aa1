"""Twenty entrants at a time: ten labs' models, two twins, the four baselines and four bots."""

from datetime import datetime, timedelta

from brier_cup.baselines import entrants as baselines
from brier_cup.bots.models import Bot
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Entrant, Lab, RosterChange

TWINS, BOTS, SUBSTITUTIONS = 2, 4, 3


class Field:
    def __init__(self, start: datetime, end: datetime) -> None:
        at = start - timedelta(weeks=1)
        for lab, slug, name in roster.DEFAULT_ROSTER:
            roster.add(slug, lab=lab, name=name, at=at)
        for _, slug, _ in roster.DEFAULT_ROSTER[:TWINS]:
            roster.twin(slug, at=at)
        for slug in baselines.NAMES:
            baselines.seat(slug, at=at)
        for number in range(1, BOTS + 1):
            _seat_bot(f"bot-{number}", at)
        self._lineups = [(at, _seated())]
        for number, (_, slug, name) in enumerate(roster.DEFAULT_ROSTER[-SUBSTITUTIONS:], 1):
            at = start + (end - start) * number / (SUBSTITUTIONS + 1)
            roster.substitute(slug, f"{slug}-next", name=f"{name} Next", at=at)
            self._lineups.append((at, _seated()))

    def at(self, time: datetime) -> list[Entrant]:
        return next(lineup for since, lineup in reversed(self._lineups) if since <= time)

    def models_at(self, time: datetime) -> list[Entrant]:
        return [each for each in self.at(time) if each.kind == Entrant.Kind.MODEL]


def _seated() -> list[Entrant]:
    seated = Entrant.objects.filter(active=True)
    return list(seated.select_related("lab", "twin_of__lab").order_by("pk"))


def _seat_bot(name: str, at: datetime) -> None:
    """The registry cannot seat one in the past."""
    lab = Lab.objects.create(name=f"{name} (bot)")
    entrant = Entrant.objects.create(
        slug=f"bot/{name}", name=name, lab=lab, kind=Entrant.Kind.BOT, active=True
    )
    Bot.objects.create(entrant=entrant)
    RosterChange.objects.create(entrant=entrant, action=RosterChange.Action.JOINED, supplied_at=at)
