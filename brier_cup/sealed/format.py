"""The sealed record's format: its files, its fields and its hashes.

Old records must verify for ever, so nothing here may change under the same `VERSION`. A new
column goes into a new kind, or into a new version.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from hashlib import sha256
from typing import Any

import orjson
import rfc8785

VERSION = 1
RULES_VERSION = 1
"""Of scoring, ranking and betting. It goes up whenever the same facts would give other figures,
and the verifier must then keep the old rules for the exports that name them."""

SEALS = "seals.jsonl"
TIMESTAMPS = "timestamps.jsonl"
PUBLISHED = "published.json"
README = "README.md"

FACT_FIELDS = ("seal", "kind", "id", "hash", "salt", "body")
"""A line of a kind's file, which is in order of (seal, id). Hidden, `salt` is null and `body` is
what `hidden_body` gives."""
SEAL_FIELDS = ("format", "competition", "kind", "number", "previous", "sealed_at", "facts")
"""What a seal's `hash` covers. Numbers start at 1, whose `previous` is null. `facts` is a list
of [kind, id, hash], sorted by kind and then id."""
TIMESTAMP_FIELDS = ("seal", "hash", "authority", "time", "response")
"""In order of seal. `response` is the DER TimeStampResp in base64, and its SHA-256 message
imprint is the seal's `hash`. The other fields are for reading: only the response is evidence."""

HIDEABLE = ("forecast", "call")


def _fields(names: str) -> tuple[str, ...]:
    return tuple(names.split())


# A field named after a kind or a note's subject holds that one's id.
FACTS: Mapping[str, tuple[str, ...]] = {
    "question": _fields("recorded_at title outcomes event fixture home away"),
    "lock": _fields("recorded_at question scheduled_at locks_at final reason"),
    "line": _fields(
        "recorded_at supplied_at question feed source odds in_play minute prices_advance"
    ),
    "roster_change": _fields("recorded_at supplied_at entrant action replaces"),
    "prompt": _fields("recorded_at sha256 preamble text"),
    "call": _fields(
        "recorded_at entrant question purpose errand prompt parameters outcome error http_status "
        "reply response served_model served_unexpected provider generation_id latency_ms cost "
        "charged"
    ),
    "forecast": _fields(
        "recorded_at supplied_at question entrant call asking market probabilities rationale"
    ),
    "moment": _fields(
        "recorded_at question kind phase minute clock home_score away_score home_red_cards "
        "away_red_cards"
    ),
    "in_play_forecast": _fields("recorded_at moment entrant call market probabilities rationale"),
    "result": _fields(
        "recorded_at question outcome advanced home_score_90 away_score_90 home_score away_score "
        "source reason"
    ),
    "proof": _fields(
        "recorded_at question network txline_id first_is_home response shootout_response account "
        "simulation home_score away_score home_score_90 away_score_90 home_shootout away_shootout"
    ),
    "terms": _fields("recorded_at market question rules outcomes ends_at"),
    "resolution": _fields("recorded_at market payout"),
    "cohort": _fields("recorded_at supplied_at week rules"),
    "completion": _fields("recorded_at cohort"),
    "agent": _fields("recorded_at cohort entrant"),
    "round": _fields("recorded_at supplied_at week markets preamble"),
    "decision": _fields("recorded_at supplied_at agent round action orders reasoning call"),
    "execution": _fields("recorded_at decision refusals"),
    "position": _fields("recorded_at agent market side"),
    "trade": _fields(
        "recorded_at supplied_at position decision kind shares cash fee partial confidence"
    ),
    "survey": _fields("recorded_at week prompt"),
    "survey_question": _fields("recorded_at survey question terms"),
    "brief": _fields("recorded_at question labels criteria"),
    "restatement": _fields("recorded_at forecast text assumptions"),
    "setup": _fields("recorded_at entrant content knows_until"),
    "origin": _fields(
        "recorded_at question source source_id resolution_date question_set background url "
        "closes_at credit"
    ),
}
LATER_KINDS = ("brief", "restatement", "setup", "origin")
"""Added since the version began, so an export may lack their files if no seal lists one."""

# Context that can change. A note's first field is its subject, and of the notes of one kind
# about one subject, the last stands. Its `id` is the note's own, never the subject's.
NOTES: Mapping[str, tuple[str, ...]] = {
    "competition": _fields("slug name kind"),
    "rules": _fields("competition version"),
    "entrant": _fields("entrant slug name lab kind active"),
    "team": _fields("team name espn_id"),
    "match": _fields("fixture external_id season stage kickoff home away market question"),
    "txline_match": _fields("question fixtures"),
    "polymarket": _fields("market external_id condition_id event_id slug"),
}
TXLINE_FIXTURE_FIELDS = _fields("network txline_id first_is_home participant1 participant2")
"""Each of a `txline_match`'s `fixtures`. A proof stands while one has its first three."""

