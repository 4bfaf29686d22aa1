"""From a settled match to its badge, against the demo's TxLINE and node, and real captures."""

import json
from base64 import b64decode, b64encode
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import connection

from brier_cup.backoffice import health
from brier_cup.core import triggers
from brier_cup.demo import tournament
from brier_cup.demo.loopback import Response
from brier_cup.leaderboard.pages.receipt import explorers
from brier_cup.markets.lines import record_line
from brier_cup.markets.models import TxFixture
from brier_cup.markets.txline.odds import sync_txline
from brier_cup.maths.proved import Scoreline, disagreement
from brier_cup.maths.record import Quote, leading_quote
from brier_cup.settlement import proofs
from brier_cup.settlement.models import Proof, ProofAttempt
from brier_cup.settlement.receipts import receipt_for
from tests.support.cup import KICKOFF, LEAGUE, MATCH, match, see
from tests.support.factories import TxFixtureFactory
from tests.support.helpers import SHARED, by_entrant, capture, in_hours, needs_shared, run, words
from tests.support.proofs import (
    BADGE,
    HOME_WIN,
    OPENED,
    one,
    scored,
    settle,
    state,
    verify,
)


def test_a_match_awaits_its_root_and_then_carries_the_badge(chain, client, tmp_path):
    settle()
    for seconds, reason in ((-5, "not finalised"), (3, "no proof for it yet")):
        chain.now = HOME_WIN.ends_at + timedelta(seconds=seconds)
        run("prove")
        assert reason in match()["verification"]["reason"]
        assert (state(), scored(), verify("1")[0]) == ("awaiting_proof", 1, 1)
        assert BADGE not in client.get(MATCH).text

    chain.now = OPENED
    assert "Stored 1 proof." in run("prove")
    assert "Stored 0 proofs." in run("prove")
    assert verify("1") == verify("--all") == (0, "VERIFIED")
    for address in ("/", "/matches/", MATCH, "/models/acme/one/"):
        assert f'href="{MATCH}receipt/">✓' in client.get(address).text

    receipt, page = receipt_for(Proof.objects.get()), client.get(f"{MATCH}receipt/")
    assert words(page).count(receipt.onchain_root) == 2
    assert all(sibling.hash in page.text for leaf in receipt.leaves for sibling in leaf.path)
    assert f"https://solscan.io/account/{receipt.address}?cluster=devnet" in page.text

    # The command on the receipt works as printed.
    for name in ("proof", "account"):
        download = client.get(f"{MATCH}receipt/?file={name}")
        (tmp_path / download["Content-Disposition"].split('"')[1]).write_bytes(download.content)
    printed = words(page).split("verify_settlement ")[1].split()[:8]
    args = [tmp_path / each if each.endswith(".json") else each for each in printed]
    assert verify(*args) == (0, "VERIFIED")


def test_a_conflict_holds_the_match_out_and_alerts_until_a_ruling(chain, client, admin_client):
    settle(score=(0, 7))
    with pytest.raises(CommandError, match="held out of the standings"):
        run("prove")
    assert (state(), scored()) == ("conflict", 0)
    assert by_entrant("bankroll", LEAGUE)["acme/one"]["ledger"] == []
    assert "final score is 0-7" in verify("1")[1]
    assert "final score is 0-7" in admin_client.get("/admin/").text
    assert "1 match is held out" in client.get("/").text
    assert BADGE not in client.get("/").text + client.get(f"{MATCH}receipt/").text

    run("correct_result", LEAGUE, "1", "--score", "0-3", "--reason", "Awarded")
    assert (state(), scored(), verify("1")[0]) == ("not_provable", 1, 1)
    run(
        "correct_result",
        LEAGUE,
        "1",
        "--score",
        "{}-{}".format(*HOME_WIN.score()),
        "--reason",
        "Chain",
    )
    assert (state(), scored()) == ("verified", 1)
    run("prove")


