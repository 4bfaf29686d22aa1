"""The Solana adapter over HTTP, and the demo's scores and node."""

from base64 import b64decode
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from solders.compute_budget import set_compute_unit_limit
from solders.signature import Signature
from solders.transaction import Transaction

from brier_cup.chain.keys import SHOOTOUT_KEYS, finalised, keys_to_request
from brier_cup.chain.networks import DEVNET
from brier_cup.chain.proof import DAY_MS
from brier_cup.chain.verify import Failure, account_address, verify_score
from brier_cup.core.http import ServiceError
from brier_cup.demo import solana, txline_scores
from brier_cup.demo import tournament as cup
from brier_cup.demo.loopback import LoopbackServer, Request, Response
from brier_cup.settlement.solana_rpc import fetch_account, simulate
from tests.support.chain import AFTER_EXTRA_TIME, edited, posted
from tests.support.old_program import serve_rpc

KEY = "a-secret-key"
OPENED_AT = datetime(2026, 8, 1, 23, 50, 7, tzinfo=UTC)  # so that the matches cross midnight
SECOND = timedelta(seconds=1)


@pytest.fixture
def node(settings):
    """A node that holds one proof's account, unless `answers` has a method's reply."""
    proof, account = posted(AFTER_EXTRA_TIME)
    ledger = {account["pubkey"]: b64decode(account["account"]["data"][0])}
    node = SimpleNamespace(proof=proof, account=account, calls=[], answers={})

    def respond(request):
        node.calls.append(request.json)
        return node.answers.get(request.json["method"]) or serve_rpc(request, ledger.get)

    with LoopbackServer(respond) as server:
        settings.SOLANA_RPC_URL = f"{server.url}/?api-key={KEY}"
        yield node


def result(value):
    return Response({"result": {"value": value}})


def returning(data, program=DEVNET.program_id):
    return result({"err": None, "returnData": {"programId": program, "data": [data, "base64"]}})


BAD_REPLIES = [
    Response(KEY.encode(), 429),
    Response(b"<html>"),
    Response(b"[" * 100_000),
    Response([]),
    Response({"error": {"code": -32052, "message": f"Bad key {KEY}"}}),
    Response({"result": None}),
    Response({"result": "\ud800"}),
    result({"data": ["\0", "base64"], "owner": DEVNET.program_id}),
    result({"data": ["AAAA", "base64"], "owner": KEY}),
]


def test_it_fetches_an_account_as_the_verifier_takes_it(node):
    assert fetch_account(node.account["pubkey"]) == node.account
    assert node.calls[0]["params"][1]["commitment"] == "finalized"
    assert fetch_account(DEVNET.mint) is None


@pytest.mark.parametrize("reply", BAD_REPLIES)
def test_a_bad_reply_is_an_outage_that_keeps_the_key_secret(node, reply, caplog):
    node.answers["getAccountInfo"] = reply
    with pytest.raises(ServiceError) as error:
        fetch_account(DEVNET.mint)
    assert KEY not in str(error.value)
    for method in ("simulateTransaction", "getSlotLeader"):
        node.answers[method] = reply
        simulation = simulate(node.proof, DEVNET)
        assert not simulation.ran
        assert KEY not in simulation.detail + caplog.text


def test_an_unreachable_node_is_no_disagreement():
    with pytest.raises(ServiceError, match="could not connect"):
        fetch_account(DEVNET.mint)
    assert not simulate(posted({1: 1})[0], DEVNET).ran


def test_it_simulates_without_signing_or_sending(node):
    simulation = simulate(node.proof, DEVNET)
    assert (simulation.ran, simulation.agrees) == (True, True)
    assert [call["method"] for call in node.calls] == ["getSlotLeader", "simulateTransaction"]
    wire, options = node.calls[1]["params"]
    assert (options["sigVerify"], options["replaceRecentBlockhash"]) == (False, True)
    transaction = Transaction.from_bytes(b64decode(wire))
    assert transaction.signatures == [Signature.default()]
    assert transaction.message.instructions[0].data == set_compute_unit_limit(1_400_000).data


@pytest.mark.parametrize(
    ("trail", "code"),
    [(("statsToProve", 0, "value"), "6023"), (("summary", "fixtureId"), "6004")],
)
def test_the_program_refuses_an_altered_proof(node, trail, code):
    simulation = simulate(edited(node.proof, trail, 9), DEVNET)
    assert (simulation.ran, simulation.agrees) == (True, False)
    assert code in simulation.detail


@pytest.mark.parametrize(
    ("reply", "ran"),
    [
        (returning("AA=="), True),
        (returning("AQ==", DEVNET.mint), False),
        (returning("AQE="), False),
        (result({"err": None, "returnData": None}), False),
        (result({"err": "AccountNotFound"}), False),
        (result({"err": {"InstructionError": [1, {"Custom": 6007}]}}), False),
        (result({"err": {"InstructionError": [1, "ComputationalBudgetExceeded"]}}), False),
    ],
)
def test_only_the_programs_true_is_agreement(node, reply, ran):
    node.answers["simulateTransaction"] = reply
    simulation = simulate(node.proof, DEVNET)
    assert (simulation.ran, simulation.agrees) == (ran, False)


