"""The hash chain, walked in step with the files of facts."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from brier_cup.sealed import format, reading
from brier_cup.sealed.failure import Failed, Place, blaming
from brier_cup.sealed.reading import Row, Rows

CLOCK_TOLERANCE = timedelta(minutes=5)
LIVE, ARCHIVE, DEMO = "live", "archive", "demo"
SCORED_BY_TIME = ("forecast", "line", "lock", "roster_change")


@dataclass(frozen=True, slots=True)
class Seal:
    number: int
    hash: str
    sealed_at: datetime
    competition: str
    kind: str

    @property
    def place(self) -> Place:
        return Place(format.SEALS, self.number)


@dataclass(frozen=True, slots=True)
class Fact:
    place: Place
    seal: Seal
    kind: str
    id: int
    body: Row
    """Empty while it is hidden."""
    hidden_question: int | None = None
    """What a hidden forecast is about."""


def walk(folder: Path, take: Callable[[Fact], None]) -> list[Seal]:
    """Hand over each fact, once it is known to be what its seal committed to."""
    chain: list[Seal] = []
    # Not simply the last seal, or many small steps back would add up to a large one.
    latest: Seal | None = None
    seen: defaultdict[str, set[int]] = defaultdict(set)
    with ExitStack() as stack:
        files = {
            kind: stack.enter_context(closing(reading.rows(folder, format.file_of(kind))))
            for kind in format.KINDS
            if kind not in format.LATER_KINDS or (folder / format.file_of(kind)).is_file()
        }
        for place, row in stack.enter_context(closing(reading.rows(folder, format.SEALS))):
            with blaming(place):
                chain.append(seal := _next_seal(place, row, chain, latest))
                before = ("", -1)
                for kind, id, hash in row["facts"]:
                    if kind not in format.KINDS:
                        raise Failed(place, f"the format has no kind {kind!r}")
                    if kind not in files:
                        cause = f"the file is missing, and seal {seal.number} lists {kind} {id}"
                        raise Failed(Place(format.file_of(kind)), cause)
                    if reading.integer(id) in seen[kind]:
                        raise Failed(place, f"{kind} {id} is sealed twice")
                    if (kind, id) < before:
                        raise Failed(place, f"{kind} {id} is listed out of order")
                    before = kind, id
                    seen[kind].add(id)
                    at = Place(format.file_of(kind), len(seen[kind]))
                    with blaming(at):
                        fact = _next_fact(at, files[kind], seal, kind, id, hash)
                        if fact.body and kind in format.FACTS:
                            _check_time(fact, latest)
                        take(fact)
                if latest is None or seal.sealed_at >= latest.sealed_at:
                    latest = seal
        if not chain:
            raise Failed(Place(format.SEALS, 1), "there is no seal")
        for rest in files.values():
            for place, row in rest:
                cause = "no seal lists this line"
                if row.get("seal") == len(chain) + 1:
                    cause += f", since {format.SEALS} ends at line {len(chain)}"
                raise Failed(place, cause)
    return chain


def _next_seal(place: Place, row: Row, chain: list[Seal], latest: Seal | None) -> Seal:
    reading.check_version(place, row)
    reading.check_fields(place, row, (*format.SEAL_FIELDS, "hash"))
    if format.seal_hash(row) != row["hash"]:
        raise Failed(place, "the seal does not match its hash")
    if reading.integer(row["number"]) != place.line:
        raise Failed(place, f"seal {row['number']} stands where seal {place.line} belongs")
    if row["previous"] != (chain[-1].hash if chain else None):
        raise Failed(place, "the seal does not continue the one before it")
    sealed_at = reading.time(row["sealed_at"])
    seal = Seal(row["number"], row["hash"], sealed_at, row["competition"], row["kind"])
    if seal.kind not in (LIVE, ARCHIVE, DEMO):
        raise Failed(place, f"a competition cannot be of the kind {seal.kind!r}")
    if chain and (seal.competition, seal.kind) != (chain[0].competition, chain[0].kind):
        raise Failed(place, "the seal is of another competition than the first")
    if latest and latest.sealed_at - sealed_at > CLOCK_TOLERANCE:
        raise Failed(place, f"the seal is dated earlier than seal {latest.number}, before it")
    return seal


def _next_fact(place: Place, file: Rows, seal: Seal, kind: str, id: int, hash: str) -> Fact:
    wanted = f"seal {seal.number} lists {kind} {id}"
    _, row = next(file, (place, None))
    if row is None:
        raise Failed(place, f"{wanted}, but the file ends")
    reading.check_fields(place, row, format.FACT_FIELDS)
    found = reading.integer(row["seal"]), row["kind"], reading.integer(row["id"])
    if found != (seal.number, kind, id):
        raise Failed(place, "{} here, not seal {}'s {} {}".format(wanted, *found))
    if row["hash"] != hash:
        raise Failed(place, f"{wanted} with another hash")

    salt, body = row["salt"], row["body"]
    if salt is None:
        if kind not in format.HIDEABLE:
            raise Failed(place, f"the body is withheld, and no {kind} is ever hidden")
        if kind == "call" and body is None:
            return Fact(place, seal, kind, id, {})
        if kind == "call" or format.digest(body) != hash:
            raise Failed(place, f"{kind} {id} is hidden, and does not match its hash")
        return Fact(place, seal, kind, id, {}, reading.integer(body["question"]))
    if format.fact_hash(kind, id, salt, body) != hash:
        raise Failed(place, f"{kind} {id} does not match its hash")
    reading.check_fields(place, body, format.KINDS[kind])
    return Fact(place, seal, kind, id, body)


def _check_time(fact: Fact, previous: Seal | None) -> None:
    text = fact.body["recorded_at"]
    recorded_at = reading.time(text)
    if recorded_at - fact.seal.sealed_at > CLOCK_TOLERANCE:
        raise Failed(fact.place, f"it is recorded at {text}, after its seal was made")
    if fact.seal.kind != LIVE:
        return
    if fact.body.get("supplied_at") is not None:
        raise Failed(fact.place, "its time is supplied, which a live competition never allows")
    # Otherwise a backdated forecast could be appended without disturbing any earlier head.
    if (
        previous
        and fact.kind in SCORED_BY_TIME
        and previous.sealed_at - recorded_at > CLOCK_TOLERANCE
    ):
        cause = f"it is backdated to {text}, or seal {previous.number} would have held it"
        raise Failed(fact.place, cause)
