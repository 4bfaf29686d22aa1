"""The program's account for one day, which holds a root for each five minutes of it."""

from base64 import b64decode
from collections.abc import Mapping

from brier_cup.chain.merkle import EMPTY
from brier_cup.chain.networks import Network
from brier_cup.chain.proof import Malformed, as_object

DISCRIMINATOR = bytes.fromhex("d90c0c170ab7737d")
SLOTS, SIZE = 288, 9232
_FIRST_ROOT = len(DISCRIMINATOR) + 2


def _derive(day: int, network: Network) -> tuple[str, int]:
    # Imported here, as it is large and only proofs need it.
    from solders.pubkey import Pubkey

    seeds = [b"daily_scores_roots", day.to_bytes(2, "little")]
    address, bump = Pubkey.find_program_address(seeds, Pubkey.from_string(network.program_id))
    return str(address), bump


def address_of(day: int, network: Network) -> str:
    return _derive(day, network)[0]


def offset_of(slot: int) -> int:
    return _FIRST_ROOT + 32 * slot


def read_root(account: object, day: int, slot: int, network: Network) -> str:
    """The root in a slot, once the account has been shown to be that day's on that network."""
    outer = as_object(account, "the account")
    inner = as_object(outer.get("account"), "the account's content")
    if outer.get("pubkey") != (address := address_of(day, network)):
        raise Malformed(f"the account is not {address}, which is day {day}'s on {network.name}")
    if inner.get("owner") != network.program_id:
        raise Malformed(f"the account is not owned by TxLINE's {network.name} program")
    data = _decoded(inner.get("data"))
    if len(data) != SIZE:
        raise Malformed(f"the account holds {len(data):,} bytes, not {SIZE:,}")
    if not data.startswith(DISCRIMINATOR):
        raise Malformed("the account's discriminator is not that of the daily score roots")
    if (held := int.from_bytes(data[len(DISCRIMINATOR) : _FIRST_ROOT], "little")) != day:
        raise Malformed(f"the account holds day {held}, not day {day}")
    return data[offset_of(slot) : offset_of(slot + 1)].hex()


def _decoded(data: object) -> bytes:
    match data:
        case [str(text), "base64"]:
            try:
                return b64decode(text, validate=True)
            except ValueError:
                pass
    raise Malformed("the account's data is not base64")


def account_data(day: int, roots: Mapping[int, str], network: Network) -> bytes:
    """The bytes of an account in which these slots have been posted."""
    slots = bytes.fromhex("".join(roots.get(slot, EMPTY) for slot in range(SLOTS)))
    bump = _derive(day, network)[1]
    return (DISCRIMINATOR + day.to_bytes(2, "little") + slots + bytes([bump])).ljust(SIZE, b"\0")
