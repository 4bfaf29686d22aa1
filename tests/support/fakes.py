"""Scriptable stand-ins for ESPN and OpenRouter, over real HTTP on loopback."""

import json
from datetime import datetime

from brier_cup.demo.espn import serve_scoreboard
from brier_cup.demo.loopback import LoopbackServer, Response

STATES = {
    "SCHEDULED": ("pre", False, None),
    "DELAYED": ("in", False, 1),
    "FIRST_HALF": ("in", False, 1),
    "HALFTIME": ("in", False, 1),
    "IN_PROGRESS": ("in", False, 1),
    "SECOND_HALF": ("in", False, 2),
    "END_OF_REGULATION": ("in", False, 2),
    "OVERTIME": ("in", False, 3),
    "SHOOTOUT": ("in", False, 5),
    "FULL_TIME": ("post", True, 2),
    "FINAL_AET": ("post", True, 4),
    "FINAL_PEN": ("post", True, 5),
    "POSTPONED": ("post", False, None),
    "CANCELED": ("post", False, None),
    "ABANDONED": ("post", False, 2),
    "SUSPENDED": ("post", False, None),
}


def event(
    kickoff: datetime,
    status="SCHEDULED",
    score=(0, 0),
    *,
    id="1",
    home="Ayle",
    away="Brill",
    stage="regular-season",
    odds=("+100", "+250", "+300"),
    winner=None,
    goals=(),
    reds=(),
    minute=0,
    sides=({}, {}),
    **extra,
):
    """One of ESPN's events. `goals` and `reds` are (team, seconds); "Winner …" is a placeholder."""
    state, completed, period = STATES.get(status, ("post", True, 2))
    competitors = [
        {
            "homeAway": side,
            "score": str(goals_for),
            "winner": winner == side,
            "team": {"id": _id(name), "displayName": name, "isActive": "Winner" not in name},
            **more,
        }
        for side, name, goals_for, more in zip(
            ("home", "away"), (home, away), score, sides, strict=True
        )
    ]
    details = [
        {
            flag: True,
            "team": {"id": _id(team)},
            "clock": {"value": at, "displayValue": f"{at // 60}'"},
        }
        for flag, listed in (("scoringPlay", goals), ("redCard", reds))
        for team, at in listed
    ]
    line = odds and {
        "provider": {"name": "Test Book"},
        "moneyline": {
            side: {"close": {"odds": price}}
            for side, price in zip(("home", "draw", "away"), odds, strict=True)
        },
    }
    match = {
        "status": {
            "type": {"name": f"STATUS_{status}", "state": state, "completed": completed},
            "period": period,
            "clock": minute * 60.0,
            "displayClock": f"{minute}'",
        },
        "competitors": competitors[::-1],
        "details": details,
        "odds": [line],
        **extra,
    }
    season = {"year": 2026, "slug": stage}
    return {"id": id, "date": kickoff.isoformat(), "season": season, "competitions": [match]}


def _id(name):
    return name.encode().hex()[:40]


class FakeEspn(LoopbackServer):
    def __init__(self):
        super().__init__(self.answer)
        self.events, self.extra_events, self.leagues = [], [], {"test.1"}
        self.broken = None
        self.requests = []

    def answer(self, request):
        self.requests.append(request)
        if self.broken:
            return self.broken
        league = {"name": "Test League", "season": {"displayName": "2026-27 Test League"}}
        known = request.path.split("/")[2] in self.leagues
        response = serve_scoreboard(request, league if known else None, self.events)
        if response.status == 200:
            response.body["events"][:0] = self.extra_events
        return response


def completion(content, *, model, cost=0.01, finish="stop"):
    if not isinstance(content, str):
        content = json.dumps(content)
    choice = {"finish_reason": finish, "message": {"content": content}}
    usage = {} if cost is None else {"cost": cost}
    return Response({"id": "gen-1", "model": model, "choices": [choice], "usage": usage})


def sensible(body):
    three_way = '"draw"' in body["messages"][0]["content"]
    answer = {"home": 0.6, "draw": 0.25, "away": 0.15} if three_way else {"home": 0.7, "away": 0.3}
    return completion({**answer, "rationale": "Home form."}, model=body["model"])


class FakeOpenRouter(LoopbackServer):
    """Answers from `script` while it lasts, and then as `usual` does."""

    KEY = "sk-or-test-0123456789"

    def __init__(self):
        super().__init__(self.answer)
        self.script, self.usual, self.catalogue, self.calls = [], sensible, [], []

    def answer(self, request):
        if request.path.endswith("/models"):
            return Response({"data": self.catalogue})
        if request.headers.get("Authorization") != f"Bearer {self.KEY}":
            return Response({"error": {"code": 401, "message": "No such key"}}, 401)
        if request.path.endswith("/key"):
            return Response({"data": {"limit_remaining": None}})
        self.calls.append(request.json)
        step = self.script.pop(0) if self.script else self.usual
        return step(request.json) if callable(step) else step


class FakeEndpoint(FakeOpenRouter):
    """Someone's own OpenAI-compatible server. It wants `key`, if that is set."""

    def __init__(self, key=""):
        super().__init__()
        self.key, self.requests, self.base_url = key, [], f"{self.url}/v1"

    def answer(self, request):
        self.requests.append(request)
        if request.path == "/v1/models":
            return Response({"data": self.catalogue})
        if request.path != "/v1/chat/completions":
            return Response(b"404 page not found", 404)
        sent = request.headers.get("Authorization", "")
        if self.key and sent != f"Bearer {self.key}":
            return Response({"error": {"message": f"Incorrect key {sent[:-3]}***"}}, 401)
        if not request.json["messages"]:
            return Response({"error": {"message": "[] is too short"}}, 400)
        self.calls.append(request.json)
        return self.usual(request.json) if callable(self.usual) else self.usual
