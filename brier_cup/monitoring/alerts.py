"""The `watch` job: it takes the pulses, notes the backlog, and tells the webhook of troubles."""

from datetime import timedelta

from django.conf import settings

from brier_cup.core.claims import Claimant
from brier_cup.core.db import database_now
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import logged
from brier_cup.core.text import counted, storable
from brier_cup.monitoring import backlog, pulses, troubles, webhook
from brier_cup.monitoring.models import Alert

# So a trouble that comes and goes is not told again each time, and a late alert is still sent.
KEPT_AT_LEAST = timedelta(days=1)
MOST_IN_A_RUN = 20


def _raise_new() -> None:
    now, current = database_now(), troubles.current()
    Alert.objects.filter(raised_at__lt=now - KEPT_AT_LEAST).exclude(key__in=current).delete()
    known = set(Alert.objects.values_list("key", flat=True))
    new = [
        Alert(key=key, text=storable(text), raised_at=now)
        for key, text in current.items()
        if key not in known
    ]
    Alert.objects.bulk_create(new, ignore_conflicts=True)


def _deliver() -> None:
    # Newest first, so that old ones which the receiver rejects hold nothing back.
    unsent = Alert.objects.filter(sent_at=None).order_by("-raised_at", "id")[:MOST_IN_A_RUN]
    if not unsent:
        return
    with logged("alert") as report:
        sent = 0
        for alert in unsent:
            try:
                webhook.post(alert.key, alert.text, alert.raised_at)
            except ServiceError as error:
                report.fail(f"The webhook failed: {error}. The next run tries again.")
                if not isinstance(error, webhook.Rejected):
                    break
            else:
                Alert.objects.filter(pk=alert.pk).update(sent_at=database_now())
                sent += 1
        report.summary = f"Sent {counted(sent, 'alert')}."


def watch() -> str:
    """Returns its line for the job log."""
    pulses.take()
    backlog.note()
    if not settings.ALERT_WEBHOOK_URL:
        return "No webhook is set."
    with Claimant() as claimant, claimant.claim("alerts") as claim:
        if claim:
            _raise_new()
            _deliver()
    return (
        f"{counted(Alert.objects.filter(sent_at=None).count(), 'alert is', 'alerts are')} unsent."
    )
