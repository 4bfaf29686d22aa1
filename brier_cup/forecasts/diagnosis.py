import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import LOOPBACK, ServiceError
from brier_cup.forecasts import budget, catalogue, endpoints, openrouter, roster
from brier_cup.forecasts.cut_offs import cut_offs
from brier_cup.forecasts.models import Entrant, Purpose

AT_ONCE = 32
IN_CONTAINER = "/.dockerenv", "/run/.containerenv"


@check
def _openrouter() -> Iterator[Finding]:
    if roster.only_endpoints():
        yield Finding("No model is asked through OpenRouter.")
        return
    if obstacle := roster.openrouter_obstacle():
        yield Finding(f"{obstacle}, so no model is asked. The rest runs.")
        return
    try:
        openrouter.get("/key")
    except ServiceError as error:
        fix = "Check OPENROUTER_API_KEY and OPENROUTER_BASE_URL."
        yield Finding(f"OpenRouter does not confirm the key: {error}.", fix)
    else:
        yield Finding("OpenRouter accepts the key.")
    yield from _slugs()
    for whose, spent in (
        ("Today's", budget.spent_today()),
        ("This week's Arena", budget.spent_this_week()),
    ):
        text = f"{whose} calls have cost ${spent.total:,.2f} of ${spent.limit:,.2f}."
        yield Finding(text, advice=spent.halts(Purpose.FORECAST))


def _slugs() -> Iterator[Finding]:
    problems = catalogue.check_roster().problems
    found = [Finding(problem, "See docs/models.md.") for problem in problems]
    listed = catalogue.Catalogue()
    for each in roster.active(twins=True):
        if not each.twin_of and (text := listed.superseding(each)):
            found.append(Finding(text, advice=catalogue.SEE_SUCCESSORS if not each.setup else ""))
    yield from found or [Finding("OpenRouter lists every active slug.")]


@check
def _endpoints() -> Iterator[Finding]:
    seated = [each for each in roster.active(twins=True) if not each.twin_of]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        yield from pool.map(_endpoint, [each for each in seated if not each.on_openrouter])


@check
def _replies() -> Iterator[Finding]:
    for each in cut_offs():
        yield Finding(each.text, advice=each.cure)


def _endpoint(model: Entrant) -> Finding:
    where = f"{model.slug} at {model.shown_address}"
    if obstacle := roster.obstacle(model):
        fix = f"Put its own key in {model.key_variable}, in the environment or .env."
        return Finding(f"{where} is not asked, because {obstacle}.", fix)
    command = "seat FILE" if model.kind == Entrant.Kind.SETUP else f"endpoint {model.slug}"
    fix = f"Check the server and the key, or correct them: brier-cup roster {command}"
    if urlsplit(model.base_url).hostname in LOOPBACK and any(map(os.path.exists, IN_CONTAINER)):
        fix += ". In a container that address is the container itself: see docs/deploying.md."
    try:
        names = endpoints.probe(model)
    except ServiceError as error:
        return Finding(f"{where} cannot be asked: {error}.", fix)
    text = f"{where} answers" + (", and does not refuse the key." if model.key_variable else ".")
    # No fault in itself: llama.cpp ignores the name, and other servers take aliases.
    if names and model.model_name not in names:
        text += f" It does not list {model.model_name}, but {', '.join(names[:5])[:300]}."
    return Finding(text)
