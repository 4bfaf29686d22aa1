import secrets
from collections.abc import Iterator

from brier_cup.audit import timestamps
from brier_cup.audit.models import Seal
from brier_cup.core.db import database_now
from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import ServiceError
from brier_cup.sealed.seals import CLOCK_TOLERANCE


@check
def _authority() -> Iterator[Finding]:
    """It has random bytes timestamped, and keeps nothing."""
    who = f"The timestamp authority ({timestamps.authority()})"
    try:
        _, time = timestamps.ask(secrets.token_bytes(32))
    except ServiceError as error:
        text, remedy = f"{who} fails: {error}.", "Check TSA_URL and the network."
        yield Finding(text, remedy) if Seal.objects.exists() else Finding(text, advice=remedy)
        return
    if (skew := abs(database_now() - time)) > CLOCK_TOLERANCE:
        text = f"{who} is {skew.total_seconds():,.0f} s from the database's clock."
        yield Finding(text, "Turn on NTP on the database's host.")
    else:
        yield Finding(f"{who} signs, and agrees with the database's clock.")
