"""Every outside service on a loopback port of its own, and the ways in which each can fail."""

import json
import re
import socket
import threading
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import count, cycle

from brier_cup.demo import polymarket, solana, tournament, txline
from brier_cup.demo.espn import serve_scoreboard
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.demo.tsa import Authority
from brier_cup.markets.txline.wire import MATCH_RESULT, PRICE_NAMES, milliseconds
from tests.support.fakes import completion, sensible

MODELS = ("acme/one", "brill/two")
# The demo's past matches lend their scores and their proofs.
CUP_OPENED = datetime(2026, 1, 1, tzinfo=UTC)
PROVABLE = [each for each in tournament.edition(CUP_OPENED, 0) if each.group]

RUBBISH = (
    Response(b"<html><h1>Welcome to nginx!</h1>", headers={"Content-Type": "text/html"}),
    Response(b'{"events": [{"id": "1", "markets": [{"choices": [{"mess'),
    Response(bytes(range(256))),
    Response([None, 7, {"id": [], "FixtureId": "x", "asset_id": {}}]),
    Response({"events": [7], "markets": [7], "choices": 7, "result": 7, "token": 7, "data": 7}),
    Response(b"not what it says", headers={"Content-Encoding": "gzip"}),
    Response(b"[" * 100_000),
    Response(b"Bad gateway", 502),
)


class Service(LoopbackServer):
    def __init__(self, usual):
        super().__init__(lambda request: self.answer(request))
        self.answer = self.usual = usual
        self.waiting = []

    @contextmanager
    def _answering(self, answer):
        self.answer = answer
        try:
            yield
        finally:
            self.answer = self.usual

    @contextmanager
    def hanging(self):
        """Takes each request and says nothing. Whoever still waits at the end is answered."""
        over, self.waiting = threading.Event(), []

        def hang(request):
            self.waiting.append(request)
            over.wait()
            wanted = any(each is request for each in self.waiting)
            return self.usual(request) if wanted else Response(b"", 503)

        try:
            with self._answering(hang):
                yield
        finally:
            over.set()

    def holds(self, words):
        return sum(words.encode() in each.body for each in self.waiting)

    def drop_waiting(self):
        self.waiting = []

    @contextmanager
    def refusing(self):
        """Keeps its port, so that no other program can take it, but does not listen."""
        self.shutdown()
        self.socket.close()
        self.socket = socket.socket()
        self.server_bind()
        try:
            yield
        finally:
            self.server_activate()
            self.__enter__()

    def sending_rubbish(self):
        replies = cycle(RUBBISH)
        return self._answering(lambda _: next(replies))


class Outside(ExitStack):
    def __init__(self, clock, folder):
        super().__init__()
        self.clock, self.opened_at = clock, clock.now()
        self.matches, self.authority = [], Authority(folder / "tsa")
        self.authority.set_up()
        self.answers, self._ids = set(), count()
        answering = {
            "espn": self._espn,
            "openrouter": self._openrouter,
            "txline": self._txline,
            "solana": lambda request: solana.respond(request, CUP_OPENED, CUP_OPENED),
            "gamma": self._polymarket,
            "clob": self._polymarket,
            "tsa": self.authority.respond,
        }
        self.services = {name: self.enter_context(Service(f)) for name, f in answering.items()}

    def __getitem__(self, name):
        return self.services[name]

    def settings(self):
        return {
            "ESPN_BASE_URL": f"{self['espn'].url}/soccer",
            "OPENROUTER_BASE_URL": f"{self['openrouter'].url}/v1",
            "OPENROUTER_API_KEY": "simulated-key",
            "TXODDS_API_ORIGIN": f"{self['txline'].url}/txline",
            "TXODDS_API_TOKEN": txline.TOKEN,
            "SOLANA_RPC_URL": f"{self['solana'].url}/solana",
            "POLYMARKET_GAMMA_URL": f"{self['gamma'].url}/gamma",
            "POLYMARKET_CLOB_URL": f"{self['clob'].url}/clob",
            "TSA_URL": f"{self['tsa'].url}/tsa",
            "FOOTBALL_DATA_URL": "http://127.0.0.1:0",
            "FORECASTBENCH_URL": "http://127.0.0.1:0",
        }

    def _espn(self, request):
        league = {"name": "Drill League", "season": {"displayName": "2026-27 Drill League"}}
        return serve_scoreboard(request, league, [each.event() for each in self.matches])

    def _polymarket(self, request):
        response = polymarket.respond(request, self.opened_at, self.clock.now())
        if request.path.endswith("/keyset"):  # a few will do, and they are read every few seconds
            response.body = {"markets": response.body["markets"][:4]}
        return response

    def _openrouter(self, request):
        """Each answer has an id, by which the check finds it in the record."""
        if request.json is None:
            return Response({"data": [{"id": slug} for slug in MODELS]})
        prompt, model = request.json["messages"][0]["content"], request.json["model"]
        markets = re.findall(r'^\{"market_id": "\d+".*', prompt, re.MULTILINE)
        markets = [json.loads(each) for each in markets]
        if not markets:
            response = sensible(request.json)
        elif '{"probabilities"' in prompt:
            stated = {each["market_id"]: 0.4 for each in markets}
            response = completion({"probabilities": stated}, model=model)
        else:
            bets = [
                {"market_id": each["market_id"], "side": each["outcomes"][0]["side"], "amount": 100}
                for each in markets[:2]
            ]
            response = completion({"action": "BET", "bets": bets, "reasoning": "."}, model=model)
        response.body["id"] = f"gen-{next(self._ids)}"
        self.answers.add(response.body["id"])
        return response

    def _txline(self, request):
        if request.path.endswith("/fixtures/snapshot"):
            return Response([each.listing() for each in self.matches])
        if "/odds/snapshot/" not in request.path:
            return txline.respond(request, CUP_OPENED, CUP_OPENED)
        quote = {
            "FixtureId": int(request.path.rpartition("/")[2]),
            "Ts": milliseconds(self.clock.now()),
            "SuperOddsType": MATCH_RESULT,
            "MarketPeriod": None,
            "InRunning": False,
            "PriceNames": list(PRICE_NAMES),
            "Prices": [2000, 4000, 4000],
        }
        return Response([quote])
