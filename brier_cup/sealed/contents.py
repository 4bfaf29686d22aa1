"""What is kept of the facts as they stream past: no prompts, replies or proofs' bytes."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from sys import intern

from brier_cup.maths.markets import OUTCOMES, POSED, posed_by
from brier_cup.maths.odds import check_odds, margin
from brier_cup.maths.probabilities import EVERY_OUTCOME
from brier_cup.maths.record import MARKET, Entry, Quote
from brier_cup.sealed import format, reading
from brier_cup.sealed.calls import Calls
from brier_cup.sealed.failure import Failed, Place, blaming
from brier_cup.sealed.proofs import Proved, check_proof
from brier_cup.sealed.reading import Row
from brier_cup.sealed.seals import Fact

KEPT_WHOLE = (
    *("question", "lock", "result", "roster_change", "brief", "origin"),
    *("terms", "resolution", "survey_question", "cohort", "completion", "agent", "round"),
    *("decision", "execution", "position", "trade"),
)
ABOUT_A_QUESTION = {
    *("lock", "line", "forecast", "moment", "result", "proof", "brief", "origin"),
    "survey_question",
}
SUM_TOLERANCE = Decimal("0.000001")


@dataclass
class Contents:
    counts: Counter[str] = field(default_factory=Counter)
    facts: dict[str, dict[int, Fact]] = field(default_factory=lambda: {k: {} for k in KEPT_WHOLE})
    """By kind and id."""
    notes: dict[str, dict[object, Fact]] = field(default_factory=lambda: defaultdict(dict))
    """The ones that stand, by kind and subject."""
    hidden: list[Fact] = field(default_factory=list)

    # These three are by question.
    entries: dict[int, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    quotes: dict[int, list[Quote]] = field(default_factory=lambda: defaultdict(list))
    proofs: dict[int, list[Proved]] = field(default_factory=lambda: defaultdict(list))

    mentions: dict[int, Place] = field(default_factory=dict)
    """Where each question is first referred to."""
    seal_of_forecast: dict[int, int] = field(default_factory=dict)
    forecasters: set[int] = field(default_factory=set)
    first_seal: dict[tuple[str, int], int] = field(default_factory=dict)
    """Of each entrant's setups and of its forecasts, by kind and entrant."""
    seal_of_line: dict[int, int] = field(default_factory=dict)
    markets: dict[tuple[int, str], Place] = field(default_factory=dict)
    """Where each question is first priced in each market."""
    calls: Calls = field(default_factory=Calls)
    seals: "dict[str, array[int]]" = field(default_factory=lambda: defaultdict(lambda: array("L")))
    """By kind, the seal of each line of its file."""

    def take(self, fact: Fact) -> None:
        self.counts[fact.kind] += 1
        self.seals[fact.kind].append(fact.seal.number)
        if fact.body:
            self._keep(fact)
        else:
            self.hidden.append(fact)
        self.calls.take(fact)

    def _keep(self, fact: Fact) -> None:
        kind, body = fact.kind, fact.body
        if kind in ABOUT_A_QUESTION:
            self.mentions.setdefault(reading.integer(body["question"]), fact.place)
        if kind in ("setup", "forecast"):
            self.first_seal.setdefault((kind, body["entrant"]), fact.seal.number)
        if kind == "origin":  # its background would take most of the memory
            self.facts[kind][fact.id] = replace(fact, body=body | {"background": ""})
        elif kind in KEPT_WHOLE:
            self.facts[kind][fact.id] = fact
        elif kind in format.NOTES:
            self._note(fact)
        elif kind == "forecast":
            self._forecast(fact)
        elif kind == "in_play_forecast":
            _chances(fact)
        elif kind == "setup":
            self._setup(fact)
        elif kind == "proof":
            self.proofs[body["question"]].append(check_proof(fact))
        elif kind == "line":
            self._line(fact)

    def slug(self, entrant: int, place: Place) -> str:
        if entrant not in self.notes["entrant"]:
            raise Failed(place, f"the record has no entrant {entrant}")
        return str(self.notes["entrant"][entrant].body["slug"])

    def referred(self, fact: Fact, kind: str) -> Fact:
        """The fact that this one's field of that name refers to."""
        if fact.body[kind] not in self.facts[kind]:
            raise Failed(fact.place, f"the record has no {kind} {fact.body[kind]}")
        return self.facts[kind][fact.body[kind]]

    def external_id(self, market: int) -> str:
        """Polymarket's id, by which models name a market."""
        if market not in self.notes["polymarket"]:
            raise ValueError(f"the record has no market {market}")
        return str(self.notes["polymarket"][market].body["external_id"])

    def surveyed(self) -> dict[int, int]:
        """The market that settles each question of the Arena's."""
        return {
            each.body["question"]: self.referred(each, "terms").body["market"]
            for each in self.in_order("survey_question")
        }

    def finish_replies(self) -> str:
        """A reply names a brief's outcomes by label, and the Arena's questions by market."""
        labels = {each.body["question"]: each.body["labels"] for each in self.in_order("brief")}
        markets = {id: self.external_id(market) for id, market in self.surveyed().items()}
        return self.calls.finish(labels, markets)

    def payouts(self) -> dict[int, Decimal]:
        """What a share of outcome 0 pays, by market."""
        found = {}
        for each in self.in_order("resolution"):
            with blaming(each.place):
                if each.body["market"] in found or each.body["payout"] not in ("0", "0.5", "1"):
                    raise Failed(each.place, "a market resolves once, and pays 0, 0.5 or 1")
                found[each.body["market"]] = decimal(each.body["payout"])
        return found

    def in_order(self, kind: str) -> list[Fact]:
        """By id, as the site reads them. A slow write can land in a later seal than a later one."""
        return [self.facts[kind][id] for id in sorted(self.facts[kind])]

    def _note(self, fact: Fact) -> None:
        subject = fact.body[format.NOTES[fact.kind][0]]
        if fact.kind == "entrant":
            slug = fact.body["slug"]
            if slug == MARKET:
                raise Failed(fact.place, "an entrant cannot take The Market's slug")
            # Otherwise a later note could hand one entrant's forecasts to another.
            if subject in self.forecasters:
                before = self.notes["entrant"][subject].body
                if (slug, fact.body["lab"]) != (before["slug"], before["lab"]):
                    raise Failed(fact.place, "an entrant with forecasts keeps its slug and its lab")
                if fact.body["kind"] != before["kind"]:
                    raise Failed(fact.place, "an entrant with forecasts keeps its kind")
        self.notes[fact.kind][subject] = fact

    def _setup(self, fact: Fact) -> None:
        """Otherwise a later one could claim another cutoff or prompt for published forecasts."""
        entrant, seal = fact.body["entrant"], fact.seal.number
        if all(self.first_seal.get((kind, entrant), seal) < seal for kind in ("setup", "forecast")):
            raise Failed(fact.place, "an entrant with forecasts keeps its setup")

    def _line(self, fact: Fact) -> None:
        body = fact.body
        odds = _decimals(body["odds"], EVERY_OUTCOME)
        if len(odds) != len(body["odds"]) or tuple(odds) not in POSED:
            raise Failed(fact.place, "the odds are not those of any market")
        if body["feed"] != "polymarket" and posed_by(tuple(odds)).on_match:
            check_odds(odds)
        elif min(odds.values()) <= 1 or abs(margin(odds)) >= SUM_TOLERANCE:
            raise Failed(fact.place, "the odds are not those of a midpoint")
        if not body["in_play"]:
            about = intern(body["source"]), made_at(body), body["prices_advance"]
            quote = Quote(fact.id, odds, *about, preferred=body["feed"] == "txline")
            self.quotes[body["question"]].append(quote)
            self.seal_of_line[fact.id] = fact.seal.number
        self.markets.setdefault((body["question"], posed_by(tuple(odds)).name), fact.place)

    def _forecast(self, fact: Fact) -> None:
        body, chances = fact.body, _chances(fact)
        self.markets.setdefault((body["question"], body["market"]), fact.place)
        slug = self.slug(body["entrant"], fact.place)
        entry = Entry(fact.id, slug, intern(body["market"]), chances, made_at(body))
        self.entries[body["question"]].append(entry)
        self.seal_of_forecast[fact.id] = fact.seal.number
        self.forecasters.add(body["entrant"])


def _chances(forecast: Fact) -> dict[str, Decimal]:
    outcomes = OUTCOMES.get(forecast.body["market"], ())
    chances = _decimals(forecast.body["probabilities"], outcomes)
    if not outcomes or len(chances) != len(outcomes):
        raise Failed(forecast.place, "the forecast does not price its market")
    if min(chances.values()) < 0 or abs(sum(chances.values(), Decimal(-1))) >= SUM_TOLERANCE:
        raise Failed(forecast.place, "probabilities must be 0 or more and sum to 1")
    return chances


def made_at(body: Row) -> datetime:
    return reading.time(body["supplied_at"] or body["recorded_at"])


@lru_cache(maxsize=4096)  # the same few values recur, so sharing them saves memory
def decimal(text: str) -> Decimal:
    try:
        if (number := Decimal(text)).is_finite():
            return number
    except ArithmeticError:
        pass
    raise ValueError(f"{text!r} is not a number")


def _decimals(stored: Mapping[str, object], order: tuple[str, ...]) -> dict[str, Decimal]:
    return {name: decimal(str(stored[name])) for name in order if name in stored}
