"""Notes: the changeable context of a chain's facts, written down whenever it changes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Any

from brier_cup.audit.kinds import Body
from brier_cup.audit.models import Note
from brier_cup.fixtures_app.models import Competition, Fixture, Team
from brier_cup.forecasts.models import Entrant
from brier_cup.markets.models import PolyMarket, TxFixture
from brier_cup.sealed.format import NOTES, RULES_VERSION, TXLINE_FIXTURE_FIELDS, body_of

Rows = Iterable[Sequence[Any]]


def _standing(competition: Competition, kind: str) -> dict[Any, Body]:
    earlier = Note.objects.filter(competition=competition, kind=kind).order_by("pk")
    return {body[NOTES[kind][0]]: body for body in earlier.values_list("body", flat=True)}


def _entrants(involved: Collection[int]) -> Rows:
    entrants = Entrant.objects.filter(pk__in=involved).order_by("pk")
    return entrants.values_list("pk", "slug", "name", "lab__name", "kind", "active")


def _txline_matches(competition: Competition, noted: Iterable[int]) -> Rows:
    # A match that has been undone needs a note too, as its proof no longer stands.
    matched: dict[int, list[dict[str, Any]]] = {question: [] for question in noted}
    fixtures = TxFixture.objects.filter(question__competition=competition).order_by("pk")
    for question, *values in fixtures.values_list("question", *TXLINE_FIXTURE_FIELDS):
        matched.setdefault(question, []).append(body_of(TXLINE_FIXTURE_FIELDS, values))
    return sorted(matched.items())


def _present(competition: Competition, entrants: set[int]) -> Iterator[tuple[str, Rows]]:
    # The name may have changed since the caller read it.
    itself = Competition.everything.filter(pk=competition.pk)
    yield "competition", itself.values_list(*NOTES["competition"])
    yield "rules", [(competition.slug, RULES_VERSION)]
    yield "entrant", _entrants(entrants | _standing(competition, "entrant").keys())
    yield "txline_match", _txline_matches(competition, _standing(competition, "txline_match"))
    for kind, rows in (
        ("team", Team.objects.filter(competition=competition)),
        ("match", Fixture.objects.filter(competition=competition)),
        ("polymarket", PolyMarket.objects.all()),
    ):
        if kind != "polymarket" or competition.traits.trades:
            yield kind, rows.order_by("pk").values_list("pk", *NOTES[kind][1:])


def changes(competition: Competition, entrants: set[int], noted: dict[str, bytes]) -> list[Note]:
    """Unsaved notes of what has changed. `entrants` are those that unsealed facts name.

    `noted` has a digest of each kind's rows as they were last noted, and is brought up to date.
    """
    found = []
    for kind, rows in _present(competition, entrants):
        listed = list(rows)
        digest = sha256(repr(listed).encode()).digest()
        if noted.get(kind) != digest:
            noted[kind], standing = digest, _standing(competition, kind)
            found += [
                Note(competition=competition, kind=kind, body=body)
                for row in listed
                if (body := body_of(NOTES[kind], row)) != standing.get(row[0])
            ]
    return found
