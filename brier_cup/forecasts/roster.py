"""Who holds each lab's seat. The command and the admin both come through here."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import connection, transaction

from brier_cup.core.db import database_now, in_turn, is_migrated
from brier_cup.core.errors import Refused
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.lineup import active as active
from brier_cup.forecasts.lineup import any_endpoint as any_endpoint
from brier_cup.forecasts.lineup import askable as askable
from brier_cup.forecasts.lineup import budget_notice as budget_notice
from brier_cup.forecasts.lineup import models as models
from brier_cup.forecasts.lineup import obstacle as obstacle
from brier_cup.forecasts.lineup import only_endpoints as only_endpoints
from brier_cup.forecasts.lineup import openrouter_obstacle as openrouter_obstacle
from brier_cup.forecasts.lineup import remark_on_keys as remark_on_keys
from brier_cup.forecasts.lineup import why_idle as why_idle
from brier_cup.forecasts.models import Entrant, Lab, RosterChange
from brier_cup.forecasts.naming import KEPT_FOR_OTHERS as KEPT_FOR_OTHERS
from brier_cup.forecasts.naming import LONGEST_NAME as LONGEST_NAME
from brier_cup.forecasts.naming import TWIN_NAME as TWIN_NAME
from brier_cup.forecasts.naming import TWIN_SLUG as TWIN_SLUG
from brier_cup.forecasts.naming import check_slug as check_slug
from brier_cup.forecasts.naming import default_name as default_name
from brier_cup.forecasts.naming import lab_named as lab_named
from brier_cup.forecasts.naming import twin_names as twin_names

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


def set_active(entrant: Entrant, active: bool, *, at: datetime | None = None) -> None:
    """Let a saved entrant join or retire, and record the change. Call it in the roster's turn."""
    entrant.active = active
    entrant.save(update_fields=["active"])
    action = RosterChange.Action.JOINED if active else RosterChange.Action.RETIRED
    RosterChange.objects.create(entrant=entrant, action=action, supplied_at=at)


@in_turn("roster")
def add(
    slug: str,
    *,
    lab: str,
    name: str = "",
    endpoint: Endpoint | None = None,
    at: datetime | None = None,
) -> Entrant:
    """Seat a model. A retired slug comes back to its own record. Only the demo passes `at`."""
    return take_seat(_model(slug, lab_named(lab), endpoint), name, None, at)


@in_turn("roster")
def twin(slug: str, *, name: str = "", at: datetime | None = None) -> Entrant:
    """Seat an active model's price-shown twin."""
    refuse_setup(slug, 'Add "price" to the briefing in a copy, and seat that under another name')
    return take_seat(_twin(seated(slug)), name, None, at)


@in_turn("roster")
def retire(slug: str, *, at: datetime | None = None) -> Entrant:
    """A model takes its twin with it."""
    entrant = seated(slug, twins=True)
    for each in (entrant, *entrant.twins.filter(active=True)):
        set_active(each, False, at=at)
    return entrant


@in_turn("roster")
def substitute(
    old: str,
    new: str,
    *,
    name: str = "",
    endpoint: Endpoint | None = None,
    at: datetime | None = None,
    openrouter: bool = False,
) -> Entrant:
    """Hand a lab's seat to another model in one step, and its twin's too. All records are kept.

    Without `endpoint` or `openrouter`, a new slug is called where the old one was, and a retired
    slug where it was itself.
    """
    if old == new:
        raise Refused(f"{old!r} cannot replace itself.")
    refuse_setup(old, "Retire it, and seat a file with the new model under another name")
    old_twin = seated(old).twins.filter(active=True).first()
    leaving = retire(old, at=at)
    if not (endpoint or openrouter or models().filter(slug=new).exists()):
        endpoint = Endpoint.given(leaving.base_url, "", leaving.key_variable)
    entrant = _model(new, leaving.lab, endpoint)
    if openrouter and not entrant.active:
        _point(entrant, None)
    take_seat(entrant, name, leaving, at)
    if old_twin:
        take_seat(_twin(entrant), "", old_twin, at)
    return entrant


