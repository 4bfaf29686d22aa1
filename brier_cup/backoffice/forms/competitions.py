from django import forms

from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.fixtures_app import competitions, feeds
from brier_cup.fixtures_app.models import Competition


def _follow(slug: str, window_hours: float | None = None) -> Done:
    competition = competitions.follow(slug, window_hours=window_hours)
    if competition.slug in feeds.FEEDS:
        message = f"Following {competition.slug}. Today's questions are posed in a moment."
        return Done(competition, message, (feeds.JOB,))
    unchecked = "" if competition.synced_at else " Reload in a moment to see whether ESPN has it."
    message = f"Following {competition.slug}.{unchecked}"
    return Done(competition, message, ("sync_fixtures", competition.pk))


class FollowLeague(Operation):
    label = "Follow"
    explanation = (
        "Its matches are synced, and every model is asked about each one, which costs money. "
        "If ESPN has no such league, the first sync removes it and says so. "
        "The slug polymarket poses questions from Polymarket each day instead."
    )

    slug = forms.CharField(
        max_length=64,
        validators=Competition._meta.get_field("slug").validators[:1],
        help_text="ESPN's name for the league, such as eng.1 or fifa.world.",
    )
    window_hours = forms.FloatField(
        required=False,
        validators=Competition._meta.get_field("window_hours").validators,
        help_text="Models are asked when a match is this close. 24 by default.",
    )

    def perform(self) -> Done:
        return _follow(**self.cleaned_data)


class FollowAgain(Operation):
    path, label = "follow", "Follow"
    explanation = "Syncing and forecasting start again."
    permissions = ("fixtures_app.change_competition",)

    @staticmethod
    def applies_to(subject: Competition) -> bool:
        return not subject.following and subject.kind != Competition.Kind.ARCHIVE

    def perform(self) -> Done:
        return _follow(self.subject.slug)


class StopFollowing(Operation):
    path, label = "stop", "Stop following"
    explanation = (
        "Syncing and forecasting stop, so unfinished matches get no result from the feed. "
        "The record stays. Polymarket's questions that are already posed still settle."
    )
    permissions = ("fixtures_app.change_competition",)

    @staticmethod
    def applies_to(subject: Competition) -> bool:
        return subject.following

    def perform(self) -> Done:
        competitions.unfollow(self.subject.slug)
        return Done(self.subject, f"No longer following {self.subject.slug}. Its record stays.")
