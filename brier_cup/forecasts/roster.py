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
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.models import Entrant, Lab, ModelCall, RosterChange
from brier_cup.maths.record import MARKET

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
TWIN_SLUG, TWIN_NAME = "{}+price", "{} + price"
KEPT_FOR_OTHERS = ("baseline/", "bot/", "claim/")


def models(*, twins: bool = False) -> QuerySet[Entrant]:
    """Every model that has ever been on the roster. `twins` adds those and the seated setups."""
    others = [Entrant.Kind.TWIN, Entrant.Kind.SETUP] if twins else []
    on_roster = Entrant.objects.filter(kind__in=[Entrant.Kind.MODEL, *others])
    return on_roster.select_related("lab", "twin_of").order_by("lab__name", "id")


def active(*, twins: bool = False) -> list[Entrant]:
    return list(models(twins=twins).filter(active=True))


def obstacle(entrant: Entrant) -> str:
    """Why this model cannot be asked, as a clause, or nothing if it can."""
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


def check_slug(slug: str, *, on_openrouter: bool = True) -> None:
    model, *variants = slug.lower().split(":")
    moves = model.startswith(("~", "openrouter/auto")) or {"free", "online"} & set(variants)
    if on_openrouter and moves:
        raise Refused(
            f"{slug!r} is not one fixed, blind model: aliases move, :online searches the web "
            "and :free is rationed. Use the model's own slug."
        )
    if model.startswith("reference/"):
        raise Refused(f"{slug!r} is not allowed: reference/ is kept for the Arena's own agents.")
    fits = len(slug) <= LONGEST_NAME
    if on_openrouter and not (fits and re.fullmatch(r"\w[\w.-]*/\w[\w.:-]*", slug, re.ASCII)):
        raise Refused(f"{slug!r} is not an OpenRouter slug. They look like lab/model-name.")
    if not (fits and re.fullmatch(r"\w[\w.:-]*(/\w[\w.:-]*)*", slug, re.ASCII)):
        raise Refused(
            f"{slug!r} cannot be a slug. Use up to {LONGEST_NAME} letters, digits and . _ : - /, "
            "and give the endpoint's own name for the model separately."
        )
    if slug.lower() == MARKET or slug.lower().startswith(KEPT_FOR_OTHERS):
        raise Refused(f"{slug!r} is kept for an entrant that is not a model.")


def lab_named(name: str) -> Lab:
    """Letter case and spacing do not make a new lab."""
    name = " ".join(name.split())
    if not name.strip("./") or len(name) > LONGEST_NAME:  # ".." could have no page
        raise Refused(f"A lab needs a name of 1 to {LONGEST_NAME} characters, not only dots.")
    return Lab.objects.filter(name__iexact=name).first() or Lab.objects.create(name=name)


def set_active(entrant: Entrant, active: bool, *, at: datetime | None = None) -> None:
    """Let a saved entrant join or retire, and record the change. Call it in the roster's turn."""
    entrant.active = active
    entrant.save(update_fields=["active"])
    action = RosterChange.Action.JOINED if active else RosterChange.Action.RETIRED
    RosterChange.objects.create(entrant=entrant, action=action, supplied_at=at)


@transaction.atomic
def add(
    slug: str,
    *,
    lab: str,
    name: str = "",
    endpoint: Endpoint | None = None,
    at: datetime | None = None,
) -> Entrant:
    """Seat a model. A retired slug comes back to its own record. Only the demo passes `at`."""
    take_turn("roster")
    return _seat(_model(slug, lab_named(lab), endpoint), name, None, at)


@transaction.atomic
def twin(slug: str, *, name: str = "", at: datetime | None = None) -> Entrant:
    """Seat an active model's price-shown twin."""
    take_turn("roster")
    refuse_setup(slug, 'Add "price" to the briefing in a copy, and seat that under another name')
    return _seat(_twin(_seated(slug)), name, None, at)


@transaction.atomic
def retire(slug: str, *, at: datetime | None = None) -> Entrant:
    """A model takes its twin with it."""
    take_turn("roster")
    entrant = _seated(slug, twins=True)
    for each in (entrant, *entrant.twins.filter(active=True)):
        set_active(each, False, at=at)
    return entrant


