from dataclasses import dataclass, field
from typing import Any, ClassVar

from django import forms
from django.db.models import Model


@dataclass(frozen=True)
class Done:
    subject: Model | None
    message: str
    wake: tuple[Any, ...] = ()
    """A job that should follow, and its arguments."""
    changed: tuple[Model, ...] | None = field(default=None, kw_only=True)
    """Whose history gets the message, if not that of the subjects."""


def reason_field(help_text: str, longest: int = 1000) -> forms.CharField:
    return forms.CharField(
        max_length=longest, widget=forms.Textarea({"rows": 3}), help_text=help_text
    )


class Operation(forms.Form):
    """One step on a page of its own. `perform` may raise `Refused`, which the page shows."""

    path: ClassVar[str]
    label: ClassVar[str]
    explanation: str
    permissions: ClassVar[tuple[str, ...]]
    page: ClassVar[str] = "backoffice/operation.html"

    user: Any
    """Who sent it."""
    secret: str
    """64 hex digits that nobody can guess, and that the same sending would get again."""

    required_css_class = "required"

    def __init__(self, data: Any, subject: Any) -> None:
        super().__init__(data, label_suffix="")
        self.subject = subject

    @staticmethod
    def applies_to(subject: Any) -> bool:
        return True

    def perform(self) -> Done:
        raise NotImplementedError
