"""Posting to the operator's webhook. Its address is a secret, so no message here quotes it."""

import html
import re
from datetime import datetime

from django.conf import settings

from brier_cup.core.http import ServiceError, Unreachable, fetch
from brier_cup.core.redaction import redact
from brier_cup.core.text import printable

LONGEST_TEXT, LONGEST_ON_DISCORD = 1500, 2000
NO_EMBEDS = 4
_MARKDOWN = re.compile(r"[\\*_~`|<\[]")
# After these, a zero-width space breaks a mention and a Markdown link.
_LIVE = re.compile(r"@|\](?=\()")


class Rejected(ServiceError):
    """The receiver is up, and may still take another message."""


def _inert(text: str) -> str:
    """Mattermost and Discord obey @channel or @everyone."""
    line = " ".join(printable(redact(text)).split())[:LONGEST_TEXT]
    return "Brier Cup: " + _LIVE.sub("\\g<0>\u200b", line)


def post(key: str, text: str, raised_at: datetime) -> None:
    """Raises ServiceError."""
    line = _inert(text)
    body = {
        "text": html.escape(line, quote=False),  # Slack obeys <!channel>
        "kind": key.partition(":")[0],
        "key": key,
        "raised_at": raised_at.isoformat(timespec="seconds"),
        "mrkdwn": False,
        "unfurl_links": False,
        # Discord reads these, and refuses a message without the first.
        "content": _MARKDOWN.sub(r"\\\g<0>", line)[:LONGEST_ON_DISCORD],
        "allowed_mentions": {"parse": []},
        "flags": NO_EMBEDS,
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