@transaction.atomic
def substitute(
    old: str,
    new: str,
    *,
    name: str = "",
    endpoint: Endpoint | None = None,
    at: datetime | None = None,
) -> Entrant:
    """Hand a lab's seat to another model in one step, and its twin's too. All records are kept."""
    if old == new:
        raise Refused(f"{old!r} cannot replace itself.")
    take_turn("roster")
    refuse_setup(old, "Retire it, and seat a file with the new model under another name")
    old_twin = _seated(old).twins.filter(active=True).first()
    leaving = retire(old, at=at)
    entrant = _seat(_model(new, leaving.lab, endpoint), name, leaving, at)
    if old_twin:
        _seat(_twin(entrant), "", old_twin, at)
    return entrant


@transaction.atomic
def move(slug: str, endpoint: Endpoint) -> Entrant:
    """Correct where a model is called, active or retired. Its twin follows."""
    take_turn("roster")
    entrant = named(slug)
    _point(entrant, endpoint)
    entrant.save(update_fields=["base_url", "endpoint_model", "key_variable"])
    return entrant


def refuse_setup(slug: str, instead: str) -> None:
    if Entrant.objects.filter(slug=slug, kind=Entrant.Kind.SETUP).exists():
        raise Refused(f"{slug!r} is a setup, which only its file can change. {instead}.")


def named(slug: str) -> Entrant:
    if entrant := models().filter(slug=slug).first():
        return entrant
    refuse_setup(slug, "Edit base_url or key_env there, and run `brier-cup roster seat` again")
    raise Refused(f"{slug!r} is not a roster model. See `brier-cup roster list`.")


def _seated(slug: str, *, twins: bool = False) -> Entrant:
    entrant = models(twins=True).filter(slug=slug, active=True).first()
    if entrant is None:
        raise Refused(f"{slug!r} is not on the active roster. See `brier-cup roster list`.")
    if entrant.twin_of and not twins:
        raise Refused(f"{slug!r} is a twin, and follows its model, {entrant.twin_of.slug}.")
    return entrant


def _model(slug: str, lab: Lab, endpoint: Endpoint | None) -> Entrant:
    name = slug.partition("/")[2] or slug
    entrant = models().filter(slug=slug).first() or Entrant(slug=slug, lab=lab, name=name)
    check_slug(slug, on_openrouter=entrant.on_openrouter and not endpoint)
    if entrant.lab != lab and not entrant.active:
        raise Refused(f"{slug!r} has a record with {entrant.lab}, so it cannot play for {lab}.")
    if endpoint and not entrant.active:
        _point(entrant, endpoint)
    return entrant


def _point(entrant: Entrant, endpoint: Endpoint) -> None:
    model = endpoint.model or entrant.endpoint_model or entrant.slug
    if entrant.pk and model != entrant.endpoint_model:
        calls = ModelCall.objects.filter(entrant__in=[entrant, *entrant.twins.all()])
        if calls.filter(outcome=ModelCall.Outcome.ANSWERED).exists():
            was = f"as {entrant.endpoint_model}" if entrant.base_url else "through OpenRouter"
            raise Refused(
                f"{entrant.slug!r} has answered {was}, and a record is one model's. "
                "Substitute it under a new slug."
            )
    entrant.base_url, entrant.endpoint_model = endpoint.base_url, model
    entrant.key_variable = endpoint.key_variable


def _twin(model: Entrant) -> Entrant:
    """Under a lab of its own, so that it never folds into the blind lab's record."""
    slug = TWIN_SLUG.format(model.slug)
    if len(slug) > LONGEST_NAME:
        raise Refused(f"A twin's slug is at most {LONGEST_NAME} characters, with its +price.")
    return model.twins.first() or Entrant(
        kind=Entrant.Kind.TWIN,
        twin_of=model,
        slug=slug,
        name=TWIN_NAME.format(model.name)[-LONGEST_NAME:],
        lab=lab_named(TWIN_NAME.format(model.lab.name)),
    )


def _seat(entrant: Entrant, name: str, replaces: Entrant | None, at: datetime | None) -> Entrant:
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


def remark_on_keys(**_: Any) -> str:
    if idle := why_idle():
        return f"{idle}: The Market plays, but no model is asked."
    if missing := dict.fromkeys(filter(None, map(obstacle, active(twins=True)))):
        asked = ", ".join(each.slug for each in askable(twins=True) if not each.twin_of)
        return f"{' and '.join(missing)}: the only models asked are {asked}."
    return ""
