"""The `subscribe` instruction, as TxODDS's IDL lays it out."""

import struct
from dataclasses import dataclass

from solders.instruction import AccountMeta, Instruction
from solders.message import Message, MessageV0, MessageV1
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM_ID
from spl.token.constants import ASSOCIATED_TOKEN_PROGRAM_ID, TOKEN_2022_PROGRAM_ID
from spl.token.instructions import (
    create_idempotent_associated_token_account,
    get_associated_token_address,
)

from brier_cup.chain.networks import Network
from brier_cup.core.errors import Refused

FREE_LEVELS = {"devnet": (1,), "mainnet": (1,)}
MOST_WEEKS = 252  # the last multiple of 4 that fits the instruction's one byte
DISCRIMINATOR = bytes.fromhex("fe1cbf8a9cb3b735")
LAYOUT = struct.Struct("<8sHB")


@dataclass(frozen=True)
class Term:
    level: int
    weeks: int


def free_term(network: Network, *, level: int, weeks: int) -> Term:
    free = FREE_LEVELS[network.name]
    if level not in free:
        choices = " or ".join(map(str, free))
        raise Refused(f"Level {level} is not free on {network.name}. Choose {choices}.")
    if weeks % 4 or not 4 <= weeks <= MOST_WEEKS:
        raise Refused(f"--weeks must be a multiple of 4, from 4 to {MOST_WEEKS}.")
    return Term(level, weeks)


class Accounts:
    """Every address is derived here, so a node cannot choose what gets signed."""

    def __init__(self, network: Network, wallet: Pubkey) -> None:
        self.wallet = wallet
        self.program = Pubkey.from_string(network.program_id)
        self.mint = Pubkey.from_string(network.mint)
        self.pricing, _ = Pubkey.find_program_address([b"pricing_matrix"], self.program)
        self.treasury, _ = Pubkey.find_program_address([b"token_treasury_v2"], self.program)
        self.tokens = get_associated_token_address(wallet, self.mint, TOKEN_2022_PROGRAM_ID)
        self.vault = get_associated_token_address(self.treasury, self.mint, TOKEN_2022_PROGRAM_ID)

    def names(self) -> dict[Pubkey, str]:
        return {
            self.wallet: "your wallet",
            self.program: "TxLINE program",
            self.mint: "TxL mint",
            self.pricing: "pricing matrix",
            self.treasury: "treasury",
            self.tokens: "your TxL account",
            self.vault: "treasury's TxL account",
            TOKEN_2022_PROGRAM_ID: "Token-2022 program",
            SYSTEM_PROGRAM_ID: "system program",
            ASSOCIATED_TOKEN_PROGRAM_ID: "associated-token program",
        }


def create_token_account(accounts: Accounts) -> Instruction:
    return create_idempotent_associated_token_account(
        accounts.wallet, accounts.wallet, accounts.mint, TOKEN_2022_PROGRAM_ID
    )


def subscribe(accounts: Accounts, term: Term) -> Instruction:
    return Instruction(
        accounts.program,
        LAYOUT.pack(DISCRIMINATOR, term.level, term.weeks),
        [
            AccountMeta(accounts.wallet, is_signer=True, is_writable=True),
            AccountMeta(accounts.pricing, is_signer=False, is_writable=False),
            AccountMeta(accounts.mint, is_signer=False, is_writable=False),
            AccountMeta(accounts.tokens, is_signer=False, is_writable=True),
            AccountMeta(accounts.vault, is_signer=False, is_writable=True),
            AccountMeta(accounts.treasury, is_signer=False, is_writable=False),
            AccountMeta(TOKEN_2022_PROGRAM_ID, is_signer=False, is_writable=False),
            AccountMeta(SYSTEM_PROGRAM_ID, is_signer=False, is_writable=False),
            AccountMeta(ASSOCIATED_TOKEN_PROGRAM_ID, is_signer=False, is_writable=False),
        ],
    )


def term_in(message: Message | MessageV0 | MessageV1, accounts: Accounts) -> Term | None:
    """What a transaction subscribed this wallet to, if anything."""
    keys = dict(enumerate(message.account_keys))
    for each in message.instructions:
        if (
            keys.get(each.program_id_index) == accounts.program
            and [keys.get(index) for index in each.accounts[:1]] == [accounts.wallet]
            and each.data.startswith(DISCRIMINATOR)
            and len(each.data) == LAYOUT.size
        ):
            return Term(*LAYOUT.unpack(each.data)[1:])
    return None
