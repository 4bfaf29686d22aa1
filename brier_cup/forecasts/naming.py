"""What a model, its twin and its lab may be called."""

import re

from brier_cup.core.errors import Refused
from brier_cup.forecasts.models import Entrant, Lab
from brier_cup.maths.record import MARKET

LONGEST_NAME = 200
TWIN_SLUG, TWIN_NAME = "{}+price", "{} + price"
KEPT_FOR_OTHERS = ("baseline/", "bot/", "claim/")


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


def default_name(slug: str) -> str:
    return slug.partition("/")[2] or slug


def twin_names(model: Entrant) -> tuple[str, str]:
    """Its twin's slug, and the name that the twin has by default."""
    slug = TWIN_SLUG.format(model.slug)
    if len(slug) > LONGEST_NAME:
        raise Refused(f"A twin's slug is at most {LONGEST_NAME} characters, with its +price.")
    return slug, TWIN_NAME.format(model.name)[-LONGEST_NAME:]
