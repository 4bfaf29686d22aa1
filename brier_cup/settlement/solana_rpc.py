"""Reading from a Solana node. Nothing here signs or sends a transaction.

The node's address may hold an API key, and a node may echo it in an error, so no message here
quotes the address or any text that the node sent.
"""

import json
import re
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from brier_cup.chain.instructions import (
    ProgramError,
    TooLarge,
    unsigned_transaction,
    validate_stat_v2,
)
from brier_cup.chain.keys import GOAL_KEYS
from brier_cup.chain.networks import Network
from brier_cup.chain.proof import Malformed, parse
from brier_cup.core.http import Gone, ServiceError, Unreachable, fetch, raise_if_gone

DEADLINE = 20
NO_SUCH_METHOD = -32601
_READ = {"encoding": "base64", "commitment": "finalized"}
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")
_TRUE, _FALSE = "AQ==", "AA=="

# Other errors, such as a root that this node has yet to see, say nothing about the proof.
_REJECTIONS = {
    ProgramError.WRONG_ACCOUNT: "the account is another day's",
    ProgramError.BAD_MAIN_PATH: "the summary does not lead to the root",
    ProgramError.WRONG_TIMESTAMP: "the timestamp is not the summary's",
    ProgramError.BAD_STAT_PATH: "a stat's path is wrong",
    ProgramError.ZERO_NOT_MARKED: "a zero is not marked in the bitmap",
}


@dataclass(frozen=True)
class Simulation:
    ran: bool
    """Whether the program gave a verdict. Without one, `agrees` is false and means nothing."""
    agrees: bool
    detail: str


def fetch_account(address: str) -> dict[str, Any] | None:
    """An account as the verifier takes it, or None if there is none. Raises `ServiceError`."""
    match _call("getAccountInfo", address, _READ):
        case {"value": None}:
            return None
        case {"value": {"data": [str(data), "base64"], "owner": owner}} if _BASE64.fullmatch(data):
            account = {"data": [data, "base64"], "owner": _address(owner)}
            return {"pubkey": address, "account": account}
    raise ServiceError("the Solana node's reply is not an account")


def simulate(proof: object, network: Network) -> Simulation:
    """Ask the program itself whether the proof's goals are on chain. Never raises.

    This takes an old-form proof and calls a retired instruction, so Brier Cup does not use it.
    """
    try:
        parsed = parse(proof)
        goals = [stat for key in GOAL_KEYS if (stat := parsed.stat(key))]
        if len(goals) < len(GOAL_KEYS):
            return _not_run("the proof does not hold both sides' goals")
        # Even a simulation needs a funded fee payer. A leader is one, as it pays for its votes.
        payer = _address(_call("getSlotLeader"))
        data = validate_stat_v2(parsed, goals)
        wire = unsigned_transaction(data, parsed.summary.day, network, payer)
        options = {**_READ, "sigVerify": False, "replaceRecentBlockhash": True}
        result = _call("simulateTransaction", b64encode(wire).decode(), options)
    except TooLarge as error:
        return _not_run(f"the proof does not fit in a transaction ({error})")
    except (Malformed, ServiceError) as error:
        return _not_run(str(error))
    return _verdict(result, network, "-".join(str(stat.value) for stat in goals))


def _verdict(result: object, network: Network, score: str) -> Simulation:
    match result:
        case {"value": {"err": None, "returnData": {"programId": by, "data": [byte, "base64"]}}}:
            # A false predicate is no error: the transaction succeeds and returns a zero.
            if by == network.program_id and byte in (_TRUE, _FALSE):
                answer = "true" if byte == _TRUE else "false"
                detail = f"the program returned {answer} for {score}, participant 1 first"
                return Simulation(ran=True, agrees=byte == _TRUE, detail=detail)
        case {"value": {"err": {"InstructionError": [_, {"Custom": int(code)}]}}}:
            if code not in _REJECTIONS:
                return _not_run(f"the program stopped with error {code}")
            detail = f"the program refused the proof: {_REJECTIONS[ProgramError(code)]} ({code})"
            return Simulation(ran=True, agrees=False, detail=detail)
        case {"value": {"err": "AccountNotFound" | "InsufficientFundsForFee"}}:
            return _not_run("the fee payer is missing or has no funds")
    return _not_run("the Solana node's reply holds no verdict")


def _not_run(reason: str) -> Simulation:
    return Simulation(ran=False, agrees=False, detail=reason)


def _address(value: object) -> str:
    # Imported here, as it is large and only proofs need it.
    from solders.pubkey import Pubkey

    try:
        return str(Pubkey.from_string(value if isinstance(value, str) else ""))
    except ValueError:
        raise ServiceError("the Solana node sent an address that is not one") from None


def _call(method: str, *params: object) -> object:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    try:
        reply = fetch(settings.SOLANA_RPC_URL, deadline=DEADLINE, json=request)
    except Unreachable:
        raise Unreachable("could not connect to the Solana node") from None
    except ServiceError as error:
        raise ServiceError(f"the Solana node failed: {error}") from None
    endpoint = f"the Solana node's {method}"
    raise_if_gone(reply.status, endpoint)
    if reply.status != 200:
        raise ServiceError(f"the Solana node answered {method} with HTTP {reply.status}")
    try:
        body = json.loads(reply.body)
    except (ValueError, RecursionError):
        body = None
    match body:
        case {"error": {"code": int(code)}}:
            if code == NO_SUCH_METHOD:
                raise Gone(endpoint, "it knows no such method")
            raise ServiceError(f"the Solana node answered {method} with error {code}")
        case {"result": result}:
            return result
    raise ServiceError("the Solana node's reply is not JSON-RPC")
