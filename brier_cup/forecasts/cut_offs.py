"""Models whose replies keep running into their token limit, which is paid for and wasted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from brier_cup.forecasts import endpoints, roster
from brier_cup.forecasts.amendments import overlaid, token_limit
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import Entrant
from brier_cup.forecasts.openrouter import CUT_OFF

LOOKED_AT, TOO_MANY = 10, 3


@dataclass(frozen=True)
class CutOff:
    entrant: Entrant
    """The one to tune, so never a twin."""
    text: str
    cure: str


def _room(sent: dict[str, Any]) -> tuple[Any, ...]:
    """The token limit, and whatever says how much of it goes on reasoning."""
    return token_limit(sent), sent.get("reasoning"), sent.get("reasoning_effort")


def _room_now(model: Entrant, catalogue: Catalogue) -> tuple[Any, ...]:
    defaults = catalogue.parameters(model) if model.on_openrouter else endpoints.parameters(model)
    return _room(overlaid(defaults, model.setup.spec.parameters if model.setup else {}))


def _cure(model: Entrant) -> str:
    if model.setup:
        cure = (
            "Give it more tokens or less reasoning effort in [parameters], "
            "and seat it under a new name."
        )
    else:
        cure = (
            "Give it more tokens or less effort: "
            f"brier-cup roster tune {model.slug} --max-tokens N --effort LEVEL"
        )
    return cure if model.on_openrouter else f"Check the server's context size. {cure}"


def cut_offs() -> Iterator[CutOff]:
    """Replies to an earlier limit or effort do not count, so tuning ends the warning at once."""
    catalogue, told = Catalogue(), set()
    for entrant in roster.active(twins=True):
        model = entrant.called
        replies = entrant.calls.filter(http_status=200).order_by("-id")
        recent = list(replies.values_list("error", "parameters")[:LOOKED_AT])
        rooms = [_room(sent) for error, sent in recent if error == CUT_OFF]
        if len(rooms) < TOO_MANY or model in told:
            continue
        if (cut := rooms.count(_room_now(model, catalogue))) >= TOO_MANY:
            told.add(model)
            text = (
                f"{cut} of the last {len(recent)} replies from {entrant.slug} were cut off "
                "at the token limit."
            )
            yield CutOff(model, text, _cure(model))