def test_a_badge_does_not_outlive_a_correction(chain):
    settle()
    run("prove")
    see(KICKOFF, "FULL_TIME", (9, 0))
    run("settle")
    assert (state(), scored()) == ("conflict", 0)


@pytest.mark.parametrize(("right", "expected"), [(True, "verified"), (False, "conflict")])
def test_a_shoot_out_is_proved_too(chain, right, expected):
    played = one(lambda m: m.shootout)
    chain.now = max(OPENED, played.ends_at + timedelta(minutes=1))
    winner = next(side for side in ("home", "away") if (side == played.winner) == right)
    settle(played, status="FINAL_PEN", stage="final", winner=winner)
    proofs.prove()
    assert (state(), Proof.objects.get().scoreline.shootout) == (expected, played.shootout)


def test_a_proof_stands_only_while_its_fixture_is_matched(chain):
    wrong = one(lambda m: m.group and m.score() != HOME_WIN.score() and m.winner == "draw")
    settle(wrong, HOME_WIN.score())
    proofs.prove()
    assert state() == "conflict"
    TxFixture.objects.update(question=None)
    assert (state(), scored(), verify("1")[0]) == ("not_provable", 1, 1)

    right = {"txline_id": tournament.fixture_id(HOME_WIN), "first_is_home": False}
    question = Proof.objects.get().question
    TxFixtureFactory(start_time=KICKOFF, question=question, **right)
    run("prove")
    assert (state(), verify("1")) == ("verified", (0, "VERIFIED"))


def without_stats(request, response):
    if "snapshot" in request.path and response.status == 200:
        return Response([{**record, "Stats": {}} for record in response.body])
    return response


def test_a_shoot_out_is_asked_about_on_espns_word_and_never_claimed_unproved(chain, client):
    played = one(lambda m: m.shootout and m.score() != (0, 0))
    chain.now, asked = max(OPENED, played.ends_at + timedelta(minutes=1)), []

    def meddle(request, response):
        asked.append(request.query.get("statKeys"))
        return Response(b"", 404) if asked[-1] == "6001,6002" else without_stats(request, response)

    chain.meddle = meddle
    settle(played, status="FINAL_PEN", stage="final", winner=played.winner)
    run("prove")
    assert "6001,6002" in asked
    assert "who went through, was not proved" in client.get(f"{MATCH}receipt/").text


def answering(method, change):
    def meddle(request, response):
        if request.path == "/solana" and request.json["method"] == method:
            change(response.body["result"])
        return response

    return meddle


def empty_slots(result):
    data = b64decode(result["value"]["data"][0])
    result["value"]["data"] = [
        b64encode(data[:10] + bytes(288 * 32) + data[-6:]).decode(),
        "base64",
    ]


@pytest.mark.parametrize(
    ("meddle", "reason"),
    [
        (answering("getAccountInfo", empty_slots), "root has not been posted"),
        (answering("getAccountInfo", lambda result: result.update(value=None)), "not on chain yet"),
    ],
)
def test_the_node_can_withhold_a_badge_and_fail_a_recheck(chain, meddle, reason):
    honest, chain.meddle = chain.meddle, meddle
    settle()
    proofs.prove()
    assert reason in match()["verification"]["reason"]
    chain.meddle = honest
    assert verify("1")[0] == 0
    chain.meddle = meddle
    assert verify("1")[0] == 1


def test_stored_scores_are_not_taken_on_trust(chain):
    settle()
    run("prove")
    forged = {
        name: value
        for name, value in Proof.objects.values().get().items()
        if name not in ("id", "recorded_at")
    }
    triggers.remove(connection)
    Proof.objects.all().delete()
    Proof.objects.create(**forged | {"home_shootout": 5, "away_shootout": 4})
    assert "not those in the stored proof" in verify("1")[1]


def test_mainnet_links_name_no_cluster():
    assert (
        explorers("abc", "mainnet")["Solana Explorer"] == "https://explorer.solana.com/address/abc"
    )


