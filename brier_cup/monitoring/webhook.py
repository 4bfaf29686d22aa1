"""Posting to the operator's webhook. Its address is a secret, so no message here quotes it."""

import html
import re
from datetime import datetime

from django.conf import settings

from brier_cup.core.http import ServiceError, Unreachable, fetch
from brier_cup.core.redaction import redact
from brier_cup.core.text import printable

LONGEST_TEXT = 1500
# After these, a zero-width space breaks a mention and a Markdown link.
_LIVE = re.compile(r"@|\](?=\()")


class Rejected(ServiceError):
    """The receiver is up, and may still take another message."""


def _inert(text: str) -> str:
    """Slack obeys <!channel>, and Mattermost and Discord obey @channel or @everyone."""
    line = " ".join(printable(redact(text)).split())[:LONGEST_TEXT]
    return _LIVE.sub("\\g<0>\u200b", html.escape(line, quote=False))


def post(key: str, text: str, raised_at: datetime) -> None:
    """Raises ServiceError."""
    body = {
        "text": f"Brier Cup: {_inert(text)}",
        "kind": key.partition(":")[0],
        "key": key,
        "raised_at": raised_at.isoformat(timespec="seconds"),
        "mrkdwn": False,
        "unfurl_links": False,
    }
    try:
        reply = fetch(
            settings.ALERT_WEBHOOK_URL, deadline=settings.FEED_DEADLINE_SECONDS, json=body
        )
    except Unreachable:
        raise Unreachable("could not connect") from None
    if not 200 <= reply.status < 300:
        failure = ServiceError if reply.status == 429 or reply.status >= 500 else Rejected
        raise failure(f"HTTP {reply.status}")
