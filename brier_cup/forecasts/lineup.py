"""Who is on the roster, and which of them can be asked now."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from brier_cup.core.errors import Refused
from brier_cup.forecasts import keys
from brier_cup.forecasts.models import Entrant


def models(*, twins: bool = False) -> QuerySet[Entrant]:
    """Every model that has ever been on the roster. `twins` adds those and the seated setups."""
    others = [Entrant.Kind.TWIN, Entrant.Kind.SETUP] if twins else []
    on_roster = Entrant.objects.filter(kind__in=[Entrant.Kind.MODEL, *others])
    return on_roster.select_related("lab", "twin_of").order_by("lab__name", "id")


def active(*, twins: bool = False) -> list[Entrant]:
    return list(models(twins=twins).filter(active=True))


def obstacle(entrant: Entrant) -> str:
    """Why this model cannot be asked, as a clause, or nothing if it can."""
    if entrant.withdrawn_at:  # a cohort of the Arena may still hold it
        return f"{entrant.slug} was withdrawn"
    if entrant.on_openrouter:
        return openrouter_obstacle()
    try:
        keys.read(entrant.called.key_variable)
    except Refused as refusal:
        return str(refusal)
    return ""


def openrouter_obstacle() -> str:
    return "" if settings.OPENROUTER_API_KEY else "OPENROUTER_API_KEY is not set"


def askable(*, twins: bool = False) -> list[Entrant]:
    """The active models that have their key, or need none. Twins and setups play only matches."""
    return [each for each in active(twins=twins) if not obstacle(each)]


def why_idle() -> str:
    """Why no model at all can be asked, as a clause, or nothing if one can."""
    obstacles = dict.fromkeys(map(obstacle, active(twins=True))) or [openrouter_obstacle()]
    return " and ".join(obstacles) if all(obstacles) else ""


def only_endpoints() -> bool:
    """Some model can be asked, and none of those is on OpenRouter."""
    return any_endpoint() and not any(each.on_openrouter for each in askable(twins=True))


def any_endpoint() -> bool:
    """Can some model be asked whatever the budgets say?"""
    return any(not each.on_openrouter for each in askable(twins=True))


def budget_notice(halt: str) -> str:
    """A budget's message, as far as it is true of this roster."""
    if not (halt and any_endpoint()):
        return halt
    return "" if only_endpoints() else f"{halt} Models on their own endpoints go on."


def remark_on_keys(**_: Any) -> str:
    if idle := why_idle():
        return f"{idle}: The Market plays, but no model is asked."
    if missing := dict.fromkeys(filter(None, map(obstacle, active(twins=True)))):
        asked = ", ".join(each.slug for each in askable(twins=True) if not each.twin_of)
        return f"{' and '.join(missing)}: the only models asked are {asked}."
    return ""