def test_the_dashboard_sees_txlines_jobs(chain):
    sync_txline()
    assert next(each for each in health.of_jobs() if each.job == "sync_odds").last


def test_a_steady_txline_price_is_stored_again_before_it_looks_silent(db, monkeypatch):
    fixture, odds = see(KICKOFF), dict.fromkeys(("home", "draw", "away"), Decimal(3))
    assert [bool(record_line(fixture, "txline", "S", odds)) for _ in range(2)] == [True, False]
    monkeypatch.setattr("brier_cup.markets.lines.RESTATE", timedelta(0))
    assert record_line(fixture, "txline", "S", odds)


def test_a_goalless_draw_is_proved(chain):
    played = one(lambda m: m.group and m.score() == (0, 0))
    chain.now = max(OPENED, played.ends_at + timedelta(minutes=1))
    settle(played)
    honest, chain.meddle = chain.meddle, without_stats
    run("prove")
    assert state() == "awaiting_proof"
    chain.meddle = honest
    run("prove")
    assert state() == "verified"


@pytest.mark.parametrize(
    ("outcome", "at_90", "differs"),
    [("draw", None, False), ("home", None, True), ("draw", (0, 0), True)],
)
def test_the_90_minute_result_must_agree_as_well(outcome, at_90, differs):
    found = disagreement(outcome, "home", Scoreline((2, 1), at_90), Scoreline((2, 1), (1, 1)))
    assert ("after 90 minutes" in found) == differs


def more_goals(response):
    response.body["payload"]["leaves"][0]["stat"]["value"] += 1
    return response


@pytest.mark.parametrize(
    ("where", "fault"),
    [
        ("/txline/api", lambda _: Response(b"busy", 503)),
        ("/txline/api", lambda _: Response(b"lapsed", 403)),
        ("stat-validation", lambda _: Response({"summary": []})),
        ("stat-validation", more_goals),
        ("/solana", lambda _: Response(b"<html>", 502)),
    ],
)
def test_an_outage_or_a_bad_proof_gives_no_badge_and_blocks_nothing(chain, where, fault):
    chain.meddle = lambda request, response: (
        fault(response) if where in request.path and response.status == 200 else response
    )
    settle()
    with pytest.raises(CommandError):
        run("prove")
    assert (state(), scored(), Proof.objects.count()) == ("awaiting_proof", 1, 0)
    chain.meddle = lambda request, response: response
    run("prove")
    assert state() == "verified"


def test_a_stored_proof_is_checked_without_a_node_but_not_against_another_root(chain):
    settle()
    run("prove")
    account = json.loads(Proof.objects.get().account)["account"]
    chain.meddle = lambda request, response: Response(b"", 503)
    assert verify("1") == (0, "VERIFIED")
    impostor = {"result": {"value": {**account, "owner": "1" * 32}}}
    chain.meddle = lambda request, response: Response(impostor)
    assert verify("1")[0] == 1


def test_the_job_slows_down_and_then_gives_up(chain):
    settle()
    chain.now = HOME_WIN.kickoff
    run("prove")
    assert proofs.due(scheduled=True).count() == 1
    ProofAttempt.objects.update(first_tried_at=in_hours(-15 * 24))
    assert proofs.due(scheduled=True).count() == 0
    run("prove")
    assert (state(), scored(), proofs.due(scheduled=False).count()) == ("not_provable", 1, 0)


def test_an_unmatched_match_is_not_provable_and_without_a_token_has_no_state(chain, settings):
    see(KICKOFF, "FULL_TIME")
    run("settle")
    assert state() == "not_provable"
    settings.TXODDS_API_TOKEN = ""
    assert match()["verification"] is None
    assert "TXODDS_API_TOKEN is not set" in run("prove")
    assert [verify(each)[0] for each in ("1", "2", "--all")] == [1, 1, 1]


