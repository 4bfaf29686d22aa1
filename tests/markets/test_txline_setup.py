import hashlib
import io
import json
import logging
import re
import secrets
import shlex
import time
import traceback
from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from solders.hash import Hash
from solders.keypair import Keypair
from solders.message import to_bytes_versioned
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction

import brier_cup
from brier_cup.chain.networks import DEVNET, MAINNET
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.markets.subscription import activation, flow

SYSTEM = Pubkey.default()
TOKEN_2022 = Pubkey.from_string("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb")
ASSOCIATED = Pubkey.from_string("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL")
GENESIS = {
    DEVNET: "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG",
    MAINNET: "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d",
}
SUBSCRIBE = hashlib.sha256(b"global:subscribe").digest()[:8]
RPC_KEY, API_TOKEN = "rpc-key-5f1c9e", "txoracle_api_0123abcd"
NEEDED = 5000 + 2_074_080 + 890_880  # the fee, rent for 170 bytes, and the wallet's own minimum
START, ACTIVATE = "/auth/guest/start", "/api/token/activate"
PROGRAM_ERROR = {"InstructionError": [1, {"Custom": 6016}]}
PROGRAM_LOGS = ["Program log: AnchorError. Error Code: ActiveSubscription. Error Number: 6016."]


def derived(program, *seeds):
    return Pubkey.find_program_address([bytes(seed) for seed in seeds], program)[0]


def rpc_error(code, message, **extra):
    error = {"code": code, "message": message, **extra}
    return Response({"jsonrpc": "2.0", "id": 0, "error": error})


