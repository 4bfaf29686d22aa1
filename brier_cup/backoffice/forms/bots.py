from dataclasses import dataclass, field

from django import forms

from brier_cup.backoffice.forms.entrants import check_may_bring_back
from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.bots import registry
from brier_cup.bots.models import Bot


@dataclass(frozen=True)
class Issued(Done):
    """The token stays out of `message`, which is stored in the admin's log and in a cookie."""

    token: str = field(default="", repr=False)


class AddBot(Operation):
    label = "Add the bot"
    explanation = (
        "Only the next page shows its token. From now on, each question that it skips counts as "
        "zero skill. A retired name comes back to its own record."
    )

    name = forms.CharField(help_text="Letters, digits, dots, hyphens and underscores.")

    def perform(self) -> Done:
        bot, token = registry.add(self.cleaned_data["name"], secret=self.secret)
        check_may_bring_back(self.user, bot.entrant, "bots.change_bot")
        return Issued(bot, f"Added {bot.slug}.", token=token)


class BotOperation(Operation):
    permissions = ("bots.change_bot",)

    @staticmethod
    def applies_to(subject: Bot) -> bool:
        return subject.entrant.active


class NewToken(BotOperation):
    path, label = "token", "New token"
    explanation = "The old token stops working at once. Only the next page shows the new one."

    def perform(self) -> Done:
        bot, token = registry.reissue(self.subject.slug, secret=self.secret)
        return Issued(bot, f"Issued a new token to {bot.slug}.", token=token)


class Revoke(BotOperation):
    path, label = "revoke", "Revoke"
    explanation = (
        "Its token stops working at once. Its forecasts stand, and the questions that it misses "
        "count as skipped until it is retired."
    )

    @staticmethod
    def applies_to(subject: Bot) -> bool:
        return bool(subject.token_hash)

    def perform(self) -> Done:
        bot = registry.revoke(self.subject.slug)
        return Done(bot, f"Revoked the token of {bot.slug}.")


class Retire(BotOperation):
    path, label = "retire", "Retire"
    explanation = "Its token stops working, and it is charged no more skips. Its record stays."

    def perform(self) -> Done:
        bot = registry.retire(self.subject.slug)
        return Done(bot, f"Retired {bot.slug}. Its record stays.")
