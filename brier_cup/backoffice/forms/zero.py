import re
from decimal import Decimal
from typing import Any

from django import forms
from django.utils import timezone

from brier_cup.backoffice.forms.operation import Done, Operation, reason_field
from brier_cup.maths.probabilities import PLACES
from brier_cup.monitoring import unanswered
from brier_cup.settlement.results import standing_result
from brier_cup.zero import questions
from brier_cup.zero.models import Brief

_PROBABILITY = re.compile(r"([0-9]+(?:\.[0-9]+)?|\.[0-9]+)(%?)")
_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]+%?")


class LinesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return [line for line in super().clean(value).splitlines() if line.strip()]


class ProbabilitiesField(forms.CharField):
    def clean(self, value: Any) -> list[Decimal]:
        text = super().clean(value).replace(" %", "%")
        found = [_PROBABILITY.fullmatch(word) for word in text.replace(",", " ").split()]
        if not all(found) or _DECIMAL_COMMA.fullmatch(text):
            raise forms.ValidationError("Write a probability as 0.9 or as 90%.")
        return [Decimal(each[1]) / (100 if each[2] else 1) for each in found if each]


class Pose(Operation):
    label = "Pose question"
    explanation = "Everything here is public, and cannot be edited later."
    page = "backoffice/zero_operation.html"

    title = forms.CharField(
        label="Question",
        max_length=questions.LONGEST_TITLE,
        help_text="Such as: Will version 2 ship by 31 March?",
    )
    labels = LinesField(
        label="Outcomes",
        initial="Yes\nNo",
        max_length=2000,
        widget=forms.Textarea({"rows": 4}),
        help_text=f"One on each line, 2 to {len(PLACES)} of them. Exactly one must happen.",
    )
    criteria = forms.CharField(
        label="Resolution criteria",
        max_length=questions.LONGEST_CRITERIA,
        widget=forms.Textarea({"rows": 6}),
        help_text="How you will decide, and any background. Models read this, so keep the claim "
        "out of it.",
    )
    closes_at = forms.DateTimeField(
        label="Closing time (UTC)",
        input_formats=["%Y-%m-%d %H:%M"],  # Django would read 03/04 as March
        widget=forms.DateTimeInput({"type": "datetime-local"}),
        error_messages={"invalid": "Give a date and a time, year first: 2030-03-31 17:00."},
        help_text="Only forecasts stored before this count.",
    )
    claim = ProbabilitiesField(
        label="Official claim",
        required=False,
        max_length=200,
        help_text="Optional, and never shown to a model. With two outcomes, the probability of "
        "the first: 0.9 or 90%. With more, one for each in order: 70%, 20%, 10%.",
    )
    claimant = forms.CharField(
        label="Whose claim it is",
        required=False,
        max_length=questions.LONGEST_CLAIMANT,
        help_text="Such as: The roadmap. Claims under one name share a record on the board.",
    )

    def __init__(self, data: Any, subject: None) -> None:
        super().__init__(data, subject)
        self.fields["closes_at"].help_text += f" It is now {timezone.now():%Y-%m-%d %H:%M} UTC."
        outlook = unanswered.outlook()
        if outlook.obstacles:
            self.warning = f"{outlook} A model is asked once it can be, until the question closes."
        else:
            self.explanation = f"{outlook} {self.explanation}"

    def perform(self) -> Done:
        brief = questions.pose(**self.cleaned_data)
        return Done(brief, f"Posed “{brief}”.", ("predict",))


class Closing(Operation):
    """A step after which no forecast counts."""

    page = "backoffice/zero_operation.html"

    def __init__(self, data: Any, subject: Brief) -> None:
        super().__init__(data, subject)
        if unanswered.waiting().filter(pk=subject.pk).exists():
            self.warning = "No model has answered this question, and after this step none can."


class Close(Closing):
    path, label = "close", "Close early"
    explanation = "No forecast counts from now on. The question cannot be opened again."
    permissions = ("fixtures_app.add_lock",)

    @staticmethod
    def applies_to(subject: Any) -> bool:
        return bool(subject.is_open)

    def perform(self) -> Done:
        questions.close(self.subject)
        return Done(self.subject, f"Closed “{self.subject}”.")


class Resolve(Closing):
    path, label = "resolve", "Resolve"
    explanation = "Every score follows your ruling. A question that is still open closes for good."
    permissions = ("settlement.add_result",)

    outcome = forms.ChoiceField(label="What happened")
    reason = reason_field("Your evidence. It is public, and a correction must have one.")

    def __init__(self, data: Any, subject: Brief) -> None:
        super().__init__(data, subject)
        outcome: Any = self.fields["outcome"]
        outcome.choices = [("", "Choose an outcome"), *subject.named.items()]
        outcome.help_text = f"The criteria: {subject.criteria}"
        self.fields["reason"].required = standing_result(subject.question) is not None

    def perform(self) -> Done:
        result = questions.resolve(self.subject, **self.cleaned_data)
        label = self.subject.named[result.outcome]
        return Done(self.subject, f"Resolved “{self.subject}”: {label}.")


class Void(Operation):
    path, label = "void", "Void"
    explanation = "The question closes for good and leaves every score. Resolving brings it back."
    permissions = ("settlement.add_result",)

    reason = reason_field("It is public.")

    @staticmethod
    def applies_to(subject: Any) -> bool:
        return bool(subject.outcome != "")

    def perform(self) -> Done:
        questions.void(self.subject, **self.cleaned_data)
        return Done(self.subject, f"Voided “{self.subject}”.")