class World(LoopbackServer):
    """A node and TxLINE that check what the real ones would."""

    def __init__(self, folder):
        super().__init__(self.answer)
        self.keypair, self.file = Keypair(), folder / "my wallet.json"
        self.file.write_text(self.keypair.to_json())
        self.wallet = self.keypair.pubkey()
        self.calls, self.jwts, self.sent, self.ledger = [], [], [], {}
        self.faults = {}  # a method or path, and what to answer instead, once each
        self.height, self.polls_until_confirmed, self.error, self.send_reply = 100, 2, None, None
        self.become(DEVNET)

    def become(self, network):
        self.genesis = GENESIS[network]
        self.program, self.mint = map(Pubkey.from_string, (network.program_id, network.mint))
        self.treasury = derived(self.program, b"token_treasury_v2")
        self.tokens = derived(ASSOCIATED, self.wallet, TOKEN_2022, self.mint)
        self.vault = derived(ASSOCIATED, self.treasury, TOKEN_2022, self.mint)
        self.accounts = {self.wallet: (NEEDED, SYSTEM, 0), self.vault: (1, TOKEN_2022, 170)}

    def answer(self, request):
        name = request.json["method"] if request.path == "/rpc" else request.path
        self.calls.append(name)
        if self.faults.get(name):
            fault = self.faults[name].pop(0)
            return fault(request) if callable(fault) else fault
        if name == START:
            assert request.json is None
            self.jwts.append(f"eyJ{secrets.token_hex(20)}.{secrets.token_hex(20)}")
            return Response({"token": self.jwts[-1]})
        if name == ACTIVATE:
            return self.activate(request)
        result = self.rpc(name, *request.json.get("params") or [])
        if name == "sendTransaction" and self.send_reply:
            return self.send_reply
        return Response({"jsonrpc": "2.0", "id": request.json["id"], "result": result})

    def rpc(self, method, first=None, *_):
        def at_slot(value):
            return {"context": {"slot": 1}, "value": value}

        match method:
            case "getGenesisHash":
                return self.genesis
            case "getAccountInfo":
                return at_slot(self.account(Pubkey.from_string(first)))
            case "getMinimumBalanceForRentExemption":
                return (128 + first) * 6960
            case "getFeeForMessage":
                return at_slot(5000)
            case "getLatestBlockhash":
                self.blockhash = Hash.new_unique()
                return at_slot({"blockhash": str(self.blockhash), "lastValidBlockHeight": 250})
            case "getBlockHeight":
                return self.height
            case "sendTransaction":
                return self.execute(first)
            case "getTransaction":
                self.polls_until_confirmed -= 1
                return self.ledger.get(first) if self.polls_until_confirmed < 0 else None

    def account(self, address):
        if address not in self.accounts:
            return None
        lamports, owner, size = self.accounts[address]
        return {
            "lamports": lamports,
            "owner": str(owner),
            "data": [b64encode(bytes(size)).decode(), "base64"],
            "executable": False,
            "rentEpoch": 0,
        }

    def execute(self, encoded):
        transaction = VersionedTransaction.from_bytes(b64decode(encoded))
        message, (signature,) = transaction.message, transaction.signatures
        keys = message.account_keys
        assert signature.verify(self.wallet, to_bytes_versioned(message))
        assert (keys[0], message.recent_blockhash) == (self.wallet, self.blockhash)
        writable = {key for index, key in enumerate(keys) if message.is_maybe_writable(index)}
        assert writable == {self.wallet, self.tokens, self.vault}
        self.sent.append(
            [
                (keys[each.program_id_index], each.data, [keys[index] for index in each.accounts])
                for each in message.instructions
            ]
        )
        self.signature = str(signature)
        self.ledger[self.signature] = {
            "slot": 1,
            "blockTime": 1_798_761_600,  # 2027-01-01
            "version": 0,
            "transaction": [encoded, "base64"],
            "meta": {
                "err": self.error,
                "status": {"Err": self.error} if self.error else {"Ok": None},
                "logMessages": PROGRAM_LOGS if self.error else [],
                "fee": 5000,
                "preBalances": [],
                "postBalances": [],
            },
        }
        return self.signature

    def activate(self, request):
        body, jwt = request.json, request.headers["Authorization"].removeprefix("Bearer ")
        signed = Signature.from_bytes(b64decode(body["walletSignature"]))
        assert signed.verify(self.wallet, f"{body['txSig']}::{jwt}".encode())
        assert (jwt, body["leagues"]) == (self.jwts[-1], [])
        assert body["txSig"] in self.ledger
        assert self.polls_until_confirmed < 0
        return Response(API_TOKEN.encode())

    def creation(self):
        accounts = [self.wallet, self.tokens, self.wallet, self.mint, SYSTEM, TOKEN_2022]
        return ASSOCIATED, b"\x01", accounts

    def subscription(self, level=1, weeks=4):
        pricing = derived(self.program, b"pricing_matrix")
        accounts = [self.wallet, pricing, self.mint, self.tokens, self.vault, self.treasury]
        data = SUBSCRIBE + bytes([level, 0, weeks])
        return self.program, data, [*accounts, TOKEN_2022, SYSTEM, ASSOCIATED]


@pytest.fixture
def world(settings, tmp_path, monkeypatch):
    # Each call to the node makes a client, which would read every certificate for plain HTTP.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with World(tmp_path) as world:
        settings.SOLANA_RPC_URL = f"{world.url}/rpc?api-key={RPC_KEY}"
        settings.TXODDS_API_ORIGIN = world.url
        yield world


@pytest.fixture
def setup(world, caplog, capfd):
    """Runs the command, with no database, and checks every run for leaks."""
    caplog.set_level(logging.INFO)

    def run(*args, fails=None):
        out, trace = io.StringIO(), ""
        command = ["txline_setup", "--keypair", *map(str, [world.file, *args])]
        if fails:
            with pytest.raises(CommandError, match=fails) as caught:
                call_command(*command, stdout=out)
            out.write(str(caught.value))
            trace = "".join(traceback.format_exception(caught.value))
        else:
            call_command(*command, stdout=out)
        seen = "".join([out.getvalue(), trace, caplog.text, *capfd.readouterr()])
        key = world.keypair
        for secret in [RPC_KEY, str(key), key.to_json()[1:30], *(jwt[:20] for jwt in world.jwts)]:
            assert secret not in seen
        return out.getvalue()

    return run


