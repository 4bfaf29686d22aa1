"""Where TxLINE lives. Values from the two networks must never be mixed."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Network:
    name: str
    api_origin: str
    rpc_url: str
    program_id: str
    mint: str
    signers: tuple[str, ...] = ()
    """The keys that sign v4 replies. One that TxODDS replaces must stay, for stored proofs."""


MAINNET = Network(
    name="mainnet",
    api_origin="https://txline.txodds.com",
    rpc_url="https://api.mainnet-beta.solana.com",
    program_id="9ExbZjAapQww1vfcisDmrngPinHTEfpjYRWMunJgcKaA",
    mint="Zhw9TVKp68a1QrftncMSd6ELXKDtpVMNuMGr1jNwdeL",
    signers=("54Wot8oX53yKTtfoJwMc8RHrsqL1p6WC71devAoB1GGT",),
)
DEVNET = Network(
    name="devnet",
    api_origin="https://txline-dev.txodds.com",
    rpc_url="https://api.devnet.solana.com",
    program_id="6pW64gN1s2uqjHkn1unFeEjAwJkPGHoppGvS715wyP2J",
    mint="4Zao8ocPhmMgq7PdsYWyxvqySMGx7xb9cMftPMkEokRG",
    signers=("Ah5xwzHxRYBBV3BWHDCHdfzQJfBehzGQcc7A9QX1DLUB",),
)
NETWORKS = {each.name: each for each in (DEVNET, MAINNET)}

DEMO_SIGNER = "ARtKrcr3pvdHQNrYqcrELZgJ4QaHXn7g9m8XnNMdjnym"


def network_of(name: str, *, demo: bool) -> Network:
    """Anyone can sign with the demo's key, so it counts only in the demo's own competitions."""
    return replace(NETWORKS[name], signers=(DEMO_SIGNER,)) if demo else NETWORKS[name]
