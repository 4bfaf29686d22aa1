"""A model call, in full."""

from django.http import Http404
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.forecasts.models import ModelCall
from brier_cup.leaderboard.api import shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.forecasts import placed
from brier_cup.leaderboard.api.openapi import in_path, operation
from brier_cup.leaderboard.rows import Row

AS_STORED = (
    *("id", "purpose", "recorded_at", "parameters", "outcome", "error", "http_status", "reply"),
    *("response", "served_model", "served_unexpected", "provider", "latency_ms"),
)
NOWHERE = {
    "competition": None,
    "match_id": None,
    "match": None,
    "supplied_times": False,
    "credit": "",
}


def call_row(call: ModelCall) -> Row:
    return {
        **{name: getattr(call, name) for name in AS_STORED},
        **(placed(call.question) if call.question else NOWHERE),
        "entrant": call.entrant.slug,
        "prompt": call.prompt.full_text,
        "cost_usd": None if call.cost is None else float(call.cost),
    }


class CallDetail(PublicView):
    @operation("call", shapes.Call, in_path("id", "A forecast's `call`.", int), errors=[404])
    def get(self, request: Request, id: str) -> Response:
        """One attempt at one model: its prompt, raw reply, served model and cost."""
        related = "entrant", "prompt__preamble", "question__competition", "question__fixture"
        call = ModelCall.objects.select_related(*related).filter(pk=int(id)).first()
        if call is None:
            raise Http404("There is no such call.")
        return Response(call_row(call))