@pytest.fixture
def typed(monkeypatch):
    def type_in(text, terminal=True):
        stdin = io.StringIO(text)
        stdin.isatty = lambda: terminal
        monkeypatch.setattr("sys.stdin", stdin)

    return type_in


def test_it_subscribes_and_activates_a_new_wallet(world, setup, typed):
    typed("yes\n")
    shown, after = setup().split("Sign? [y/N]")
    assert world.sent == [[world.creation(), world.subscription()]]
    listed = re.findall(r"^ {5}(\w{32,44}) ", shown, re.MULTILINE)
    assert listed == [str(key) for _, _, keys in world.sent[0] for key in keys]
    for program, data, _ in world.sent[0]:
        assert f"program {program}, data {data.hex()}" in shown
    for fact in ["devnet", "Level    1", "Weeks    4", "0.000005 SOL", "0.00207408 SOL"]:
        assert fact in shown
    assert "<transaction signature>::<guest JWT>" in shown
    assert f"\nTXODDS_ENV=devnet\nTXODDS_API_TOKEN={API_TOKEN}\n" in after
    assert after.count(API_TOKEN) == 1
    assert "2027-01-29" in after


def test_it_renews_on_mainnet_without_creating_the_account_again(world, setup, settings):
    settings.TXODDS_ENV = "mainnet"
    world.become(MAINNET)
    world.accounts[world.tokens] = (2_074_080, TOKEN_2022, 170)
    out = setup("--yes", "--weeks", 8)
    assert world.sent == [[world.subscription(1, 8)]]
    for fact in ["Rent     0 SOL", "TXODDS_ENV=mainnet", "2027-02-26"]:
        assert fact in out


def test_mainnets_real_time_level_is_no_longer_offered(world, setup, settings):
    settings.TXODDS_ENV = "mainnet"
    world.become(MAINNET)
    setup("--yes", "--level", 12, fails="not free on mainnet")
    assert not world.calls


def test_an_address_that_merely_holds_sol_is_still_created(world, setup):
    world.accounts[world.tokens] = (1_074_080, SYSTEM, 0)
    assert "Rent     0.001 SOL" in setup("--yes")
    assert world.sent == [[world.creation(), world.subscription()]]


@pytest.mark.parametrize(
    ("text", "terminal"), [("n\n", True), ("\n", True), ("", True), ("yes\n", False)]
)
def test_anything_but_yes_at_a_terminal_is_no(world, setup, typed, text, terminal):
    typed(text, terminal)
    setup(fails="Nothing was signed")
    assert all(call.startswith("get") for call in world.calls)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--level", 12], "not free on devnet"),
        (["--level", 0], "not free on devnet"),
        *((["--weeks", weeks], "multiple of 4") for weeks in (0, -4, 6, 256)),
        (["--signature", ""], "not a base58"),
        (["--signature", "nonsense!"], "not a base58"),
        (["--signature", Signature.default(), "--weeks", 4], "those of that transaction"),
        (["--keypair", "missing.json"], "missing.json: No such file"),
    ],
)
def test_bad_options_are_refused_before_any_request(world, setup, args, cause):
    setup("--yes", *args, fails=cause)
    assert not world.calls


def test_a_key_pasted_as_an_option_goes_nowhere(world, setup):
    setup("--keypair", world.keypair, fails="not the key itself")
    setup("--keypair", world.keypair.to_json(), fails="not the key itself")
    setup("--signature", world.keypair, fails="not the wallet's key")
    assert not world.calls


