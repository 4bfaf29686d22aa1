from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings

from brier_cup.core import presence
from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import LOOPBACK
from brier_cup.core.models import JobRun
from brier_cup.monitoring import readiness
from brier_cup.monitoring.failing import failing
from brier_cup.monitoring.models import Alert

FIXES = {
    "database": "Check DATABASE_URL, and the room on the database's disk.",
    "scheduler": "Read the log of `brier-cup serve`, which one host must run with its jobs.",
    "workers": "Read the log of `brier-cup serve`, which one host must run with its jobs.",
    "feeds": "The job log in the admin says why.",
    "backlog": "The job log in the admin says why.",
}


@check
def _readiness() -> Iterator[Finding]:
    checks = readiness.checks()
    if "scheduler" in checks and not checks["scheduler"].ok and not presence.others_here():
        yield Finding("Nothing is running the jobs.", advice="Start `brier-cup serve`.")
        return
    checks.pop("disk", None)  # it has a finding of its own
    failed = {name: each for name, each in checks.items() if not each.ok}
    for name, each in failed.items():
        yield Finding(f"Not ready ({name}). {each.detail}", FIXES[name])
    if not failed:
        yield Finding("The scheduler and the workers are alive, and nothing is stale or overdue.")


@check
def _forecasts() -> Iterator[Finding]:
    for each in failing():
        yield (
            Finding(each.text, each.cure) if each.stalled else Finding(each.text, advice=each.cure)
        )


@check
def _webhook() -> Iterator[Finding]:
    """It sends nothing, since someone would be paged."""
    if not settings.ALERT_WEBHOOK_URL:
        yield Finding("ALERT_WEBHOOK_URL is not set, so no alert is sent.")
        return
    address, fix = urlsplit(settings.ALERT_WEBHOOK_URL), "Check ALERT_WEBHOOK_URL."
    last = JobRun.objects.filter(job="alert").order_by("id").last()
    if not address.hostname:
        yield Finding("The webhook's address names no host.", fix)
    elif last and not last.ok and Alert.objects.filter(sent_at=None).exists():
        yield Finding(last.problems, fix)
    elif address.scheme == "http" and address.hostname not in LOOPBACK:
        yield Finding("The webhook's secret address is sent unencrypted.", advice="Use https://.")
    else:
        yield Finding("A webhook is set, and no delivery is failing.")
