"""Models on loopback that all take the same time, and answer as OpenRouter does."""

import json
import threading
from collections.abc import Sequence

from brier_cup.demo.loopback import LoopbackServer, Request, Response

ANSWER = json.dumps({"home": 0.5, "draw": 0.3, "away": 0.2, "rationale": "Home form."})
CALL_USD = 0.001
PRICING = {"prompt": "0.000001", "completion": "0.000002"}


class Models(LoopbackServer):
    def __init__(self, models: Sequence[str], call_seconds: float) -> None:
        super().__init__(self.answer)
        self.models, self.call_seconds = models, call_seconds
        self.in_flight = self.most_in_flight = 0
        self.prompts: list[str] = []
        self.over, self._turn = threading.Event(), threading.Lock()

    def forget(self) -> None:
        self.prompts, self.most_in_flight = [], 0

    def answer(self, request: Request) -> Response:
        if request.json is None:
            return Response({"data": [{"id": slug, "pricing": PRICING} for slug in self.models]})
        prompt = request.json["messages"][-1]["content"]
        with self._turn:
            self.prompts.append(prompt)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        self.over.wait(self.call_seconds)
        with self._turn:
            self.in_flight -= 1
        message = {"role": "assistant", "content": ANSWER}
        read, written = len(prompt) // 4, len(ANSWER) // 4
        usage = {"prompt_tokens": read, "completion_tokens": written}
        return Response(
            {
                "model": request.json["model"],
                "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
                "usage": usage | {"total_tokens": read + written, "cost": CALL_USD},
            }
        )
