"""Invented models behind OpenRouter's wire format, quirks included.

They know nothing but the prompt and, through a blur of their own, the teams' true strengths.
One that is shown the teams' form weighs those results against its own idea.
"""

import json
import re
from dataclasses import dataclass
from random import Random

from brier_cup.demo import tournament as cup
from brier_cup.demo import traders
from brier_cup.demo.loopback import Json, Response
from brier_cup.maths.probabilities import AWAY, DRAW, HOME


@dataclass(frozen=True)
class Persona:
    slug: str
    name: str
    lab: str
    noise: float
    confidence: float
    cost: float
    wrapping: str
    remark: str
    fumbles: float = 0.02


SHARP = Persona(
    "lantern/owl-3", "Owl 3", "Lantern Labs", 0.06, 1, 0.004,
    "<think>Weigh {{form}} first.</think>\n{}", "{favourite} have the better underlying numbers.",
)  # fmt: skip
OVERCONFIDENT = Persona(
    "bravado/peacock-max", "Peacock Max", "Bravado AI", 0.3, 2.4, 0.006,
    "Easy one.\n```json\n{}\n```", "{favourite} will run away with it. {outsider} can't cope.",
)  # fmt: skip
TIMID = Persona(
    "hedgerow/dormouse-1", "Dormouse 1", "Hedgerow", 0.1, 0.25, 0.001,
    "{}", "Perhaps {favourite}, though {outsider} could well surprise.",
)  # fmt: skip
ERRATIC = Persona(
    "tumbleweed/magpie-mini", "Magpie Mini", "Tumbleweed", 0.55, 1, 0.0004,
    "```json\n{}\n```", "A hunch for {favourite}.", fumbles=0.25,
)  # fmt: skip
REPLACED = Persona(
    "foundry/heron-1", "Heron 1", "Foundry", 0.45, 1.2, 0.002,
    "{}", "{favourite} are the bigger name.",
)  # fmt: skip
SUBSTITUTE = Persona(
    "foundry/heron-2", "Heron 2", "Foundry", 0.16, 1, 0.003,
    "{}", "{favourite} create more, and {outsider} concede too many chances.",
)  # fmt: skip
PERSONAS = {p.slug: p for p in (SHARP, OVERCONFIDENT, TIMID, ERRATIC, REPLACED, SUBSTITUTE)}

POINTS_PER_GOAL = 7
HUNCH_WORTH = 2
"""Results in a briefing that count for as much as a model's own idea of the teams."""

OPENINGS = ("Going by the criteria alone:", "Read strictly:", "As the operator will judge it:")
ASSUMPTIONS = (
    "The criteria are applied to the letter, with no credit for a near miss.",
    "Dates are in UTC, and a deadline includes its last day.",
    "The people and the budget stay as they are today.",
    "Plans like this one slip about as often here as elsewhere.",
    "Nothing has been decided yet that the question leaves out.",
    "The way of measuring does not change before the question resolves.",
)


def _canonical(slug: str) -> str:
    return f"{slug}-20260101"


def catalogue() -> Response:
    listed = [
        {
            "id": each.slug,
            "canonical_slug": _canonical(each.slug),
            "name": f"{each.lab}: {each.name}",
            "supported_parameters": ["max_tokens"] + ([] if each is SHARP else ["temperature"]),
        }
        for each in PERSONAS.values()
    ]
    return Response({"data": listed})


def _margins(prompt: str, team: str) -> list[int]:
    """By how many goals it won each match in the `form` briefing, if the prompt has one."""
    form = re.search(rf"^Form of {re.escape(team)}:\nLatest first: (.*)$", prompt, re.MULTILINE)
    return [int(a) - int(b) for a, b in re.findall(r"(\d+)-(\d+) at ", form[1] if form else "")]


def _strength_from(margins: list[int]) -> float:
    """A match has 2.6 goals, and a few results are mostly luck, so add five level ones."""
    return sum(margins) / (len(margins) + 5) / 2.6


