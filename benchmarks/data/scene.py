"""What the Cup's and the Arena's generators share: the dice, the clock and the model calls."""

import json
from datetime import timedelta
from decimal import Decimal
from hashlib import sha256
from random import Random

from benchmarks.data.prose import Prose
from benchmarks.data.tables import Tables
from brier_cup.core.db import database_now
from brier_cup.forecasts.models import Entrant, ModelCall, Prompt, Purpose
from brier_cup.forecasts.openrouter import MAX_TOKENS

WEEKS = 26
# Captured replies to a forecast are 2 to 12 kB with their reasoning. Longer tasks get more.
REASONING = {Purpose.FORECAST: 1200, Purpose.IN_PLAY: 1200, Purpose.DECISION: 5000}
REASONING[Purpose.SURVEY] = 12_000


class Scene:
    def __init__(self, seed: int) -> None:
        self.dice = Random(seed)
        self.tables, self.prose = Tables(), Prose(self.dice)
        self.add = self.tables.add
        self.now = database_now().replace(second=0, microsecond=0)
        self.start = self.now - timedelta(weeks=WEEKS)
        self._prompts: dict[str, int] = {}

    def prompt(self, text: str, preamble: str = "") -> int:
        digest = sha256((preamble + text).encode()).hexdigest()
        if digest not in self._prompts:
            opening = self.prompt(preamble) if preamble else None
            self._prompts[digest] = self.add(Prompt, sha256=digest, text=text, preamble=opening)
        return self._prompts[digest]

    def call(
        self,
        entrant: Entrant,
        purpose: Purpose,
        errand: str,
        prompt: int,
        answer: object,
        question: int | None = None,
    ) -> int:
        slug, reply = entrant.called.slug, json.dumps(answer, default=float)
        reasoning = self.prose.about(REASONING[purpose])
        tokens = (len(reply) + len(reasoning)) // 4
        cost = Decimal(tokens * self.dice.randint(2, 25)).scaleb(-6)
        generation = f"gen-{self.dice.getrandbits(120):030x}"
        message = {"role": "assistant", "content": reply, "refusal": None, "reasoning": reasoning}
        response = {
            "id": generation,
            "object": "chat.completion",
            "model": slug,
            "provider": entrant.called.lab.name,
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": {"completion_tokens": tokens, "cost": float(cost), "is_byok": False},
        }
        return self.add(
            ModelCall,
            entrant=entrant.pk,
            question=question,
            purpose=purpose.value,
            errand=errand,
            prompt=prompt,
            parameters={"model": slug, "max_tokens": MAX_TOKENS, "temperature": 0},
            outcome=ModelCall.Outcome.ANSWERED.value,
            http_status=200,
            reply=reply,
            response=json.dumps(response),
            served_model=slug,
            provider=response["provider"],
            generation_id=generation,
            latency_ms=self.dice.randint(1500, 60_000),
            cost=cost,
            charged=cost,
        )