@pytest.mark.parametrize(
    "spoil",
    [
        lambda key: "",
        lambda key: "64",
        lambda key: "[" * 4000,
        lambda key: str(key),
        lambda key: json.dumps(str(key)),
        lambda key: key.to_json()[:-1],
        lambda key: json.dumps(list(bytes(key))[:32]),
        lambda key: json.dumps([*bytes(key)[:63], 256]),
        lambda key: json.dumps([*bytes(key)[:32], *bytes(Keypair().pubkey())]),
    ],
)
def test_a_bad_keypair_file_is_named_but_not_quoted(world, setup, spoil):
    world.file.write_text(spoil(world.keypair))
    setup("--yes", fails="my wallet.json is not a Solana keypair file")


def test_it_refuses_in_demo_mode(world, setup, settings):
    settings.DEMO_MODE = True
    setup("--yes", fails="DEMO_MODE")
    assert not world.calls


@pytest.mark.parametrize("args", [[], ["--signature", Signature.default()]])
@pytest.mark.parametrize(
    ("genesis", "name"), [(GENESIS[MAINNET], "mainnet"), (str(Hash.default()), "another cluster")]
)
def test_it_refuses_a_node_of_another_cluster(world, setup, args, genesis, name):
    world.genesis = genesis
    setup("--yes", *args, fails=f"is devnet, but SOLANA_RPC_URL is a node of {name}")
    assert world.calls == ["getGenesisHash"]


def test_it_refuses_a_wallet_that_cannot_pay(world, setup):
    world.accounts[world.wallet] = (NEEDED - 1, SYSTEM, 0)
    setup("--yes", fails="holds 0.002969959 SOL and needs 0.00296996 SOL")
    del world.accounts[world.wallet]
    setup("--yes", fails="holds 0 SOL")
    assert not world.sent


def test_it_refuses_a_cluster_without_the_treasury(world, setup):
    del world.accounts[world.vault]
    setup("--yes", fails="treasury account")


@pytest.mark.parametrize(
    ("call", "fault", "cause"),
    [
        ("getGenesisHash", Response(RPC_KEY.encode(), 401), "HTTP 401"),
        ("getGenesisHash", Response(RPC_KEY.encode()), "no usable answer"),
        ("getGenesisHash", Response({}, delay=3), "in time"),
        ("getAccountInfo", rpc_error(-32602, f"bad key {RPC_KEY}"), "refused a request"),
        ("getAccountInfo", rpc_error(-32401, f"bad key {RPC_KEY}"), "code -32401"),
        ("getAccountInfo", rpc_error(-32005, f"behind {RPC_KEY}"), "Solana node"),
        (START, Response(b"down", 503), "TxLINE answered HTTP 503"),
        (START, Response({}), "no token"),
    ],
)
def test_an_outage_beforehand_costs_nothing(world, setup, settings, call, fault, cause):
    settings.FEED_DEADLINE_SECONDS = 1 if fault.delay else 10
    world.faults[call] = [fault]
    assert "Nothing was signed or sent" in setup("--yes", fails=cause)
    assert not world.sent


def test_an_unreachable_node_is_reported_without_its_address(setup, settings):
    with LoopbackServer(None) as closed:
        settings.SOLANA_RPC_URL = f"{closed.url}/{RPC_KEY}"
    assert closed.url not in setup("--yes", fails="could not be reached")


def test_a_failed_dry_run_names_the_programs_error(world, setup):
    data = {"err": PROGRAM_ERROR, "logs": PROGRAM_LOGS}
    world.faults["sendTransaction"] = [rpc_error(-32002, f"failed {RPC_KEY}", data=data)]
    setup("--yes", fails=r"ActiveSubscription, error 6016\). Nothing was paid")


def test_a_transaction_that_failed_on_the_chain_is_never_activated(world, setup):
    world.error = PROGRAM_ERROR
    setup("--yes", fails="failed on the chain .ActiveSubscription")
    setup("--yes", "--signature", world.signature, fails=f"{world.signature} failed on the chain")
    assert ACTIVATE not in world.calls


def test_it_rides_out_a_lost_reply_a_dropped_poll_and_a_stale_jwt(world, setup):
    world.send_reply = Response(b"", 504)
    world.faults = {"getTransaction": [Response(b"", 429)], ACTIVATE: [Response(b"", 401)]}
    assert API_TOKEN in setup("--yes")
    assert (len(world.sent), len(world.jwts)) == (1, 2)