KINDS: Mapping[str, tuple[str, ...]] = {**FACTS, **NOTES}
ALWAYS_TEXT = frozenset({"txline_id"})
LARGEST_INTEGER = 2**53 - 1


def file_of(kind: str) -> str:
    """Every kind has a file in every new export, even an empty one."""
    return f"{kind}.jsonl"


FILES = (*map(file_of, KINDS), SEALS, TIMESTAMPS, PUBLISHED, README)


def time_text(time: datetime) -> str:
    return time.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def plain(value: Any) -> Any:
    """Only text, booleans, null and small integers, which every JSON reader keeps exactly."""
    match value:
        case None | bool() | str():
            return value
        case int():
            return value if abs(value) <= LARGEST_INTEGER else str(value)
        case float():
            return repr(value)
        case Decimal():
            # Without trailing zeros, which depend on the column and the database.
            text = f"{value:f}" if value else "0"
            return text.rstrip("0").rstrip(".") if "." in text else text
        case datetime():
            return time_text(value)
        case date():
            return value.isoformat()
        case list() | tuple():
            return [plain(each) for each in value]
        case dict():
            return {name: plain(each) for name, each in value.items()}
    raise TypeError(f"{type(value).__name__} has no place in a sealed record")


def body_of(fields: Sequence[str], values: Iterable[Any]) -> dict[str, Any]:
    return {
        name: str(value) if name in ALWAYS_TEXT else plain(value)
        for name, value in zip(fields, values, strict=True)
    }


def quick_json(value: Any) -> bytes | None:
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        return None


def _is_simple(values: Iterable[Any]) -> bool:
    """`quick_json` differs from RFC 8785 only in rarer keys and numbers than these."""
    for value in values:
        kind = type(value)
        if kind is str or value is None or kind is bool:
            continue
        if kind is int:
            simple = abs(value) <= LARGEST_INTEGER
        elif kind is dict:
            simple = "".join(value).isascii() and _is_simple(value.values())
        else:
            simple = kind is list and _is_simple(value)
        if not simple:
            return False
    return True


def canonical(value: Any) -> bytes:
    """RFC 8785. Each line of a .jsonl file is this and a line feed."""
    quick = quick_json(value)  # many times faster
    return quick if quick and _is_simple((value,)) else rfc8785.dumps(value)


def digest(value: Any) -> str:
    return sha256(canonical(value)).hexdigest()


def digest_of_list(values: Iterable[Any]) -> str:
    """As `digest`, with one value in memory at a time."""
    found = sha256(b"[")
    for index, value in enumerate(values):
        found.update(b"," * bool(index) + canonical(value))
    found.update(b"]")
    return found.hexdigest()


def hidden_body(kind: str, id: int, salt: str, body: Mapping[str, Any]) -> dict[str, Any] | None:
    """A hidden forecast still names its question, so a settled one cannot pass for hidden."""
    if kind != "forecast":
        return None
    content = digest({"kind": kind, "id": id, "salt": salt, "body": body})
    return {"question": body["question"], "content": content}


def fact_hash(kind: str, id: int, salt: str, body: Mapping[str, Any]) -> str:
    whole = {"kind": kind, "id": id, "salt": salt, "body": body}
    return digest(hidden_body(kind, id, salt, body) or whole)


def seal_bytes(seal: Mapping[str, Any]) -> bytes:
    """The message that an authority timestamps."""
    return canonical({name: seal[name] for name in SEAL_FIELDS})


def seal_hash(seal: Mapping[str, Any]) -> str:
    return sha256(seal_bytes(seal)).hexdigest()


# PUBLISHED is one object of these, with decimals and floats as text. It is worked out from the
# facts that the export shows, so a hidden forecast plays no part, even in who is listed.
PUBLISHED_FIELDS = _fields(
    "format competition kind seal head standings_by_lab standings_by_model bankrolls cash "
    "timestamps"
)
"""`timestamps` is the `digest` of the list of that file's rows, which no seal can cover."""
GENERAL_FIELDS = _fields("credits earlier_prices")
"""Beside those, in a record that has an `origin`."""
VALUE_TABLES = _fields("closing_value_by_lab closing_value_by_model")
"""Beside those too. Added since the version began, so an export may lack both."""
VALUE_FIELDS = _fields("entrant n mean low high verdict untimed reason")
STANDING_FIELDS = _fields("rank entrant n brier skill vs_market")
"""In order of rank. `entrant` is a slug: by lab, the seat holder's."""
VS_MARKET_FIELDS = _fields("n gap se low high verdict")
BANKROLL_FIELDS = _fields("entrant bets bankroll")
"""For each of the standings' models but The Market, by slug. `bets` counts stakes placed."""
CASH_FIELDS = _fields("cohort agent entrant cash")
"""By agent id. Empty outside the Arena."""