def test_a_proof_that_cannot_be_simulated_says_why(node):
    for proof, reason in [
        (node.proof | {"mainTreeProof": node.proof["mainTreeProof"][:1] * 30}, "1,232"),
        (posted({7: 1}, [7])[0], "goals"),
        (None, "not a JSON object"),
    ]:
        simulation = simulate(proof, DEVNET)
        assert not simulation.ran
        assert reason in simulation.detail


def ask(path, now, **query):
    query = {name: str(value) for name, value in query.items()}
    return txline_scores.respond(Request(f"/txline/api/{path}", query, None), OPENED_AT, now)


def snapshot(match, now):
    return ask(f"scores/snapshot/{cup.fixture_id(match)}", now).body


def validation(match, seq, keys, now):
    query = {"fixtureId": cup.fixture_id(match), "seq": seq, "statKeys": ",".join(map(str, keys))}
    return ask("scores/stat-validation-v4", now, **query)


@pytest.fixture
def clock(settings):
    clock = SimpleNamespace(now=OPENED_AT)
    with LoopbackServer(lambda request: solana.respond(request, OPENED_AT, clock.now)) as server:
        settings.SOLANA_RPC_URL = f"{server.url}/solana"
        yield clock


def demo_receipt(match, proof, **options):
    account = fetch_account(account_address(proof, DEVNET))
    return verify_score(proof, account, network=DEVNET, fixture_id=cup.fixture_id(match), **options)


def test_every_demo_match_is_proved_as_soon_as_its_proof_is_served(clock):
    matches = cup.edition(OPENED_AT, 0) + cup.edition(OPENED_AT, 1)
    assert any(match.score() == (0, 0) for match in matches)
    assert any(match.score() != match.score(90) for match in matches)
    assert any(match.shootout and not cup.home_is_first(match) for match in matches)
    for match in matches:
        now = clock.now = max(OPENED_AT, match.ends_at + 8 * SECOND)
        record = finalised(snapshot(match, now))
        proof = validation(match, record["Seq"], keys_to_request(record["Stats"]), now).body
        kicks = validation(match, record["Seq"], SHOOTOUT_KEYS, now).body
        order = 1 if record["Participant1IsHome"] else -1
        receipt = demo_receipt(match, proof, score=match.score()[::order], shootout_proof=kicks)
        assert receipt.verified, receipt.cause
        assert receipt.at_90 == match.score(90)[::order]
        assert receipt.shootout == (match.shootout and match.shootout[::order])


def test_the_demo_finalises_a_match_and_then_posts_its_root(clock):
    match = cup.edition(OPENED_AT, 0)[cup.OPENS_DURING]
    assert finalised(snapshot(match, match.ends_at + SECOND)) is None
    seq = finalised(snapshot(match, match.ends_at + 2 * SECOND))["Seq"]
    assert validation(match, seq, [1, 2], match.ends_at + 7 * SECOND).status == 404

    clock.now = match.ends_at + 60 * SECOND
    records = snapshot(match, clock.now)
    assert records != sorted(records, key=lambda each: each["Seq"])
    assert max(records, key=lambda each: each["Seq"])["Action"] == "disconnected"
    for record in records:
        proof = validation(match, record["Seq"], [1, 2, 7, 8], clock.now).body
        expected = None if record["Seq"] == seq else Failure.NOT_FINAL
        assert demo_receipt(match, proof).failure is expected


def test_a_posted_root_never_changes():
    day, seen = int(OPENED_AT.timestamp() * 1000) // DAY_MS + 1, {}
    for seconds in range(0, 3 * 3600, 97):
        txline_scores._batch.cache_clear()
        roots = txline_scores.posted_roots(OPENED_AT, day, OPENED_AT + seconds * SECOND)
        assert seen.items() <= roots.items()
        seen = roots
    assert len(seen) > 30


def test_the_demo_answers_bad_requests():
    match = cup.edition(OPENED_AT, 0)[0]
    assert ask("odds/snapshot/1", OPENED_AT) is None
    assert ask("scores/snapshot/x", OPENED_AT).body == []
    assert ask("scores/stat-validation-v4", OPENED_AT).status == 400
    assert validation(match, 4, range(1, 7), OPENED_AT).status == 400
    assert validation(match, 99, [1], OPENED_AT).status == 404
    for call in (
        None,
        {"method": "sendTransaction"},
        {"method": "simulateTransaction", "params": ["AAAA"]},
    ):
        assert "error" in solana.respond(Request("/", {}, None, call), OPENED_AT, OPENED_AT).body