def _answer(persona: Persona, prompt: str) -> Json:
    facts = dict(re.findall(r"^([A-Z][a-z ]+): (.*)$", prompt, re.MULTILINE))
    teams = {HOME: facts["Home"], AWAY: facts["Away"]}
    minute = int(facts.get("Clock", "0").rstrip("'"))
    home_goals, away_goals = map(int, re.findall(r"\d+", facts.get("Score", "0 0")))
    left = (93 if minute <= 90 else 121) - minute

    def chances_at(edge: float) -> dict[str, float]:
        chances = cup.chances_at(edge, min(left, 90), home_goals - away_goals)
        return chances if f'"{DRAW}"' in prompt else cup.played_on(chances, edge)

    truth = chances_at(cup.strength(teams[HOME]) - cup.strength(teams[AWAY]))
    rng = Random(f"{persona.slug}:{facts['Home']}:{facts['Away']}")
    stated, remark = cup.blurred(truth, rng, persona.noise, persona.confidence), ""
    margins = {side: _margins(prompt, team) for side, team in teams.items()}
    if seen := min(map(len, margins.values())):
        unit, per_goal = ("Point", POINTS_PER_GOAL) if "basketball game" in prompt else ("Goal", 1)
        edge = _strength_from(margins[HOME]) - _strength_from(margins[AWAY])
        read = chances_at(edge / per_goal)
        trust = seen / (seen + HUNCH_WORTH)
        stated = {name: trust * read[name] + (1 - trust) * p for name, p in stated.items()}
        told = (f"{teams[side]} {sum(each):+} in {len(each)}" for side, each in margins.items())
        remark = f"{unit} difference in their latest matches: {', '.join(told)}."
    favourite, outsider = (teams[side] for side in sorted(teams, key=lambda side: -stated[side]))
    rationale = remark or persona.remark.format(favourite=favourite, outsider=outsider)
    return {name: round(p, 2) for name, p in stated.items()} | {"rationale": rationale}


def _consider(persona: Persona, prompt: str) -> Json:
    """An operator can ask anything, so the "truth" is drawn from the question's wording."""
    asked = json.loads(prompt.split("\n\n")[1])
    title, labels = asked["question"], asked["outcomes"]
    truth = cup.blurred(dict.fromkeys(labels, 1.0), Random(title), 0.6)
    rng = Random(f"{persona.slug}:{title}")
    stated = cup.blurred(truth, rng, persona.noise + 0.1, persona.confidence)
    return {
        "restatement": f"{rng.choice(OPENINGS)} {title[0].lower()}{title[1:]}",
        "assumptions": rng.sample(ASSUMPTIONS, rng.randint(2, 3)),
        "probabilities": {label: round(p, 3) for label, p in stated.items()},
        "rationale": f"Similar cases point to “{max(stated, key=stated.__getitem__)}”.",
    }


def _reply(persona: Persona, prompt: str, truth: traders.Belief) -> Json:
    if '{"restatement"' in prompt:
        return _consider(persona, prompt)
    believed = traders.belief(truth, persona.slug, persona.noise + 0.15, persona.confidence)
    if asked := re.search(r'^Question: (".*")\nOutcomes: (.*)$', prompt, re.MULTILINE):
        return traders.forecast(json.loads(asked[1]), json.loads(f"[{asked[2]}]"), believed)
    if "prediction market" not in prompt:
        return _answer(persona, prompt)
    if '{"probabilities"' in prompt:
        return traders.survey(prompt, believed)
    return traders.decide(prompt, believed, persona.confidence, Random(persona.slug + prompt))


def completion(body: Json, luck: Random, truth: traders.Belief) -> Response:
    persona = PERSONAS.get(body["model"])
    if persona is None:
        message = f"{body['model']} is not a valid model ID"
        return Response({"error": {"code": 400, "message": message}}, 400)
    if luck.random() < 0.03:
        error = {"code": 429, "message": "Provider returned error"}
        return Response({"error": error, "user_id": "user_demo"}, luck.choice([200, 429]))

    answer = json.dumps(_reply(persona, body["messages"][0]["content"], truth))
    content: str | None = persona.wrapping.format(answer)
    finish = "stop"
    if luck.random() < persona.fumbles:
        content, finish = luck.choice(
            [(answer[:30], "length"), (None, "stop"), ("I would say about 60%.", "stop")]
        )
    reply = {
        "id": f"gen-demo-{luck.getrandbits(40):x}",
        "model": _canonical(persona.slug),
        "provider": "Demo Cloud",
        "choices": [{"finish_reason": finish, "message": {"content": content}}],
        "usage": {"cost": round(persona.cost * luck.uniform(0.7, 1.3), 6), "is_byok": False},
    }
    return Response(reply, delay=luck.uniform(0.2, 1.2))
