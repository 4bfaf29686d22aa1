from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import ServiceError
from brier_cup.forecasts import budget, catalogue, endpoints, openrouter, roster
from brier_cup.forecasts.models import Entrant, Purpose

AT_ONCE = 32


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
    problems = catalogue.check_roster().problems
    for problem in problems:
        yield Finding(problem, "See docs/models.md.")
    if not problems:
        yield Finding("OpenRouter lists every active slug.")
    for whose, spent in (
        ("Today's", budget.spent_today()),
        ("This week's Arena", budget.spent_this_week()),
    ):
        text = f"{whose} calls have cost ${spent.total:,.2f} of ${spent.limit:,.2f}."
        yield Finding(text, advice=spent.halts(Purpose.FORECAST))


@check
def _endpoints() -> Iterator[Finding]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        yield from pool.map(_endpoint, [each for each in roster.active() if not each.on_openrouter])


def _endpoint(model: Entrant) -> Finding:
    where = f"{model.slug} at {model.base_url}"
    if obstacle := roster.obstacle(model):
        fix = f"Put its own key in {model.key_variable}, in the environment or .env."
        return Finding(f"{where} is not asked, because {obstacle}.", fix)
    fix = f"Check the server and the key, or correct them: brier-cup roster endpoint {model.slug}"
    try:
        names = endpoints.probe(model)
    except ServiceError as error:
        return Finding(f"{where} cannot be asked: {error}.", fix)
    text = f"{where} answers" + (", and does not refuse the key." if model.key_variable else ".")
    # No fault in itself: llama.cpp ignores the name, and other servers take aliases.
    if names and model.endpoint_model not in names:
        text += f" It does not list {model.endpoint_model}, but {', '.join(names[:5])[:300]}."
    return Finding(text)
