from django import forms

from brier_cup.backoffice.forms.operation import Done, Operation, reason_field
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.settlement import locks


class MoveLock(Operation):
    path, label = "move-lock", "Move lock earlier"
    explanation = (
        "For a match that began before its lock. It locks for good at this time, and every "
        "forecast and line from then on is late. This cannot be undone."
    )
    # It changes scores as a ruling does, so the right to close a question is not enough.
    permissions = ("fixtures_app.add_lock", "settlement.add_result")

    to = forms.CharField(label="Play began at", help_text="In UTC, such as 2026-06-11 15:00.")
    reason = reason_field(
        "It is public, on the match's page, and cannot be edited later.", locks.LONGEST_REASON
    )

    @staticmethod
    def applies_to(subject: Fixture) -> bool:
        archived = subject.competition.kind == Competition.Kind.ARCHIVE
        return subject.question_id is not None and not archived

    def perform(self) -> Done:
        to = locks.read_time(self.cleaned_data["to"])
        moved = locks.move_earlier(self.subject, to, reason=self.cleaned_data["reason"])
        return Done(self.subject, str(moved), changed=() if moved.made_late is None else None)
