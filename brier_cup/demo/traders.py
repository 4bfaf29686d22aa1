"""How the invented models trade, and state probabilities: a blur of each market's true chance."""

import json
import re
from collections.abc import Callable
from random import Random

from brier_cup.demo import tournament as cup
from brier_cup.demo.loopback import Json

Belief = Callable[[str], float]
"""From a market's id or question to the chance of its first outcome."""


def belief(truth: Belief, seed: str, noise: float, confidence: float) -> Belief:
    def believed(market_id: str) -> float:
        p, rng = truth(market_id), Random(f"{seed}:{market_id}")
        return cup.blurred({"first": p, "second": 1 - p}, rng, noise, confidence)["first"]

    return believed


def _quoted(prompt: str, first_key: str) -> list[Json]:
    lines = prompt.splitlines()
    return [json.loads(line) for line in lines if line.startswith(f'{{"{first_key}"')]


def survey(prompt: str, believed: Belief) -> Json:
    ids = [market["market_id"] for market in _quoted(prompt, "market_id")]
    return {"probabilities": {each: round(believed(each), 2) for each in ids}}


def forecast(question: str, labels: list[str], believed: Belief) -> Json:
    first = round(believed(question), 2)
    chances = {labels[0]: first, labels[1]: round(1 - first, 2)}
    likelier = labels[first < 0.5]
    return chances | {"rationale": f"The latest local reports point to “{likelier}”."}


def decide(prompt: str, believed: Belief, boldness: float, rng: Random) -> Json:
    winners = [
        held
        for held in _quoted(prompt, "position_id")
        if held["can_sell"] and held["value"] > 1.25 * held["cost"]
    ]
    if winners and rng.random() < 0.3:
        sells = [{"position_id": held["position_id"], "percentage": 50} for held in winners[:2]]
        return {"action": "SELL", "sells": sells, "reasoning": "Taking half of what has run up."}

    edges = []
    for market in _quoted(prompt, "market_id"):
        first = believed(market["market_id"])
        for chance, outcome in zip((first, 1 - first), market["outcomes"], strict=True):
            if outcome["price"] > 0.15:
                edges.append((chance - outcome["price"], chance, outcome, market))
    best = [each for each in sorted(edges, key=lambda each: -each[0])[:3] if each[0] > 0.03]
    if not best or rng.random() > 0.6 + boldness:
        return {"action": "HOLD", "reasoning": "Nothing looks mispriced by more than it costs."}

    stated = re.search(r"the first may be up to \$([\d,]+)", prompt)
    limit = int(stated[1].replace(",", "")) if stated else 0
    # Each bet lowers the limit, which a bold model overlooks, so it has some refused.
    bets = [
        {
            "market_id": market["market_id"],
            "side": outcome["side"],
            "amount": round(limit * min(1, boldness * chance / 2)),
        }
        for _, chance, outcome, market in best
    ]
    _, chance, outcome, market = best[0]
    reasoning = (
        f"On “{market['question']}” I make {outcome['side']} {chance:.0%}, "
        f"against a price of {outcome['price']:.0%}."
    )
    return {"action": "BET", "bets": bets, "reasoning": reasoning}
