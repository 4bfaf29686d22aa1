import os
from hmac import compare_digest
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from brier_cup.bots import registry
from brier_cup.bots.models import Bot


class Session(SessionAuthentication):
    def authenticate_header(self, request: Request) -> str:
        """With a challenge, DRF tells "not signed in" (401) from "not allowed" (403)."""
        return "Session"


class Bearer(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Any] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        return AnonymousUser(), self.check(token.strip(" "))

    def check(self, token: str) -> Any:
        """What becomes `request.auth`. Raises `AuthenticationFailed`."""
        raise NotImplementedError

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class CronSecret(Bearer):
    def check(self, token: str) -> None:
        # As bytes, since text compares only if it is ASCII. WSGI decoded the header as Latin-1.
        given = token.encode("latin-1", "backslashreplace")
        secret = os.fsencode(settings.CRON_SECRET)
        if not (secret and compare_digest(given, secret)):
            raise AuthenticationFailed("The token is not CRON_SECRET, or that is not set.")


class BotToken(Bearer):
    def check(self, token: str) -> Bot:
        if bot := registry.holder_of(token):
            return bot
        raise AuthenticationFailed("The token is no bot's, or it was revoked or replaced.")