@pytest.mark.parametrize(("hours_later", "source"), [(-1, "TxLINE"), (1, "TxLINE"), (7, "ESPN")])
def test_espn_stands_in_only_when_txline_has_long_been_silent(hours_later, source):
    quotes = [
        Quote(1, {}, "TxLINE", OPENED, preferred=True),
        Quote(2, {}, "ESPN", OPENED + timedelta(hours=hours_later)),
    ]
    assert leading_quote(quotes, timedelta(hours=6)).source == source


def test_txlines_line_is_the_market_and_is_on_the_card_in_play(db, client):
    def quote(fixture, *prices, **how):
        odds = dict(zip(("home", "draw", "away"), map(Decimal, prices), strict=True))
        record_line(fixture, "txline", "StablePrice", odds, **how)

    quote(see(KICKOFF), "2.5", "5", "2.5")
    see(KICKOFF, odds=("+110", "+250", "+300"))
    quote(see(KICKOFF, "FIRST_HALF"), "1.25", "10", "10", in_play=True)
    assert match()["line"]["probabilities"] == {"home": 0.4, "draw": 0.2, "away": 0.4}
    assert "The Market now, on 90 minutes StablePrice Home 80%" in words(client.get("/"))
    see(KICKOFF, "OVERTIME")
    assert match()["live_line"] is None


@pytest.mark.parametrize(
    "content", [None, b"", b"{", b"[]", b"\xff\x00\x01", b"[" * 99_999, b" " * 2**21], ids=range(7)
)
def test_a_malformed_file_fails_with_its_cause(tmp_path, content):
    if content is not None:
        (tmp_path / "f").write_bytes(content)
    code, last = verify(
        "--proof", tmp_path / "f", "--account", tmp_path / "f", "--fixture", 1, "--score", "1-0"
    )
    assert code == 1
    assert last.startswith("FAILED: ")


@needs_shared
@pytest.mark.parametrize(
    ("proof", "day", "fixture", "score", "code"),
    [
        ("proofs/18213979-final-goals", 20645, 18213979, "1-2", 0),
        ("rebuilt/18209181-final-goals", 20643, 18209181, "2-0", 0),
        ("proofs/18213979-final-goals", 20645, 18213979, "2-1", 1),
        ("proofs/18213979-final-goals", 20643, 18213979, "1-2", 1),
        ("proofs/18213979-final-goals", 20645, 18209181, "1-2", 1),
        ("rebuilt/18209181-halftime-relabelled", 20643, 18209181, "0-0", 1),
    ],
)
def test_saved_files_need_no_database(proof, day, fixture, score, code):
    files = SHARED / f"txline/{proof}.json", SHARED / f"txline/accounts/day-{day}.json"
    found = verify(
        "--proof", files[0], "--account", files[1], "--fixture", fixture, "--score", score
    )
    assert found[0] == code


@needs_shared
@pytest.mark.parametrize(
    ("fixture", "proof", "day", "score", "expected"),
    [
        (18213979, "rebuilt/18213979-final-90min", 20645, (1, 2), "verified"),
        (18213979, "proofs/18213979-final-goals", 20645, (1, 2), "awaiting_proof"),  # too few keys
        (18209181, "proofs/18209181-period0-goals", 20643, (2, 0), "not_provable"),
    ],
)
def test_the_job_on_real_proofs(chain, fixture, proof, day, score, expected):
    def real(request, response):
        if "snapshot" in request.path:
            return Response(capture(f"txline/feed/scores-history-{fixture}.json"))
        if "stat-validation" in request.path:
            return Response(capture(f"txline/{proof}.json"))
        if request.path == "/solana":
            account = capture(f"txline/accounts/day-{day}.json")["account"]
            asked = request.json["method"] == "getAccountInfo"
            return Response({"result": {"value": account}}) if asked else Response(b"", 503)
        return response

    chain.meddle = real
    status = "FINAL_AET" if expected == "verified" else "FULL_TIME"
    settle(score=score, status=status, stage="final", tx={"txline_id": fixture})
    proofs.prove()
    assert (state(), scored()) == (expected, 1)
