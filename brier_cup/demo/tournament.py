"""An invented cup, as a pure function of the time at which the demo opened.

Thirty-two teams play groups and then knockouts. The first edition opens during its first
quarter-final. From there one match follows another on a fast clock, and each final is followed
by a new edition.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from math import exp, factorial
from random import Random

from brier_cup.maths.probabilities import AWAY, DRAW, HOME, outcome_of

SLUG, NAME = "demo-cup", "Demo Cup"

TEAMS = (
    *("Aldermoor", "Brindlewick", "Caskhaven", "Dunmarrow", "Elderfen", "Farrowgate"),
    *("Glimmerby", "Harrowmere", "Inglewold", "Juniper Bay", "Kestrel Vale", "Larkspur Quay"),
    *("Mossbridge", "Nettlecombe", "Ottermouth", "Pennyroyal", "Quillhurst", "Rookhollow"),
    *("Saltmarrow", "Thistlecrag", "Umberfield", "Vetchford", "Wrenhaven", "Yarrowby"),
    *("São Verano", "Östervind", "Port Amaranth", "Cinder Town", "Real Almendro"),
    *("Dynamo Zorya Bay", "Fjellskar", "Monte Lucerna"),
)

MATCHES_PER_EDITION = 64
OPENS_DURING = 56
MINUTE = timedelta(seconds=1)
SLOT = timedelta(seconds=120)
ALREADY_PLAYED = 45 * MINUTE
GAP_IN_THE_PAST = timedelta(hours=9)
BREAK_AFTER, BREAK = 16, timedelta(days=6)
"""After the first round of the groups. Any longer, and the feeds would not look back so far."""

# Seconds from kickoff on the fast clock. Each break is long enough for two polls to see it.
HALF_TIME, SECOND_HALF, FULL_TIME = 45, 51, 96
EXTRA_TIME, SHOOTOUT, SHOOTOUT_OVER = 100, 130, 138


@cache
def strength(team: str) -> float:
    return Random(f"strength:{team}").gauss(0, 0.28)


def _rates(edge: float) -> tuple[float, float]:
    return 1.4 * exp(edge), 1.2 * exp(-edge)


def true_chances(home: str, away: str, minutes_left: float = 90, lead: int = 0) -> dict[str, float]:
    return chances_at(strength(home) - strength(away), minutes_left, lead)


def chances_at(edge: float, minutes_left: float = 90, lead: int = 0) -> dict[str, float]:
    """Goals are Poisson, so the home side's edge in strength gives each result's chance exactly."""
    rates = [rate * minutes_left / 90 for rate in _rates(edge)]
    home_pmf, away_pmf = ([exp(-r) * r**k / factorial(k) for k in range(12)] for r in rates)
    chances = dict.fromkeys((HOME, DRAW, AWAY), 0.0)
    for scored, p in enumerate(home_pmf):
        for conceded, q in enumerate(away_pmf):
            chances[outcome_of(lead + scored, conceded)] += p * q
    return chances


def played_on(chances: dict[str, float], edge: float) -> dict[str, float]:
    """Each side's chance when a draw leads to more play."""
    even = chances_at(edge, 30)
    home = chances[HOME] + chances[DRAW] * (even[HOME] + even[DRAW] / 2)
    return {HOME: home, AWAY: 1 - home}


def blurred(
    chances: dict[str, float], rng: Random, noise: float, power: float = 1
) -> dict[str, float]:
    """Someone's idea of the truth. A power above 1 is overconfidence, and below it timidity."""
    weights = {
        name: max(p, 0.002) ** power * exp(rng.gauss(0, noise)) for name, p in chances.items()
    }
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


@dataclass(frozen=True)
class Incident:
    kind: str
    side: str
    minute: int
    withdrawn_at: int | None = None
    """The minute at which a review takes this goal back."""


@dataclass(frozen=True)
class Side:
    team: str
    label: str = ""
    """What the feed calls it until `known_from`."""
    known_from: datetime | None = None


@dataclass(frozen=True)
class Match:
    id: str
    year: int
    stage: str
    group: str
    kickoff: datetime
    home: Side
    away: Side
    incidents: tuple[Incident, ...] = ()
    shootout: tuple[int, int] | None = None
    extra_time: bool = False

    def seen_by(self, minute: int) -> list[Incident]:
        return [
            each
            for each in self.incidents
            if each.minute <= minute and not (each.withdrawn_at and each.withdrawn_at <= minute)
        ]

    def score(self, minute: int = 120) -> tuple[int, int]:
        sides = [each.side for each in self.seen_by(minute) if each.kind == "goal"]
        return sides.count(HOME), sides.count(AWAY)

    @property
    def ends_at(self) -> datetime:
        length = SHOOTOUT_OVER if self.shootout else SHOOTOUT if self.extra_time else FULL_TIME
        return self.kickoff + length * MINUTE

    @property
    def winner(self) -> str:
        return outcome_of(*(self.shootout or self.score()))

    def sends_on(self, label: str, *, loser: bool = False) -> Side:
        side = self.home if (self.winner == HOME) != loser else self.away
        return Side(side.team, label, self.ends_at)


