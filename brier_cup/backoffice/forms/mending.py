"""Steps for a seat that does not answer."""

from typing import Any

from django import forms

from brier_cup.backoffice.forms.entrants import CHECK, Listed, asking_again, is_seated
from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.forecasts import mending, roster
from brier_cup.forecasts.models import Entrant


def _never_answered(subject: Entrant) -> bool:
    return is_seated(subject) and not subject.has_answered


class Retry(Operation):
    path, label = "retry", "Ask again"
    explanation = (
        "For when its server has been repaired. It gets its tries back for every forecast that it "
        "lacks and could still make. A valid answer is never asked for again."
    )
    permissions = ("forecasts.change_entrant",)

    @staticmethod
    def applies_to(subject: Entrant) -> bool:
        return subject.active and subject.kind in (Entrant.Kind.MODEL, Entrant.Kind.SETUP)

    def perform(self) -> Done:
        entrant = mending.retry(self.subject.slug)
        return Done(entrant, f"The model {entrant.slug} has its tries back.", asking_again(entrant))


class Correct(Listed):
    path, label = "correct", "Correct slug"
    explanation = (
        "It has never answered, so its slug can still be put right. It keeps its seat, and is "
        "asked again for the forecasts that it lacks."
    )
    permissions = ("forecasts.change_entrant",)
    applies_to = staticmethod(_never_answered)
    field_order = ("slug", "unlisted")

    slug = forms.CharField(max_length=roster.LONGEST_NAME)

    def __init__(self, data: Any, subject: Entrant) -> None:
        super().__init__(data, subject)
        self.initial["slug"] = subject.slug

    def perform(self) -> Done:
        entrant = mending.correct(self.subject.slug, self.cleaned_data["slug"])
        self.check_listed(entrant)
        return Done(entrant, f"The slug is now {entrant.slug}.", asking_again(entrant) or CHECK)


class Withdraw(Operation):
    path, label = "withdraw", "Withdraw"
    permissions = ("forecasts.change_entrant",)
    applies_to = staticmethod(_never_answered)

    def __init__(self, data: Any, subject: Entrant) -> None:
        super().__init__(data, subject)
        back = mending.predecessor(subject)
        seat = f"The seat goes back to {back.slug}." if back else "Its seat is left empty."
        self.explanation = (
            f"It has never answered, so it can leave the leaderboard. {seat} "
            "The record keeps its seating and any failed calls."
        )

    def perform(self) -> Done:
        back = mending.withdraw(self.subject.slug)
        return Done(back, mending.told_withdrawn(self.subject.slug, back), CHECK)