@pytest.mark.parametrize("body", [{"token": API_TOKEN}, API_TOKEN, f"{API_TOKEN}\n".encode()])
def test_it_reads_each_form_of_token(world, setup, body):
    world.faults[ACTIVATE] = [Response(body)]
    assert f"TXODDS_API_TOKEN={API_TOKEN}\n" in setup("--yes")


def resume_as_told(world, setup, out):
    _, name, *args = shlex.split(out.splitlines()[-1])
    assert [name, *args[-2:]] == ["txline_setup", "--signature", world.signature]
    world.polls_until_confirmed = 0
    resumed = setup("--yes", *args)
    assert API_TOKEN in resumed
    assert world.calls.count("sendTransaction") == 1
    return resumed


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Response(b"Try later", 503), r"HTTP 503 \(Try later\)"),
        (Response(b"", 401), "HTTP 401"),
        (lambda got: Response(got.headers["Authorization"][:40].encode(), 403), "Bearer .hidden"),
        (Response(b"<html>Welcome</html>"), "no token"),
        (Response(b"token\nDEBUG=1"), "no token"),
    ],
)
def test_a_failed_activation_resumes_without_paying_again(world, setup, fault, cause):
    world.faults[ACTIVATE] = [fault, fault]
    out = setup("--yes", "--weeks", 8, fails=cause)
    world.faults.clear()
    assert "2027-02-26" in resume_as_told(world, setup, out)


@pytest.mark.parametrize(("height", "cause"), [(250, "no confirmation came"), (251, "expired")])
def test_an_unconfirmed_transaction_can_be_resumed(world, setup, monkeypatch, height, cause):
    monkeypatch.setattr(flow, "CONFIRMATION_SECONDS", 0)
    world.height = height
    resume_as_told(world, setup, setup("--yes", fails=cause))


@pytest.mark.parametrize(
    ("owner", "step", "error", "cause"),
    [
        (time, "sleep", KeyboardInterrupt(), "Interrupted"),
        (activation, "activate", ValueError(RPC_KEY), "unexpected ValueError"),
    ],
)
def test_an_interruption_or_a_bug_still_says_how_to_resume(world, setup, owner, step, error, cause):
    def fail(*_):
        raise error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, step, fail)
        out = setup("--yes", fails=cause)
    resume_as_told(world, setup, out)


def test_resuming_asks_too(world, setup, typed):
    setup("--yes")
    typed("no\n")
    out = setup("--signature", world.signature, fails="Nothing was signed")
    assert f"{world.signature}::<guest JWT>" in out
    assert world.calls.count(ACTIVATE) == 1


def test_it_resumes_only_this_wallets_subscription(world, setup):
    setup("--yes")
    setup("--yes", "--signature", Signature.new_unique(), fails="no such confirmed transaction")
    world.file.write_text(Keypair().to_json())
    setup("--yes", "--signature", world.signature, fails="is not a subscription by")
    assert world.calls.count(ACTIVATE) == 1


def test_no_other_source_file_sends_a_transaction():
    package = Path(brier_cup.__file__).parent
    sources = {
        path.relative_to(package).as_posix(): path.read_text(errors="replace")
        for path in package.rglob("*")
        if path.suffix in {".py", ".js", ".html"}
    }

    def mentioning(pattern):
        return {name for name, text in sources.items() if re.search(pattern, text, re.IGNORECASE)}

    sending = r"send_?(raw|legacy|versioned|and_?confirm)?_?(transaction|tx\b)|request_?airdrop"
    assert mentioning(sending) == {"markets/subscription/node.py"}
    importers = mentioning(r"markets\.subscription|import subscription|from \.+subscription")
    outside = {name for name in importers if not name.startswith("markets/subscription/")}
    assert outside == {"markets/management/commands/txline_setup.py"}
