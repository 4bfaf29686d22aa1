"""The two badges, wherever a reader meets them, and replies that earn neither."""

import contextlib
import json
import re
from dataclasses import replace
from importlib import import_module
from io import StringIO
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from brier_cup.chain.networks import DEMO_SIGNER, DEVNET, NETWORKS
from brier_cup.chain.proof import Variant
from brier_cup.core import triggers
from brier_cup.demo import tournament
from brier_cup.demo.loopback import Response
from brier_cup.markets.models import TxFixture
from brier_cup.settlement import diagnosis, proofs
from brier_cup.settlement.models import Proof, ProofAttempt
from tests.support.cup import LEAGUE, MATCH, match
from tests.support.factories import TxFixtureFactory
from tests.support.helpers import in_hours, run, words
from tests.support.proofs import BADGE, HOME_WIN, scored, settle, state, verify


@pytest.fixture
def txline(chain):
    return chain


@pytest.fixture
def trust(monkeypatch):
    """Makes the stand-in's key TxODDS's."""
    return lambda: monkeypatch.setitem(NETWORKS, "devnet", replace(DEVNET, signers=(DEMO_SIGNER,)))


@pytest.fixture
def signing(txline, trust):
    txline.variant = Variant.V2
    trust()
    return txline


def exported(folder):
    run("export_record", LEAGUE, folder)
    return verified(folder)


def verified(folder):
    out = StringIO()
    with contextlib.suppress(SystemExit):
        call_command("verify_record", str(folder), stdout=out)
    return out.getvalue()


def test_nothing_retired_is_called(txline):
    asked = set()

    def note(request, response):
        asked.add(request.json["method"] if request.json else re.sub(r"/\d+$", "/", request.path))
        return response

    txline.meddle = note
    settle()
    run("prove")
    assert (state(), verify("1")) == ("verified", (0, "VERIFIED"))
    assert asked - {"/txline/auth/guest/start"} == {
        "/txline/api/scores/snapshot/",
        "/txline/api/scores/stat-validation-v4",
        "getAccountInfo",
    }


def test_a_signed_score_is_nowhere_called_verified(signing, client, tmp_path):
    settle()
    run("prove")
    assert (state(), scored()) == ("signed", 1)
    for address in ("/", "/matches/", MATCH, f"{MATCH}receipt/"):
        page = client.get(address).text
        assert "Score signed by TxODDS" in page
        assert BADGE not in page
    assert f'href="{MATCH}receipt/">Signed<' in client.get("/models/acme/one/").text
    assert client.get(f"/api/matches/{LEAGUE}/1").json()["verification"]["state"] == "signed"
    assert ",signed," in run("matches", LEAGUE, "--csv")
    assert "0 proved against the chain, and 1 only signed" in exported(tmp_path / "record")

    code, last = verify("1")
    assert (code, last.split()[0]) == (3, "SIGNED")
    assert verify("1", "--allow-signed") == (0, last)
    for name in ("proof", "account"):
        download = client.get(f"{MATCH}receipt/?file={name}")
        (tmp_path / download["Content-Disposition"].split('"')[1]).write_bytes(download.content)
    printed = words(client.get(f"{MATCH}receipt/")).split("verify_settlement ")[1].split()[:8]
    assert verify(*(tmp_path / each if ".json" in each else each for each in printed)) == (3, last)


def test_the_export_counts_a_proved_score_as_proved(txline, tmp_path):
    settle()
    run("prove")
    assert "1 proved against the chain, and 0 only signed" in exported(tmp_path / "record")


def test_a_signed_score_that_differs_holds_the_match_out(signing):
    settle(score=(0, 7))
    proofs.prove()
    assert (state(), scored()) == ("conflict", 0)
    assert "as signed by TxODDS" in match()["verification"]["reason"]


def test_the_stored_strength_is_not_taken_on_trust(signing, client):
    settle()
    run("prove")
    triggers.remove(connection)
    Proof.objects.update(signed_only=False)
    assert "only signed" in verify("1")[1]
    assert BADGE not in client.get(f"{MATCH}receipt/").text


def test_the_demos_key_counts_in_the_demos_cup(txline, settings, client, tmp_path):
    settings.DEMO_MODE, txline.variant = True, Variant.V2
    cup = apps.get_model("fixtures_app", "Competition")
    cup.objects.create(slug=LEAGUE, name="Demo", kind="demo", following=True)
    settle()
    run("prove")
    assert state() == "signed"
    assert "--demo</pre>" in client.get(f"{MATCH}receipt/").text
    assert exported(tmp_path / "record").endswith("VERIFIED\n")


def test_the_demos_key_never_counts_in_a_live_record(signing, monkeypatch, tmp_path):
    settle()
    run("prove")
    assert exported(tmp_path / "record").endswith("VERIFIED\n")
    monkeypatch.setitem(NETWORKS, "devnet", DEVNET)
    assert "signature, which does not hold" in verified(tmp_path / "record")


def test_an_unverified_reply_is_kept_until_it_can_be_read(txline, trust, admin_client):
    txline.variant = Variant.V2
    settle()
    with pytest.raises(CommandError, match="unverified"):
        run("prove")
    assert (state(), scored()) == ("awaiting_proof", 1)
    page = admin_client.get(f"/admin/markets/txfixture/{TxFixture.objects.get().pk}/change/")
    assert json.loads(ProofAttempt.objects.get().response)["signature"] in page.text

    txline.meddle = lambda request, reply: Response(b"", 404) if "txline" in request.path else reply
    trust()
    run("prove")
    assert state() == "signed"


def test_an_outsize_reply_is_not_stored(txline):
    txline.meddle = lambda request, reply: (
        Response(reply.body | {"padding": "x" * 300_000}) if "v4" in request.path else reply
    )
    settle()
    with pytest.raises(CommandError, match="over 256 kB"):
        run("prove")
    assert (Proof.objects.count(), ProofAttempt.objects.get().response) == (0, "")


def test_matches_given_up_at_the_retired_endpoint_are_tried_again(txline):
    settle()
    reason = "TxLINE has no proof for it yet."
    ProofAttempt.objects.create(fixture=TxFixture.objects.get(), reason=reason, given_up=True)
    migration = import_module("brier_cup.settlement.migrations.0003_signed_proofs")
    migration.try_again(apps, SimpleNamespace(connection=connection))
    proofs.prove(scheduled=True)
    assert state() == "verified"


def doctor():
    [finding] = diagnosis._proofs()
    return finding


def test_doctor_tries_a_proof_and_stores_nothing(txline, trust):
    assert doctor().advice
    listed = {"txline_id": tournament.fixture_id(HOME_WIN), "start_time": in_hours(-5)}
    TxFixtureFactory(**listed)
    assert "proved against the chain" in doctor().text
    txline.variant = Variant.V2
    assert "unverified" in doctor().text
    assert doctor().fix
    trust()
    assert "signed by TxODDS" in doctor().text
    txline.meddle = lambda request, reply: Response(b"", 410) if "v4" in request.path else reply
    assert "is gone" in doctor().text
    assert doctor().fix
    assert not Proof.objects.exists()
    assert not ProofAttempt.objects.exists()
