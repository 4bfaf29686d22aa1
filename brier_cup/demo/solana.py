"""A Solana node that holds the demo's roots."""

from base64 import b64encode
from collections.abc import Callable
from datetime import datetime

from brier_cup.chain import accounts
from brier_cup.chain.networks import DEVNET
from brier_cup.demo import tournament as cup
from brier_cup.demo.loopback import Request, Response
from brier_cup.demo.txline_scores import posted_roots
from brier_cup.markets.txline.wire import epoch_day

Ledger = Callable[[str], bytes | None]
"""The data at an address, if the program has an account there."""


def _encoded(data: bytes) -> list[str]:
    return [b64encode(data).decode(), "base64"]


def serve_rpc(request: Request, ledger: Ledger) -> Response:
    call = request.json if isinstance(request.json, dict) else {}
    reply = {"jsonrpc": "2.0", "id": call.get("id")}
    match call:
        case {"method": "getAccountInfo", "params": [str(address), *_]}:
            account = None
            if (data := ledger(address)) is not None:
                account = {"data": _encoded(data), "owner": DEVNET.program_id, "space": len(data)}
            return Response(reply | {"result": {"context": {"slot": 1}, "value": account}})
    return Response(reply | {"error": {"code": -32601, "message": "Method not found"}})


def respond(request: Request, opened_at: datetime, now: datetime) -> Response:
    def ledger(address: str) -> bytes | None:
        moments = (cup.edition(opened_at, 0)[0].kickoff, now)
        first, today = map(epoch_day, moments)
        for day in range(today, first - 1, -1):
            if accounts.address_of(day, DEVNET) == address:
                roots = posted_roots(opened_at, day, now)
                return accounts.account_data(day, roots, DEVNET) if roots else None
        return None

    return serve_rpc(request, ledger)
