import re
from typing import Any

from django import forms
from django.utils import timezone

from brier_cup.backoffice.forms.operation import Done, Operation, reason_field
from brier_cup.fixtures_app.models import Fixture
from brier_cup.maths.markets import AWAY, HOME, MARKET_TYPES
from brier_cup.settlement import possible, results


class ScoreField(forms.CharField):
    def clean(self, value: Any) -> tuple[int, int] | None:
        if not (text := super().clean(value)):
            return None
        if not (goals := re.fullmatch(r"([0-9]{1,3}) *[-–:] *([0-9]{1,3})", text)):
            raise forms.ValidationError("Give a score such as 2-1, home first.")
        return int(goals[1]), int(goals[2])


class Ruling(Operation):
    permissions = ("settlement.add_result",)

    reason = reason_field("It is public, beside the result, and cannot be edited later.")

    @staticmethod
    def applies_to(subject: Fixture) -> bool:
        begun = subject.started or subject.kickoff <= timezone.now()
        return begun and subject.question_id is not None


class Correct(Ruling):
    path, label = "correct", "Correct result"
    explanation = "Every score and bankroll follows your ruling. No feed or import overrides it."
    field_order = ["score_90", "final_score", "advanced"]

    score_90 = ScoreField(label="Score after 90 minutes", help_text="Home first, such as 2-1.")
    final_score = ScoreField(
        label="Score after extra time",
        required=False,
        help_text="If played: all goals from kickoff, without a shoot-out.",
    )

    def __init__(self, data: Any, subject: Fixture) -> None:
        super().__init__(data, subject)
        if not MARKET_TYPES[subject.market].may_go_on:
            self.fields["score_90"].label = "Final score"
            del self.fields["final_score"]
        elif not possible.may_have_extra_time(subject):
            self.fields["final_score"].help_text = "Leave it empty: this match has no extra time."
        if possible.may_decide_a_tie(subject):
            sides = [("", "Neither"), (HOME, subject.home.name), (AWAY, subject.away.name)]
            self.fields["advanced"] = forms.ChoiceField(
                label="Who went through", choices=sides, required=possible.decides_a_tie(subject)
            )
            self.order_fields(self.field_order)

    def perform(self) -> Done:
        result = results.correct(self.subject, **self.cleaned_data)
        caution = possible.caution(self.subject, result)
        return Done(self.subject, f"Ruled on {self.subject}: {result}. {caution}".strip())


class Void(Ruling):
    path, label = "void", "Void match"
    explanation = "The match leaves every score and bankroll. A later correction brings it back."

    def perform(self) -> Done:
        results.void(self.subject, reason=self.cleaned_data["reason"])
        return Done(self.subject, f"Voided {self.subject}.")
