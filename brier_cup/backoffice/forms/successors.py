from typing import Any

from django import forms

from brier_cup.backoffice.forms.entrants import CHECK
from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.forecasts import successors
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import ListedModel


class _Pairs(forms.MultipleChoiceField):
    """Each box names both slugs, so nothing is seated that the page did not show."""

    def valid_value(self, value: str) -> bool:
        return value.count(" ") == 1 and value.isprintable()


class ApproveSuccessors(Operation):
    path, label = "successors", "Approve successors"
    explanation = (
        "Each is the latest model of the same line in OpenRouter's catalogue, guessed from its "
        "slug. It takes the lab's seat under a record of its own, and the old record is kept. "
        "Prices are for a million tokens of reply."
    )
    permissions = ("forecasts.add_entrant", "forecasts.change_entrant")
    page = "backoffice/successors.html"

    approved = _Pairs(error_messages={"required": "Tick at least one."})

    def __init__(self, data: Any, subject: None) -> None:
        super().__init__(data, subject)
        self.offers = [
            {**each.row, "why": successors.REASONS[each.reason], "ticked": each.pressing}
            for each in successors.offers(Catalogue())
        ]
        self.any_offer = any(each["successor"] for each in self.offers)
        self.read_at = ListedModel.objects.values_list("fetched_at", flat=True).first()

    def perform(self) -> Done:
        done = successors.approve(each.split(" ") for each in self.cleaned_data["approved"])
        if not done:
            return Done(None, "Those successors are already seated.")
        told = " ".join(successors.told(*pair) for pair in done)
        return Done(None, told, CHECK, changed=tuple(each for pair in done for each in pair))
