from collections.abc import Iterator

from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import ServiceError
from brier_cup.forecasts import budget, catalogue, endpoints, openrouter, roster
from brier_cup.forecasts.models import Entrant, Purpose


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
    spent = budget.spent_today()
    text = f"Today's calls have cost ${spent.total:,.2f} of ${spent.limit:,.2f}."
    yield Finding(text, spent.halts(Purpose.FORECAST))


@check
def _endpoints() -> Iterator[Finding]:
    for model in roster.active():
        if not model.on_openrouter:
            yield _endpoint(model)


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
