"""What a replay would do and cost, in words, before anything is asked."""

from collections.abc import Iterator
from decimal import Decimal

from django.db.models import Avg

from brier_cup.core.text import counted
from brier_cup.forecasts.amendments import overlaid, token_limit
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.openrouter import MAX_TOKENS
from brier_cup.replay.plan import Course, Plan
from brier_cup.replay.steward import dollars

CHARACTERS_A_TOKEN = 3
"""Few, because tables of numbers take many tokens."""
SHORT_REPLY_TOKENS = 150


def summary(course: Course) -> Iterator[str]:
    name, spec = course.entrant.slug, course.setup.spec
    calls = f", in {counted(course.calls, 'call')}" if course.calls > len(course.questions) else ""
    yield f"{name}: {counted(len(course.questions), 'question')} to ask{calls}."
    for reason, count in course.left_out.items():
        yield f"  Left out: {count:,} {reason}."
    if course.seen:
        mark = "anonymous, a weaker guard" if spec.anonymous else '"may have seen results"'
        yield f"  {course.seen:,} from on or before its cutoff, so it will be marked {mark}."
    if spec.samples > 1 and not spec.parameters.get("temperature"):
        yield "  Its samples may all be alike. Set a temperature above 0 under [parameters]."


def estimates(plan: Plan) -> Iterator[str]:
    """For each setup, the summary and the cost. Then each one's first prompt."""
    catalogue = Catalogue()
    firsts = {course: next(plan.errands([course]), None) for course in plan.courses}
    for course, first in firsts.items():
        yield from summary(course)
        if first:
            yield f"  Estimated cost: {_cost(plan, course, first, catalogue)}."
    for first in filter(None, firsts.values()):
        yield f"\nThe prompt for {first.label}:\n\n{first.full_prompt}"


def _cost(plan: Plan, course: Course, first: Errand, catalogue: Catalogue) -> str:
    entrant = course.entrant
    if not entrant.on_openrouter:
        return "unknown. An endpoint of its own states no price, and is outside the budget"
    if mean := entrant.calls.filter(cost__gt=0).aggregate(mean=Avg("cost"))["mean"]:
        return f"about {dollars(mean * course.calls)}, going by its calls so far"
    listing = catalogue.listing(entrant.model_name)
    if listing is None or listing.token_price is None or listing.token_price < 0:
        return f"unknown. OpenRouter lists no price for {entrant.model_name}"
    most = token_limit(overlaid(catalogue.parameters(entrant), first.parameters)) or MAX_TOKENS
    prompt_tokens = _longest_prompt(plan, course, first) / CHARACTERS_A_TOKEN
    reading = prompt_tokens * (listing.prompt_price or 0)
    low, high = (
        dollars(round(Decimal((reading + tokens * listing.token_price) * course.calls), 6))
        for tokens in (min(SHORT_REPLY_TOKENS, most), most)
    )
    return f"about {low} with short replies, and {high} if each used all {most:,} tokens"


def _longest_prompt(plan: Plan, course: Course, first: Errand) -> int:
    """A briefing grows as results come in, so the first prompt is often the shortest."""
    last = Course(course.entrant, course.setup, course.closed, course.questions[-1:])
    return max(len(each.full_prompt) for each in (first, *plan.errands([last])))