def _incidents(match: Match, rng: Random, minutes: range) -> Iterator[Incident]:
    rates = _rates(strength(match.home.team) - strength(match.away.team))
    for minute in minutes:
        for side, rate in zip((HOME, AWAY), rates, strict=True):
            if rng.random() < rate / 90:
                yield Incident("goal", side, minute)
            elif rng.random() < 0.002 and minute < 80:
                yield Incident("goal", side, minute, withdrawn_at=minute + 7)
            elif rng.random() < 0.015:
                yield Incident("red" if rng.random() < 0.1 else "yellow", side, minute)


def _played(match: Match) -> Match:
    rng = Random(f"play:{match.id}")
    match = replace(match, incidents=tuple(_incidents(match, rng, range(1, 91))))
    if match.group or match.winner != DRAW:
        return match
    more = tuple(_incidents(match, rng, range(91, 121)))
    match = replace(match, incidents=match.incidents + more, extra_time=True)
    if match.winner != DRAW:
        return match
    return replace(match, shootout=rng.choice([(5, 4), (4, 5), (4, 2), (3, 4)]))


def _kickoff(opened_at: datetime, number: int) -> datetime:
    first = opened_at - ALREADY_PLAYED
    if number < OPENS_DURING:
        ago = (OPENS_DURING - number) * GAP_IN_THE_PAST + BREAK * (number < BREAK_AFTER)
        return (first - ago).replace(minute=0, second=0)
    # An empty slot follows the semi-finals, so that the last two matches know their sides in time.
    return first + (number - OPENS_DURING + (number + 2) // MATCHES_PER_EDITION) * SLOT


@cache
def edition(opened_at: datetime, index: int) -> tuple[Match, ...]:
    matches: list[Match] = []

    def play(stage: str, home: Side, away: Side, group: str = "") -> Match:
        number = index * MATCHES_PER_EDITION + len(matches)
        kickoff, year = _kickoff(opened_at, number), opened_at.year + index
        matches.append(_played(Match(str(9001 + number), year, stage, group, kickoff, home, away)))
        return matches[-1]

    drawn = Random(f"draw:{index}").sample(TEAMS, len(TEAMS))
    groups = {letter: drawn[4 * n : 4 * n + 4] for n, letter in enumerate("ABCDEFGH")}
    for pairs in (((0, 1), (2, 3)), ((2, 0), (1, 3)), ((3, 0), (1, 2))):
        for letter, teams in groups.items():
            for home, away in pairs:
                play("group-stage", Side(teams[home]), Side(teams[away]), letter)

    places = {letter: _qualifiers(letter, matches) for letter in groups}
    ties = [
        (places[a][0], places[b][1]) for a, b in ("AB", "CD", "BA", "DC", "EF", "GH", "FE", "HG")
    ]
    for stage, label in (("round-of-16", "Round of 16"), ("quarterfinals", "Quarterfinal")):
        through = [
            play(stage, *tie).sends_on(f"{label} {n} Winner") for n, tie in enumerate(ties, 1)
        ]
        ties = list(zip(through[::2], through[1::2], strict=True))
    first, second = (play("semifinals", *tie) for tie in ties)
    for stage, fate in (("3rd-place-match", "Loser"), ("final", "Winner")):
        lost = fate == "Loser"
        play(
            stage,
            first.sends_on(f"Semifinal 1 {fate}", loser=lost),
            second.sends_on(f"Semifinal 2 {fate}", loser=lost),
        )
    return tuple(matches)


def _qualifiers(letter: str, matches: list[Match]) -> tuple[Side, Side]:
    played = [each for each in matches if each.group == letter]
    points: dict[str, int] = {}
    for match in played:
        for name, side in ((HOME, match.home), (AWAY, match.away)):
            earned = {name: 3, DRAW: 1}.get(match.winner, 0)
            points[side.team] = points.get(side.team, 0) + earned
    best, next_best, *_ = sorted(points, key=lambda team: -points[team])
    decided = played[-1].ends_at
    return (
        Side(best, f"Group {letter} Winner", decided),
        Side(next_best, f"Group {letter} 2nd Place", decided),
    )


def announced(opened_at: datetime, now: datetime) -> list[Match]:
    """The edition under way and the one before it. The next appears as a final kicks off."""
    slot = OPENS_DURING + (now - _kickoff(opened_at, OPENS_DURING)) // SLOT
    index = max(slot + 1, 0) // (MATCHES_PER_EDITION + 1)
    return [match for n in range(max(index - 1, 0), index + 1) for match in edition(opened_at, n)]


def fixture_id(match: Match) -> int:
    """TxLINE numbers its fixtures in its own way."""
    return int(match.id) + 18_000_000


def home_is_first(match: Match) -> bool:
    """Whether TxLINE's participant 1 is the home side. Now and then it is not."""
    return int(match.id) % 3 != 0
