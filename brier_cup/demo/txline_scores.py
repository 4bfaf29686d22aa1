"""The simulated cup's score records and their proofs, in TxLINE's wire format."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from random import Random

from solders.keypair import Keypair

from brier_cup.chain.accounts import SLOTS
from brier_cup.chain.keys import ALL_KEYS, FINALISED, MOST_KEYS, SHOOTOUT_KEYS
from brier_cup.chain.proof import WINDOW_MS, Variant
from brier_cup.chain.trees import Batch, Record, as_v4_response
from brier_cup.demo import tournament as cup
from brier_cup.demo.loopback import Json, Request, Response, plain_text
from brier_cup.demo.tournament import Incident, Match
from brier_cup.markets.txline.wire import milliseconds
from brier_cup.maths.probabilities import AWAY, HOME

SNAPSHOT, VALIDATION = "/txline/api/scores/snapshot/", "/txline/api/scores/stat-validation-v4"

FINALISED_AFTER, DISCONNECTED_AFTER = timedelta(seconds=2), timedelta(seconds=4)
POSTED_AFTER_MS = 6000
KEY = Keypair.from_seed(b"the demo's TxODDS".ljust(32))

Variants = Callable[[Match], Variant]

_BASES = {"goal": 1, "yellow": 3, "red": 5, "corner": 7}
_MINUTES_BY_PREFIX = {
    0: range(1, 121),
    1000: range(1, 46),
    2000: range(1, 46),
    3000: range(46, 91),
    4000: range(91, 106),
    5000: range(106, 121),
    7000: range(91, 121),
}


@dataclass(frozen=True)
class Update:
    action: str
    record: Record


def only_v1(match: Match) -> Variant:
    return Variant.V1


def both_variants(match: Match) -> Variant:
    """So that both badges show. V2 needs the demo's key, which only the demo's cup accepts."""
    return Variant.V2 if int(match.id) % 4 == 0 else Variant.V1


def sign(message: bytes) -> bytes:
    return bytes(KEY.sign_message(message))


def _corners(match: Match) -> list[Incident]:
    """Always one early on, so that even a 0-0 has a leaf to bind its period."""
    rng = Random(f"corners:{match.id}")
    minutes = [rng.randint(1, 20), *rng.sample(range(21, 91), rng.randint(3, 11))]
    return [Incident("corner", rng.choice((HOME, AWAY)), minute) for minute in minutes]


def _stats(match: Match, minute: int) -> dict[int, int]:
    sides = (HOME, AWAY) if cup.home_is_first(match) else (AWAY, HOME)
    counts = Counter(
        prefix + _BASES[each.kind] + sides.index(each.side)
        for each in (*match.seen_by(minute), *_corners(match))
        for prefix, minutes in _MINUTES_BY_PREFIX.items()
        if each.minute <= minute and each.minute in minutes
    )
    if match.shootout and minute == 120:
        for side, kicks in zip((HOME, AWAY), match.shootout, strict=True):
            counts[SHOOTOUT_KEYS[sides.index(side)]] = kicks
    return {key: counts[key] for key in ALL_KEYS}


@lru_cache(maxsize=1024)
def _updates(match: Match) -> tuple[Update, ...]:
    ended = 13 if match.shootout else 10 if match.extra_time else 5
    timeline = (
        ("kickoff", match.kickoff, 2, 0),
        ("halftime_finalised", match.kickoff + cup.HALF_TIME * cup.MINUTE, 3, 45),
        ("status", match.ends_at, ended, 120),
        ("game_finalised", match.ends_at + FINALISED_AFTER, FINALISED, 120),
        ("disconnected", match.ends_at + DISCONNECTED_AFTER, 0, 120),
    )
    return tuple(
        Update(
            action,
            Record(cup.fixture_id(match), seq, milliseconds(at), status, _stats(match, minute)),
        )
        for seq, (action, at, status, minute) in enumerate(timeline, 1)
    )


@lru_cache(maxsize=4 * SLOTS)
def _batch(opened_at: datetime, window: int) -> Batch | None:
    """A real root waits for its window to close, which would be too slow to watch.

    The cup's future is known, so this one covers the whole window from the start and never changes.
    """
    opens, closes = (
        datetime.fromtimestamp(n * WINDOW_MS / 1000, UTC) for n in (window, window + 1)
    )
    records = [
        update.record
        for match in cup.announced(opened_at, max(closes, opened_at))
        if match.kickoff < closes and match.ends_at + DISCONNECTED_AFTER >= opens
        for update in _updates(match)
        if update.record.ts // WINDOW_MS == window
    ]
    return Batch(records) if records else None


def posted_roots(opened_at: datetime, day: int, now: datetime) -> dict[int, str]:
    """A day's roots so far, by slot."""
    windows = range(day * SLOTS, min((day + 1) * SLOTS, milliseconds(now) // WINDOW_MS + 1))
    return {
        window % SLOTS: batch.root
        for window in windows
        if (batch := _batch(opened_at, window))
        and batch.first_ms + POSTED_AFTER_MS <= milliseconds(now)
    }


def _on_the_wire(match: Match, update: Update) -> Json:
    record = update.record
    return {
        "FixtureId": record.fixture_id,
        "GameState": "scheduled",  # as it stays throughout a real match
        "StartTime": milliseconds(match.kickoff),
        "Participant1IsHome": cup.home_is_first(match),
        "Action": update.action,
        "Seq": record.seq,
        "Ts": record.ts,
        "Stats": {str(key): value for key, value in record.stats.items()},
    } | ({"StatusId": record.period} if record.period else {})


def _match(fixture_id: str, opened_at: datetime, now: datetime) -> Match | None:
    matches = cup.announced(opened_at, now)
    return next((each for each in matches if str(cup.fixture_id(each)) == fixture_id), None)


def _snapshot(match: Match | None, now: datetime) -> Response:
    if match is None:
        return Response([])
    by_action = sorted(_updates(match), key=lambda update: update.action)  # and so not by Seq
    return Response(
        [_on_the_wire(match, each) for each in by_action if each.record.ts <= milliseconds(now)]
    )


def _validation(
    query: dict[str, str], opened_at: datetime, now: datetime, variant_of: Variants
) -> Response:
    try:
        keys = [int(each) for each in query["statKeys"].split(",")]
        fixture_id, seq = query["fixtureId"], int(query["seq"])
    except (KeyError, ValueError):
        return plain_text("fixtureId, seq and the stat keys must be integers", 400)
    if not 1 <= len(keys) <= MOST_KEYS or not set(keys) <= set(ALL_KEYS):
        return plain_text(f"Give from 1 to {MOST_KEYS} known stat keys", 400)

    match = _match(fixture_id, opened_at, now)
    for record in (each.record for each in (_updates(match) if match else ())):
        posted = record.seq == seq and record.ts + POSTED_AFTER_MS <= milliseconds(now)
        if match and posted and (batch := _batch(opened_at, record.ts // WINDOW_MS)):
            proof = batch.prove(record, keys)
            return Response(as_v4_response(proof, record.ts, variant_of(match), sign))
    return plain_text("No posted root covers that record", 404)


def respond(
    request: Request, opened_at: datetime, now: datetime, variant_of: Variants = only_v1
) -> Response | None:
    """None if the path is not about scores. The caller has checked the credentials."""
    if request.path.startswith(SNAPSHOT):
        return _snapshot(_match(request.path.removeprefix(SNAPSHOT), opened_at, now), now)
    if request.path == VALIDATION:
        return _validation(request.query, opened_at, now, variant_of)
    return None
