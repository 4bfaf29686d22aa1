"""A form that is sent twice, by a double click or a reload, takes effect once.

Each page marks its forms with a random value. The same mark, sender, address and fields are the
same sending, which gets its first answer again. A post with no mark, as from a script, just runs.
"""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from hashlib import file_digest
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from brier_cup.backoffice.models import SentForm
from brier_cup.core.claims import Claimant

MARK = "_once"
PATIENCE_SECONDS = 30
_CSRF_FIELD = b'<input type="hidden" name="csrfmiddlewaretoken"'


class StillRunning(Exception):
    """The first sending has not ended, so there is no answer to repeat yet."""


@dataclass
class Sending:
    secret: str
    """The same for a repeat. It needs the mark, which is stored nowhere."""
    repeat: bool = False
    shown: bool = False
    """Set by a view that answers with the secret, not a redirect. It must answer repeats too."""


def sending(request: HttpRequest) -> Sending:
    return getattr(request, "sending", None) or Sending(secrets.token_hex(32))


def marked(response: HttpResponse) -> HttpResponse:
    """Every form that posts has a CSRF field, so this reaches Django's own templates too."""

    def mark(page: HttpResponse) -> None:
        field = f'<input type="hidden" name="{MARK}" value="{secrets.token_hex(32)}">'
        page.content = page.content.replace(_CSRF_FIELD, field.encode() + _CSRF_FIELD)

    if isinstance(response, TemplateResponse):
        response.add_post_render_callback(mark)
    return response


def answer(request: Any, view: Callable[[], HttpResponse]) -> HttpResponse:
    # A short mark of a script's own could be guessed, and with it a token from a backup.
    if len(request.POST.get(MARK, "")) < 64:
        return view()
    content = _content(request)
    key = _digest("key", content)
    # A claim and not a transaction, since a view may wake a worker after it has committed.
    with Claimant() as claimant, claimant.claim(f"form:{key}", wait=PATIENCE_SECONDS) as claim:
        if claim is None:
            raise StillRunning
        first = SentForm.objects.filter(key=key).first()
        if first and first.location:
            return _again(request, first)
        salt = first.salt if first else secrets.token_hex(16)
        request.sending = Sending(_digest(f"secret {salt}", content), repeat=bool(first))
        response = view()
        location = response.get("Location", "")
        if not first and (location or request.sending.shown):
            # An older form needs a new login, which ends its CSRF token.
            oldest = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
            SentForm.objects.filter(sent_at__lt=oldest).delete()
            SentForm.objects.create(key=key, salt=salt, location=location, messages=_said(request))
        return response


def _content(request: Any) -> str:
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            files.append((name, upload.name, file_digest(upload, "sha256").hexdigest()))
            upload.seek(0)
    fields = sorted(request.POST.lists())
    return json.dumps([request.user.pk, request.get_full_path(), fields, files])


def _digest(purpose: str, content: str) -> str:
    return salted_hmac(f"{__name__} {purpose}", content, algorithm="sha256").hexdigest()


def _said(request: HttpRequest) -> str:
    waiting: Any = messages.get_messages(request)
    said = list(waiting)
    waiting.used = False  # reading them would otherwise use them up
    return json.dumps(said, cls=MessageEncoder)


def _again(request: HttpRequest, first: SentForm) -> HttpResponse:
    """After a double click the browser has dropped the first answer, and its messages with it."""
    list(messages.get_messages(request))  # or it has them, and they would show twice
    for each in json.loads(first.messages, cls=MessageDecoder):
        messages.add_message(request, each.level, each.message)
    messages.info(request, "The form was sent twice. The second time changed nothing.")
    return HttpResponseRedirect(first.location)
