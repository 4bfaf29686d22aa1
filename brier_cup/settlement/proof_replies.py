"""Asking TxLINE for a proof, and telling "not yet" from an endpoint that is gone."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from brier_cup.chain import keys
from brier_cup.core.http import Gone, ServiceError
from brier_cup.markets.models import TxFixture
from brier_cup.markets.txline import client
from brier_cup.markets.txline.wire import milliseconds
from brier_cup.settlement.models import Proof

SNAPSHOT, VALIDATION = "/scores/snapshot", "/scores/stat-validation-v4"
LARGEST_REPLY = 256 * 1024

OVERDUE_AFTER = timedelta(minutes=30)  # a root follows its five-minute window by about a minute
LONGEST_MATCH = timedelta(hours=4)
SERVED_FOR = timedelta(days=14)  # how long is not published, and scores have vanished after 23


class NotYet(Exception):
    """Nothing is wrong, but the proof is not there yet."""


@dataclass(frozen=True)
class Replies:
    """As JSON text."""

    response: str
    shootout_response: str = ""
    had_stats: bool = False
    """Without the record's stats we could not pick a key that pins down a 0-0."""


def ask(fixture: TxFixture, *, penalties: bool = False) -> Replies:
    """Raises `NotYet` or `ServiceError`."""
    try:
        record = _final_record(fixture.txline_id)
    except client.NotFound:
        age = timezone.now() - fixture.start_time - LONGEST_MATCH
        raise _why_absent(fixture, SNAPSHOT, age) from None
    if record is None:
        raise NotYet("TxLINE has not finalised the match.")
    stats = record.get("Stats")
    stats = stats if isinstance(stats, dict) else {}
    try:
        response = _validation(fixture.txline_id, record, keys.keys_to_request(stats))
    except client.NotFound:
        raise _why_absent(fixture, VALIDATION, _age(record)) from None
    except client.InternalError:
        if _still_serves_another(fixture):
            raise NotYet("TxLINE cannot prove its final record (HTTP 500).") from None
        raise
    shootout = ""
    if penalties or any(stats.get(str(key)) for key in keys.SHOOTOUT_KEYS):
        shootout = _shootout(fixture.txline_id, record)
    return Replies(response, shootout, had_stats=bool(stats))


def _final_record(txline_id: int) -> dict[str, Any] | None:
    return keys.finalised(client.get(f"{SNAPSHOT}/{txline_id}"))


def _age(record: dict[str, Any]) -> timedelta:
    now, then = milliseconds(timezone.now()), record.get("Ts")
    return timedelta(milliseconds=now - then if type(then) is int and 0 < then < now else 0)


def _validation(txline_id: int, record: dict[str, Any], stat_keys: Iterable[int]) -> str:
    asked = {
        "fixtureId": txline_id,
        "seq": record["Seq"],
        "statKeys": ",".join(map(str, stat_keys)),
    }
    reply = json.dumps(client.get(VALIDATION, asked))
    if len(reply) > LARGEST_REPLY:
        raise ServiceError(f"TxLINE's reply is over {LARGEST_REPLY >> 10} kB, which no proof is")
    return reply


def _shootout(txline_id: int, record: dict[str, Any]) -> str:
    """The goals stand without it, and the receipt then says that it was not proved."""
    try:
        return _validation(txline_id, record, keys.SHOOTOUT_KEYS)
    except client.NotFound:
        return ""


def _why_absent(fixture: TxFixture, path: str, age: timedelta) -> Exception:
    """A retired endpoint may answer 404, just as a proof that is not ready does.

    So ask for one that TxLINE has served before. With none to ask for, go by the clock.
    """
    served = _still_serves_another(fixture)
    if served is False:
        return Gone(client.endpoint(path), "HTTP 404 even for a proof that it served before")
    if served is None and OVERDUE_AFTER < age < SERVED_FOR:
        return Gone(client.endpoint(path), "HTTP 404 over 30 minutes after the match ended")
    return NotYet("TxLINE has no proof for it yet.")


def _still_serves_another(fixture: TxFixture) -> bool | None:
    recent = Proof.standing().filter(
        network=fixture.network,
        question__tx_fixtures__start_time__gt=timezone.now() - SERVED_FOR,
        response__contains='"payload"',  # v4 may not serve the matches that came before it
    )
    if (other := recent.values_list("txline_id", flat=True).last()) is None:
        return None
    try:
        if (record := _final_record(other)) is None:
            return None
        _validation(other, record, keys.GOAL_KEYS)
    except client.NotFound:
        return False
    return True
