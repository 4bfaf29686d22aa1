from typing import Any

from django import forms

from brier_cup.backoffice.forms.operation import Done, Operation, reason_field
from brier_cup.backoffice.wording import utc
from brier_cup.general import resolving
from brier_cup.general.models import HeldResult, Origin


class Ruling(Operation):
    permissions = ("settlement.add_result",)

    reason = reason_field("It is public.")

    def perform(self) -> Done:
        question, outcome = self.subject.question, self.cleaned_data.get("outcome", "")
        made = resolving.rule(question, outcome, reason=self.cleaned_data["reason"])
        said = f"Ruled on “{question}”: {resolving.told(outcome, question.brief.labels)}."
        if isinstance(made, HeldResult):
            said += f" It counts from its scheduled close, {utc(self.subject.closes_at)}."
        return Done(self.subject, said)


class Correct(Ruling):
    path, label = "result", "Set result"
    explanation = (
        "Every score follows your ruling, and no feed or import overrides it. "
        "A question that is still open closes for good."
    )
    field_order = ("outcome",)

    outcome = forms.ChoiceField(label="What happened")

    def __init__(self, data: Any, subject: Origin) -> None:
        super().__init__(data, subject)
        outcome: Any = self.fields["outcome"]
        outcome.choices = [("", "Choose an outcome"), *subject.question.brief.named.items()]


class Void(Ruling):
    path, label = "void", "Void"
    explanation = "The question closes for good and leaves every score. A result brings it back."

    @staticmethod
    def applies_to(subject: Any) -> bool:
        return bool(subject.outcome != "" or hasattr(subject.question, "held"))
