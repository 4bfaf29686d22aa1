"""The Solana RPC node. This is the only file in the project that sends a transaction.

The node's address may hold an API key. The library's errors quote it and a node's own words
may too, so neither is ever passed on.
"""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

import httpx2
from django.conf import settings
from solana.rpc.async_api import AsyncClient
from solana.rpc.commitment import Confirmed, Finalized
from solana.rpc.core import RPCException
from solders.account import Account
from solders.hash import Hash
from solders.message import Message, MessageV0, MessageV1
from solders.pubkey import Pubkey
from solders.rpc.errors import SendTransactionPreflightFailureMessage
from solders.signature import Signature
from solders.transaction import VersionedTransaction

from brier_cup.core.http import ServiceError, raise_if_gone

T = TypeVar("T")

logging.getLogger("httpx2").setLevel(logging.WARNING)  # at INFO it logs every address


class Rejected(ServiceError):
    """The transaction failed the node's dry run, so it was not forwarded and cost nothing."""


@dataclass(frozen=True)
class Landed:
    message: Message | MessageV0 | MessageV1
    at: datetime | None
    failure: str | None


def genesis_hash() -> str:
    return str(_call(lambda node: node.get_genesis_hash()).value)


def account(address: Pubkey) -> Account | None:
    return _call(lambda node: node.get_account_info(address)).value


def rent(size: int) -> int:
    return _call(lambda node: node.get_minimum_balance_for_rent_exemption(size)).value


def fee(message: MessageV0) -> int:
    lamports = _call(lambda node: node.get_fee_for_message(message)).value
    if lamports is None:
        raise ServiceError("the Solana node quoted no fee")
    return lamports


def blockhash() -> tuple[Hash, int]:
    """A fresh blockhash, and the last block height at which it is accepted."""
    latest = _call(lambda node: node.get_latest_blockhash()).value
    return latest.blockhash, latest.last_valid_block_height


def final_height() -> int:
    return _call(lambda node: node.get_block_height(Finalized)).value


def send(transaction: VersionedTransaction) -> None:
    _call(lambda node: node.send_raw_transaction(bytes(transaction)))


def landed(signature: Signature) -> Landed | None:
    """The transaction, once it is confirmed."""
    found = _call(lambda node: node.get_transaction(signature, "base64", Confirmed, 0)).value
    if found is None:
        return None
    transaction, meta = found.transaction.transaction, found.transaction.meta
    if not isinstance(transaction, VersionedTransaction) or meta is None:
        raise ServiceError("the Solana node sent an incomplete transaction")
    return Landed(
        transaction.message,
        datetime.fromtimestamp(found.block_time, UTC) if found.block_time else None,
        None if meta.err is None else _failure(meta.err, meta.log_messages),
    )


def _failure(error: object, logs: list[str] | None) -> str:
    """The program's name for an error, where it logged one."""
    named = re.search(r"Error Code: (\w+)\. Error Number: (\d+)", "\n".join(logs or []))
    return f"{named[1]}, error {named[2]}" if named else str(error)


def _call(request: Callable[[AsyncClient], Awaitable[T]]) -> T:
    deadline = settings.FEED_DEADLINE_SECONDS

    async def exchange() -> T:
        # With a hidden retry, a send that had worked could come back as a rejected duplicate.
        client = AsyncClient(
            settings.SOLANA_RPC_URL, Confirmed, timeout=deadline, max_transport_retries=0
        )
        async with asyncio.timeout(deadline), client:
            return await request(client)

    try:
        answer = asyncio.run(exchange())
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # solders panics, outside Exception, on an error with no `data`
        raise _explained(error) from None
    if isinstance(answer, int):  # how solders returns an error code that it does not know
        raise ServiceError(f"the Solana node refused a request (code {answer})")
    return answer


def _explained(error: BaseException) -> ServiceError:
    cause = error.__cause__
    if isinstance(error, RPCException):
        detail = error.args[0]
        if isinstance(detail, SendTransactionPreflightFailureMessage):
            return Rejected(_failure(detail.data.err, detail.data.logs))
        return ServiceError(f"the Solana node refused a request ({type(detail).__name__})")
    if isinstance(cause, httpx2.HTTPStatusError):
        raise_if_gone(cause.response.status_code, "the Solana node")
        return ServiceError(f"the Solana node answered HTTP {cause.response.status_code}")
    if isinstance(error, TimeoutError) or isinstance(cause, httpx2.TimeoutException):
        return ServiceError("the Solana node did not answer in time")
    if isinstance(cause, httpx2.HTTPError):
        return ServiceError(f"the Solana node could not be reached ({type(cause).__name__})")
    return ServiceError(f"the Solana node gave no usable answer ({type(error).__name__})")
