"""Who holds each lab's seat. The command and the admin both come through here."""

import re
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet

from brier_cup.core.db import is_migrated, take_turn
from brier_cup.core.errors import Refused
from brier_cup.forecasts import keys
from brier_cup.forecasts.models import Entrant, Lab, RosterChange

DEFAULT_ROSTER = [
    ("Anthropic", "anthropic/claude-opus-5", "Claude Opus 5"),
    ("OpenAI", "openai/gpt-5.6-sol", "GPT-5.6 Sol"),
    ("DeepSeek", "deepseek/deepseek-v4-pro-0813", "DeepSeek V4 Pro"),
    ("Moonshot", "moonshotai/kimi-k3", "Kimi K3"),
    ("Z.ai", "z-ai/glm-5.3", "GLM 5.3"),
    ("Qwen", "qwen/qwen3.8-max", "Qwen3.8 Max"),
    ("MiniMax", "minimax/minimax-m3", "MiniMax M3"),
    ("Google", "google/gemini-3.1-pro-preview", "Gemini 3.1 Pro"),
    ("xAI", "x-ai/grok-4.6", "Grok 4.6"),
    ("Mistral", "mistralai/mistral-medium-3-5", "Mistral Medium 3.5"),
]

LONGEST_NAME = 200


def models(*, twins: bool = False) -> QuerySet[Entrant]:
    """Every model that has ever been on the roster."""
    kinds = [Entrant.Kind.MODEL, Entrant.Kind.TWIN] if twins else [Entrant.Kind.MODEL]
    on_roster = Entrant.objects.filter(kind__in=kinds)
    return on_roster.select_related("lab", "twin_of").order_by("lab__name", "id")


def active(*, twins: bool = False) -> list[Entrant]:
    return list(models(twins=twins).filter(active=True))


def obstacle(entrant: Entrant) -> str:
    """Why this model cannot be asked, as a clause, or nothing if it can."""
    if entrant.on_openrouter:
        return _openrouter_obstacle()
    try:
        keys.read(entrant.called.key_variable)
    except Refused as refusal:
        return str(refusal)
    return ""


def _openrouter_obstacle() -> str:
    return "" if settings.OPENROUTER_API_KEY else "OPENROUTER_API_KEY is not set"


def askable(*, twins: bool = False) -> list[Entrant]:
    """The active models that have their key, or need none. Twins play only scored Cup matches."""
    return [each for each in active(twins=twins) if not obstacle(each)]


def why_idle() -> str:
    """Why no model at all can be asked, as a clause, or nothing if one can."""
    obstacles = dict.fromkeys(map(obstacle, active())) or [_openrouter_obstacle()]
    return " and ".join(obstacles) if all(obstacles) else ""


def check_slug(slug: str) -> None:
    model, *variants = slug.lower().split(":")
    if model.startswith(("~", "openrouter/auto")) or {"free", "online"} & set(variants):
        raise Refused(
            f"{slug!r} is not one fixed, blind model: aliases move, :online searches the web "
            "and :free is rationed. Use the model's own slug."
        )
    if model.startswith("reference/"):
        raise Refused(f"{slug!r} is not allowed: reference/ is kept for the Arena's own agents.")
    if len(slug) > LONGEST_NAME or not re.fullmatch(r"\w[\w.-]*/\w[\w.:-]*", slug, re.ASCII):
        raise Refused(f"{slug!r} is not an OpenRouter slug. They look like lab/model-name.")


def lab_named(name: str) -> Lab:
    """Letter case and spacing do not make a new lab."""
    name = " ".join(name.split())
    if not name.strip("./") or len(name) > LONGEST_NAME:  # ".." could have no page
        raise Refused(f"A lab needs a name of 1 to {LONGEST_NAME} characters, not only dots.")
    return Lab.objects.filter(name__iexact=name).first() or Lab.objects.create(name=name)


@transaction.atomic
def add(slug: str, *, lab: str, name: str = "", at: datetime | None = None) -> Entrant:
    """Seat a model. A retired slug comes back to its own record. Only the demo passes `at`."""
    take_turn("roster")
    return _seat(slug, lab_named(lab), name, None, at)


@transaction.atomic
def retire(slug: str, *, at: datetime | None = None) -> Entrant:
    take_turn("roster")
    entrant = models().filter(slug=slug, active=True).first()
    if entrant is None:
        raise Refused(f"{slug!r} is not on the active roster. See `brier-cup roster list`.")
    entrant.active = False
    entrant.save(update_fields=["active"])
    RosterChange.objects.create(entrant=entrant, action=RosterChange.Action.RETIRED, supplied_at=at)
    return entrant


@transaction.atomic
def substitute(old: str, new: str, *, name: str = "", at: datetime | None = None) -> Entrant:
    """Hand a lab's seat to another model in one step. Both records are kept."""
    if old == new:
        raise Refused(f"{old!r} cannot replace itself.")
    leaving = retire(old, at=at)
    return _seat(new, leaving.lab, name, leaving, at)


def _seat(slug: str, lab: Lab, name: str, replaces: Entrant | None, at: datetime | None) -> Entrant:
    check_slug(slug)
    if len(name) > LONGEST_NAME:
        raise Refused(f"A model's name is at most {LONGEST_NAME} characters.")
    entrant = models().filter(slug=slug).first()
    if entrant and entrant.active:
        raise Refused(f"{slug!r} is already on the roster.")
    if entrant and entrant.lab != lab:
        raise Refused(f"{slug!r} has a record with {entrant.lab}, so it cannot play for {lab}.")
    if holder := models().filter(lab=lab, active=True).first():
        raise Refused(f"{lab} has one seat, held by {holder.slug}. Substitute it instead.")
    entrant = entrant or Entrant(slug=slug, lab=lab, name=slug.partition("/")[2])
    entrant.name, entrant.active = name or entrant.name, True
    entrant.save()
    RosterChange.objects.create(
        entrant=entrant, action=RosterChange.Action.JOINED, replaces=replaces, supplied_at=at
    )
    return entrant


def seat_defaults(**_: Any) -> None:
    """Give a new live install its ten labs."""
    if settings.SEED_DEFAULTS and is_migrated(connection) and not models().exists():
        with transaction.atomic():
            for lab, slug, name in DEFAULT_ROSTER:
                add(slug, lab=lab, name=name)