@in_turn("roster")
def move(slug: str, endpoint: Endpoint | None) -> Entrant:
    """Correct where a model is called, active or retired. None is OpenRouter. Its twin follows."""
    entrant = named(slug)
    _point(entrant, endpoint)
    entrant.save(update_fields=["base_url", "endpoint_model", "key_variable", "mended_at"])
    return entrant


def refuse_setup(slug: str, instead: str) -> None:
    if Entrant.objects.filter(slug=slug, kind=Entrant.Kind.SETUP).exists():
        raise Refused(f"{slug!r} is a setup, which only its file can change. {instead}.")


def named(slug: str) -> Entrant:
    if entrant := models().filter(slug=slug).first():
        return entrant
    refuse_setup(slug, "Edit base_url or key_env there, and run `brier-cup roster seat` again")
    raise Refused(f"{slug!r} is not a roster model. See `brier-cup roster list`.")


def seated(slug: str, *, twins: bool = False) -> Entrant:
    entrant = models(twins=True).filter(slug=slug, active=True).first()
    if entrant is None:
        raise Refused(f"{slug!r} is not on the active roster. See `brier-cup roster list`.")
    if entrant.twin_of and not twins:
        raise Refused(f"{slug!r} is a twin, and follows its model, {entrant.twin_of.slug}.")
    return entrant


def _model(slug: str, lab: Lab, endpoint: Endpoint | None) -> Entrant:
    name = default_name(slug)
    entrant = models().filter(slug=slug).first() or Entrant(slug=slug, lab=lab, name=name)
    check_slug(slug, on_openrouter=entrant.on_openrouter and not endpoint)
    if entrant.lab != lab and not entrant.active:
        raise Refused(f"{slug!r} has a record with {entrant.lab}, so it cannot play for {lab}.")
    if endpoint and not entrant.active:
        _point(entrant, endpoint)
    return entrant


def _point(entrant: Entrant, endpoint: Endpoint | None) -> None:
    if endpoint:
        model = endpoint.model or entrant.endpoint_model or entrant.slug
        place = endpoint.base_url, model, endpoint.key_variable
    else:
        place = "", "", ""
    if entrant.pk and place[1] != entrant.endpoint_model and entrant.has_answered:
        was = f"as {entrant.endpoint_model}" if entrant.base_url else "through OpenRouter"
        raise Refused(
            f"{entrant.slug!r} has answered {was}, and a record is one model's. "
            "Substitute it under a new slug."
        )
    check_slug(entrant.slug, on_openrouter=not endpoint)
    if entrant.pk and place != (entrant.base_url, entrant.endpoint_model, entrant.key_variable):
        entrant.mended_at = database_now()
    entrant.base_url, entrant.endpoint_model, entrant.key_variable = place


def _twin(model: Entrant) -> Entrant:
    """Under a lab of its own, so that it never folds into the blind lab's record."""
    slug, name = twin_names(model)
    return model.twins.first() or Entrant(
        kind=Entrant.Kind.TWIN,
        twin_of=model,
        slug=slug,
        name=name,
        lab=lab_named(TWIN_NAME.format(model.lab.name)),
    )


def take_seat(
    entrant: Entrant, name: str, replaces: Entrant | None, at: datetime | None
) -> Entrant:
    """Call it in the roster's turn."""
    slug, lab = entrant.slug, entrant.lab
    if len(name) > LONGEST_NAME:
        raise Refused(f"A model's name is at most {LONGEST_NAME} characters.")
    if entrant.active:
        raise Refused(f"{slug!r} is already on the roster.")
    strangers = Entrant.objects.filter(archive=None).exclude(kind=entrant.kind)
    if other := strangers.filter(slug=slug).first():
        raise Refused(f"{slug!r} is taken by another entrant ({other.get_kind_display()}).")
    # A lab's members fold into one record, which has one label for what it could see.
    if other := strangers.filter(lab=lab).first():
        raise Refused(f"{lab} is the lab of {other.slug}, another kind of entrant.")
    if holder := models(twins=True).filter(lab=lab, active=True).first():
        raise Refused(f"{lab} has one seat, held by {holder.slug}. Substitute it instead.")
    entrant.name, entrant.active, entrant.withdrawn_at = name or entrant.name, True, None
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
