"""Which bots may play, and their tokens. The command and the admin both come through here."""

import re
import secrets
from hashlib import sha256

from django.db.models import QuerySet

from brier_cup.bots.models import Bot
from brier_cup.core.db import database_now, in_turn
from brier_cup.core.errors import Refused
from brier_cup.forecasts.models import Entrant, Lab
from brier_cup.forecasts.roster import set_active

SLUG_PREFIX, TOKEN_PREFIX = "bot/", "brier_"
LONGEST_NAME = 40


def bots() -> QuerySet[Bot]:
    return Bot.objects.select_related("entrant").order_by("entrant__slug")


def holder_of(token: str) -> Bot | None:
    return bots().filter(token_hash=_hashed(token), entrant__active=True).first()


@in_turn("roster")
def add(name: str, *, secret: str = "") -> tuple[Bot, str]:
    """The bot, and the only copy of its token. A retired name comes back to its own record."""
    name, slug = name.removeprefix(SLUG_PREFIX), _slug(name)
    bot = bots().filter(entrant__slug=slug).first()
    if bot is None:
        if Entrant.objects.filter(slug=slug, archive=None).exists():
            raise Refused(f"{slug} is taken by an entrant that is not a bot.")
        # Every other lab's name has its spaces normalised, so none can hold this no-break one.
        lab = Lab.objects.create(name=f"{name}\N{NO-BREAK SPACE}(bot)")
        entrant = Entrant.objects.create(slug=slug, name=name, lab=lab, kind=Entrant.Kind.BOT)
        bot = Bot.objects.create(entrant=entrant)
    elif bot.entrant.active:
        raise Refused(f"{slug} is already playing. Give it a new token instead.")
    set_active(bot.entrant, True)
    return bot, _issue(bot, secret)


@in_turn("roster")
def reissue(name: str, *, secret: str = "") -> tuple[Bot, str]:
    """A new token, which ends the old one."""
    bot = _playing(name)
    return bot, _issue(bot, secret)


@in_turn("roster")
def revoke(name: str) -> Bot:
    bot = _playing(name)
    bot.token_hash, bot.token_issued_at = "", None
    bot.save(update_fields=["token_hash", "token_issued_at"])
    return bot


@in_turn("roster")
def retire(name: str) -> Bot:
    bot = revoke(name)
    set_active(bot.entrant, False)
    return bot


def _slug(name: str) -> str:
    name = name.removeprefix(SLUG_PREFIX)
    if len(name) > LONGEST_NAME or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise Refused(
            f"A bot's name is 1 to {LONGEST_NAME} letters, digits, dots, hyphens and underscores, "
            "and starts with a letter or digit."
        )
    return SLUG_PREFIX + name.lower()


def _playing(name: str) -> Bot:
    slug = _slug(name)
    bot = bots().filter(entrant__slug=slug).first()
    if bot is None:
        raise Refused(f"There is no {slug}. See `brier-cup bot list`.")
    if not bot.entrant.active:
        raise Refused(f"{slug} is retired. Add it again to bring it back.")
    return bot


def _issue(bot: Bot, secret: str) -> str:
    """The admin brings its own `secret`, so that a form sent twice can show the same token."""
    token = TOKEN_PREFIX + (secret or secrets.token_hex(32))
    bot.token_hash, bot.token_issued_at = _hashed(token), database_now()
    bot.save(update_fields=["token_hash", "token_issued_at"])
    return token


def _hashed(token: str) -> str:
    """256 random bits cannot be guessed, so a fast hash without a salt is enough."""
    return sha256(token.encode(errors="backslashreplace")).hexdigest()
