"""Prompts against their hashes, and each forecast and decision against its call's reply.

A call is sealed no later than its answer, and a preamble no later than its prompts.
"""

import marshal
from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256
from math import fsum
from typing import Any, NamedTuple

from brier_cup.maths.probabilities import MATCH_MARKETS, OUTCOMES
from brier_cup.sealed import format, replies
from brier_cup.sealed.failure import Failed, Place, blaming
from brier_cup.sealed.replies import Numbers
from brier_cup.sealed.seals import Fact
from brier_cup.sealed.text import counted

PRECISION = 1e-9
PARTS_OF_A_SAMPLES_ERRAND = 6
MEAN = "The mean of the valid samples, "


class Answered(NamedTuple):
    entrant: int
    question: int | None
    said: bytes
    """Its numbers or its choices' digests, marshalled: an archive's calls all wait at once."""
    samples: str = ""
    """What it shares with the other samples of a setup."""


class Stated(NamedTuple):
    place: Place
    question: int
    chances: list[float]
    call: int
    samples: list[int]


class Calls:
    def __init__(self) -> None:
        self.matched = self.unread = self.uncalled = 0
        self._prompts: dict[int, Any] = {}
        """The hash so far of each that could open another, or None."""
        self._wanted_prompts: dict[int, Place] = {}
        self._answered: dict[int, Answered] = {}
        self._samples: defaultdict[str, list[int]] = defaultdict(list)
        self._entrant_of_agent: dict[int, int] = {}
        self._hidden: set[int] = set()
        self._waiting: list[Stated] = []
        """For their outcomes' names, which may be sealed later."""

    def take(self, fact: Fact) -> None:
        if not fact.body:
            if fact.kind == "call":
                self._hidden.add(fact.id)
        elif fact.kind == "prompt":
            self._prompt(fact)
        elif fact.kind == "agent":
            self._entrant_of_agent[fact.id] = fact.body["entrant"]
        elif fact.kind == "call":
            self._call(fact)
        elif fact.kind in ("forecast", "in_play_forecast", "decision"):
            self._answer(fact)
        elif fact.kind in ("round", "survey"):
            prompt = fact.body["preamble" if fact.kind == "round" else "prompt"]
            self._wanted_prompts.setdefault(prompt, fact.place)

    def finish(self, labels: Mapping[int, Sequence[str]], markets: Mapping[int, str]) -> str:
        """Check what had to wait, and sum up. Both are by question."""
        for prompt, place in self._wanted_prompts.items():
            if prompt not in self._prompts:
                raise Failed(place, f"the record has no prompt {prompt}")
        for each in self._waiting:
            with blaming(each.place):
                if each.question in markets:
                    given = (one.get(markets[each.question]) for one in self._said(each.call))
                    offers = [[[float(p), 1 - float(p)] for p in given if p]]
                else:
                    names = labels.get(each.question, ())
                    offers = [_by_label(self._said(call), names) for call in each.samples]
                self._compare(each.chances, each.call, offers)
        return (
            f"Replies: {counted(self.matched, 'answer')} as the model wrote, "
            f"{self.unread:,} not compared, and {self.uncalled:,} with no call"
        )

    def _prompt(self, fact: Fact) -> None:
        preamble = fact.body["preamble"]
        if preamble is not None and self._prompts.get(preamble) is None:
            raise Failed(fact.place, f"the record has no preamble {preamble}")
        found = sha256() if preamble is None else self._prompts[preamble].copy()
        found.update(fact.body["text"].encode())
        if found.hexdigest() != fact.body["sha256"]:
            raise Failed(fact.place, "the prompt's text does not match its sha256")
        self._prompts[fact.id] = found if preamble is None else None

    def _call(self, fact: Fact) -> None:
        body = fact.body
        self._wanted_prompts.setdefault(body["prompt"], fact.place)
        if body["outcome"] != "answered":
            return
        objects, samples = replies.objects_in(body["reply"]), ""
        said: list[Any]
        if body["purpose"] == "decision":
            said = [format.digest(list(each)) for each in replies.choices_in(objects)]
        else:
            said = replies.numbers_in(objects)
        if body["errand"].count(":") + 1 == PARTS_OF_A_SAMPLES_ERRAND:
            samples = body["errand"].rpartition(":")[0]
            self._samples[samples].append(fact.id)
        about = body["entrant"], body["question"]
        self._answered[fact.id] = Answered(*about, marshal.dumps(said), samples)

    def _said(self, call: int) -> list[Numbers]:
        return list(marshal.loads(self._answered[call].said))

    def _answer(self, fact: Fact) -> None:
        body, id = fact.body, fact.body["call"]
        if id is None:
            self.uncalled += 1
            return
        if id in self._hidden:
            self.unread += 1
            return
        if not (call := self._answered.get(id)):
            raise Failed(fact.place, f"the record has no call {id} that gave this answer")
        if call.entrant != body.get("entrant", self._entrant_of_agent.get(body.get("agent", 0))):
            raise Failed(fact.place, f"call {id} is another entrant's")
        if call.question not in (None, body.get("question", call.question)):
            raise Failed(fact.place, f"call {id} is about another question")

        if fact.kind == "decision":
            self._decision(fact, id)
        else:
            outcomes = OUTCOMES[body["market"]]
            chances = [float(body["probabilities"][name]) for name in outcomes]
            samples = self._averaged(id, body["rationale"])
            if body["market"] not in MATCH_MARKETS:
                self._waiting.append(Stated(fact.place, body["question"], chances, id, samples))
                return
            offers = [list(replies.shares(self._said(each), outcomes)) for each in samples]
            self._compare(chances, id, offers)
        del self._answered[id]  # so that it cannot give a second answer

    def _averaged(self, last: int, rationale: str) -> list[int]:
        """The call of each sample. None if the forecast counts others than the record shows."""
        samples = self._samples.pop(self._answered[last].samples, None)
        if not (samples and rationale.startswith(MEAN)):
            return [last]
        ids = [each for each in samples if each <= last]
        agreed = rationale.startswith(f"{MEAN}{len(ids)} of")
        return ids if agreed else []

    def _decision(self, fact: Fact, call: int) -> None:
        if not (choices := marshal.loads(self._answered[call].said)):
            self.unread += 1
        elif format.digest([fact.body["action"], fact.body["orders"]]) in choices:
            self.matched += 1
        else:
            raise Failed(fact.place, f"the orders are not those in the reply of call {call}")

    def _compare(self, chances: list[float], call: int, samples: list[list[list[float]]]) -> None:
        """`samples` holds what each one offers. A reply that offers nothing contradicts nothing."""
        if not (samples and all(samples)):
            self.unread += 1
        elif _could_be_mean(chances, samples):
            self.matched += 1
        else:
            raise ValueError(f"the probabilities are not those in the reply of call {call}")


def _by_label(said: list[Numbers], labels: Sequence[str]) -> list[list[float]]:
    folded = [{name.strip().casefold(): p for name, p in each.items()} for each in said]
    return list(replies.shares(folded, [label.casefold() for label in labels]))


def _could_be_mean(chances: list[float], samples: list[list[list[float]]]) -> bool:
    """Exact, unless some of several samples hold drafts: there are too many ways to pick those."""
    if len(samples) == 1:
        return any(
            all(abs(p - q) <= PRECISION for p, q in zip(chances, offer, strict=True))
            for offer in samples[0]
        )
    for place, chance in enumerate(chances):
        least, most = (
            fsum(pick(offer[place] for offer in each) for each in samples) / len(samples)
            for pick in (min, max)
        )
        if not least - PRECISION <= chance <= most + PRECISION:
            return False
    return True
