"""The offline check, on real exports that a real authority witnessed."""

import json
import random
import subprocess
import sys
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from django.core.management import CommandError
from rfc3161_client import decode_timestamp_response

from brier_cup.arena import survey
from brier_cup.demo import tournament
from brier_cup.forecasts import roster
from brier_cup.markets.models import PolyMarket
from brier_cup.sealed import format
from brier_cup.settlement import proofs
from tests.support import archives as archive
from tests.support import arena_scene
from tests.support.api import state_probabilities
from tests.support.authority import LoopbackAuthority
from tests.support.cup import KICKOFF, LEAGUE, forecast, see
from tests.support.exports import Export, exported, setting
from tests.support.factories import ForecastFactory, TxFixtureFactory
from tests.support.helpers import in_hours, run
from tests.support.proofs import HOME_WIN, PLAYED

DATA = [name for name in format.FILES if name != format.README]


@pytest.fixture
def live(chain, authority, tmp_path):
    """1 is proved, 2 in conflict, 3 corrected, 4 forecast after the last seal, and 5 still open."""

    def match(id, *args):
        return see(KICKOFF, *args, id=str(id), home=f"Home {id}")

    for id in (1, 2, 3):
        forecast(match(id), 0.6, 0.25, 0.15)
    forecast(match(1), 0.2, 0.3, 0.5, by="brill/two")
    run("seal")
    roster.substitute("acme/one", "acme/next")
    forecast(match(3), 0.1, 0.2, 0.7, by="acme/next")
    run("seal")

    forecast(match(4), 0.7, 0.2, 0.1, by="brill/two")
    other = next(each for each in PLAYED if each.group and each != HOME_WIN)
    for id, played, score in ((1, HOME_WIN, HOME_WIN.score()), (2, other, (0, 17))):
        TxFixtureFactory(
            start_time=KICKOFF,
            question=match(id, "FULL_TIME", score).question,
            txline_id=tournament.fixture_id(played),
            first_is_home=tournament.home_is_first(played),
        )
    forecast(match(3, "FULL_TIME", (1, 0)), 0.98, 0.01, 0.01, by="brill/two")  # late
    match(4, "FULL_TIME", (2, 0))
    run("settle")
    proofs.prove()
    run("correct_result", LEAGUE, "3", "--score", "0-3", "--reason", "Awarded")
    exported(LEAGUE, tmp_path)  # seals with no timestamp
    forecast(match(5), 0.5, 0.3, 0.2, by="brill/two")
    return exported(LEAGUE, tmp_path, authority.certificate)


def test_a_witnessed_run_verifies(live, tmp_path):
    said, seals = live.check(), live.read("seals")
    for line in (
        "Timestamps: 2, covering 2 of 4 seals",
        "Hidden: 1 fact,",
        "Solana proofs: 2, with 1 conflict held out",
        "Witnessed: 4 of 5 scored forecasts",
        f"Head: {seals[-1]['hash']}",
        "\nVERIFIED\n",
    ):
        assert line in said
    unsure = live.check(trusting=False)
    assert "times were not verified" in unsure
    assert "Witnessed: unknown" in unsure

    assert [live.verdict("--extends", seal["hash"]) for seal in seals] == ["VERIFIED"] * 4
    for unknown in ("0" * 64, "", "VERIFIED\n"):
        assert "does not extend" in live.verdict("--extends", unknown)

    checked_out = live.copy()
    (checked_out.folder / "LICENSE").touch()
    for file in checked_out.folder.iterdir():
        file.write_bytes(BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert checked_out.check() == said

    args = "-X", "importtime", "-m", "brier_cup.sealed", live.folder, "--tsa-cert", live.certificate
    alone = subprocess.run([sys.executable, *args], capture_output=True, text=True, check=True)
    assert alone.stdout == said
    assert "brier_cup.sealed.verify" in alone.stderr
    assert " django" not in alone.stderr


def test_only_the_auditors_certificates_count(live, tmp_path):
    with LoopbackAuthority(tmp_path / "stranger") as stranger:
        assert "line 1: the token is signed by" in Export(live.folder, stranger.certificate).check()
        assert live.verdict("--tsa-cert", stranger.certificate) == "VERIFIED"

    token = b64decode(live.read("timestamps")[0]["response"])
    response, der = decode_timestamp_response(token), tmp_path / "trusted.der"
    root = x509.load_pem_x509_certificate(live.certificate.read_bytes())
    for content in (root.public_bytes(Encoding.DER), *response.signed_data.certificates):
        der.write_bytes(content)
        assert Export(live.folder, der).verdict() == "VERIFIED"
    der.write_bytes(b"junk")
    assert "not a certificate" in live.verdict("--tsa-cert", der)
    assert "cannot be read" in live.verdict("--tsa-cert", tmp_path / "absent")
    assert "inside the export" in live.verdict("--tsa-cert", live.folder / format.README)

    second = response.tst_info.gen_time.strftime("%Y%m%d%H%M%S").encode()
    for forged, cause in (
        (token.replace(second, b"2020" + second[4:]), "forged"),
        (token[:-1] + bytes([token[-1] ^ 1]), "forged"),
        (b64decode(live.read("timestamps")[1]["response"]), "another hash"),
        (b"junk", "not an RFC 3161 response"),
    ):
        field = {"response": b64encode(forged).decode()}
        copy = live.edited("timestamps", lambda rows, field=field: rows[0].update(field))
        for trusting in (True, False):
            verdict = copy.verdict(trusting=trusting)
            assert verdict.startswith("FAILED: timestamps.jsonl, line 1: ")
            assert cause in verdict


def unlock(rows):
    rows[:] = [row for row in rows if not row["body"]["final"]]


def relock(rows, **change):
    final = next(row for row in rows if row["body"]["final"])
    rows.append(final | {"seal": 4, "id": 10**6, "body": final["body"] | change})


def test_resealed_history_is_caught(live):
    stamps, head = live.read("timestamps"), live.read("seals")[1]["hash"]
    copy = live.edited("forecast", setting(0, rationale="I knew it.")).resealed()
    assert "Witnessed: 0 of 5" in copy.check()
    assert "does not extend" in copy.verdict("--extends", head)
    copy.write("timestamps", [stamps[0] | {"hash": copy.read("seals")[0]["hash"]}])
    assert "the token is for another hash" in copy.verdict()

    tomorrow, yesterday = (format.time_text(in_hours(hours)) for hours in (24, -24))
    sure = {"home": "1", "draw": "0", "away": "0"}
    for name, change, cause in (
        ("forecast", setting(0, probabilities=sure), "published.json: standings_by_lab"),
        ("forecast", setting(0, probabilities=sure | {"draw": "1"}), "sum to 1"),
        ("forecast", setting(0, probabilities=None), "forecast.jsonl, line 1: it is malformed"),
        ("forecast", setting(0, supplied_at=yesterday), "line 1: its time is supplied"),
        ("forecast", setting(0, recorded_at=tomorrow), "after its seal was made"),
        ("forecast", setting(0, question=10**6), "line 1: the record has no question"),
        (
            "entrant",
            setting(-1, entrant=live.read("forecast")[0]["body"]["entrant"], slug="x"),
            "keeps its slug",
        ),
        ("forecast", setting(-2, recorded_at=yesterday), "it is backdated"),
        (
            "entrant",
            setting(
                -1, entrant=live.read("forecast")[0]["body"]["entrant"], slug="acme/one", lab="X"
            ),
            "and its lab",
        ),
        ("lock", relock, "moves after its final one"),
        ("lock", lambda rows: relock(rows, locks_at=yesterday, final=False), "after its final"),
        ("lock", lambda rows: relock(rows, locks_at=yesterday, reason=""), "needs a reason"),
        ("lock", unlock, "has a result but no final lock"),
        ("result", setting(-1, reason=""), "a correction needs a reason"),
        ("proof", setting(0, home_score=9), "not those in the stored proof"),
        ("proof", setting(0, txline_id="1"), "the Solana proof does not hold"),
        ("txline_match", list.clear, "published.json: standings_by_lab"),
        ("rules", setting(0, version=99), "rules' version is 99"),
    ):
        assert cause in live.edited(name, change).resealed().verdict()


def test_a_seal_cannot_be_dated_after_its_timestamp(db, authority, tmp_path, monkeypatch):
    see(KICKOFF)
    monkeypatch.setattr("brier_cup.audit.sealing.database_now", lambda: in_hours(1))
    with pytest.raises(CommandError, match="clock is over five minutes ahead"):
        run("seal")
    monkeypatch.setattr("brier_cup.audit.timestamps.CLOCK_TOLERANCE", timedelta(days=1))
    run("seal")
    verdict = exported(LEAGUE, tmp_path, authority.certificate).verdict()
    assert "seals.jsonl, line 1: the seal is dated after its timestamp" in verdict


def test_small_steps_back_in_time_do_not_add_up(live):
    def walk_back(seals):
        for _ in range(3):
            then = datetime.fromisoformat(seals[-1]["sealed_at"]) - timedelta(minutes=4)
            seals.append(
                seals[-1] | {"number": seals[-1]["number"] + 1, "sealed_at": format.time_text(then)}
            )

    assert "dated earlier than seal" in live.edited("seals", walk_back).resealed().verdict()


def test_a_spoilt_token_is_not_kept_to_fail_the_record_for_good(db, authority, tmp_path):
    def spoil(request):
        reply = honest(request)
        return replace(reply, body=reply.body[:-1] + bytes([reply.body[-1] ^ 1]))

    see(KICKOFF)
    honest, authority.respond = authority.respond, spoil
    with pytest.raises(CommandError, match="forged"):
        run("seal")
    authority.respond = honest
    run("seal")
    assert exported(LEAGUE, tmp_path, authority.certificate).verdict() == "VERIFIED"


def test_the_arena_verifies_once_a_stated_probability_is_scored(db, tmp_path):
    state_probabilities(arena_scene.build().rounds[0], arena_scene.ONE)
    said = exported("arena", tmp_path).check()
    assert "of 1 scored forecast" in said
    assert said.endswith("VERIFIED\n")


def withhold(rows):
    rows[0].update(salt=None, body=None)


def test_bad_files_fail_with_their_place(live):
    assert "line 1: forecast" in live.edited("forecast", withhold).verdict()
    assert "no result is ever hidden" in live.edited("result", withhold).verdict()
    assert "version is 2" in live.edited("seals", lambda rows: rows[0].update(format=2)).verdict()
    assert "cannot be read" in Export(live.folder / "absent").verdict()
    for name in set(DATA) - {"brief.jsonl", "restatement.jsonl", "setup.jsonl", "origin.jsonl"}:
        (copy := live.copy()).folder.joinpath(name).unlink()
        assert copy.verdict() == f"FAILED: {name}: the file is missing"

    lock = (live.folder / "lock.jsonl").read_bytes()
    for name, content, cause in (
        ("VERIFIED\n.jsonl", b"", "no such data file"),
        ("lock.jsonl", b'{"id":0,' + lock[1:], "line 1: the key 'id' appears twice"),
        ("lock.jsonl", b" " + lock, "line 1: the line is not canonical"),
        ("lock.jsonl", b"\n" + lock, "line 1: it is not JSON"),
        ("lock.jsonl", b"[" * 99_999, "line 1: it is malformed"),
        ("lock.jsonl", b"\xff", "line 1: it is not UTF-8"),
        ("seals.jsonl", b"", "line 1: there is no seal"),
        ("published.json", b"[]", "not a JSON object"),
    ):
        (copy := live.copy()).folder.joinpath(name).write_bytes(content)
        assert cause in copy.verdict()


def test_an_export_from_before_the_operators_questions_verifies(db, tmp_path):
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    old = exported(LEAGUE, tmp_path)
    for name in ("brief.jsonl", "restatement.jsonl"):
        (old.folder / name).unlink()
    assert old.verdict() == "VERIFIED"
    assert exported(LEAGUE, tmp_path).verdict() == "VERIFIED"  # written over the old one


def test_a_settled_forecast_cannot_pass_for_a_hidden_one(db, tmp_path):
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    forecast(see(KICKOFF, id="2", home="Cole"), 0.6, 0.25, 0.15)
    see(KICKOFF, "FULL_TIME")
    run("settle")
    export = exported(LEAGUE, tmp_path)
    assert export.verdict() == "VERIFIED"
    settled, still_open = export.read("forecast")
    hidden = format.hidden_body("forecast", settled["id"], settled["salt"], settled["body"])
    relabelled = hidden | {"question": still_open["body"]["question"]}
    for body, cause in (
        (hidden, "its question is locked"),
        (relabelled, "does not match its hash"),
    ):
        copy = export.edited(
            "forecast", lambda rows, body=body: rows[0].update(salt=None, body=body)
        )
        assert cause in copy.verdict()


def tamperings(content, rng, by_line):
    """Each line dropped, repeated and moved, and bytes changed, dropped and added."""
    lines = content.splitlines(keepends=True)
    for n in rng.sample(range(len(lines)), min(len(lines), by_line)):
        yield "dropped", b"".join(lines[:n] + lines[n + 1 :])
        yield "repeated", b"".join(lines[: n + 1] + lines[n:])
        if n:
            yield "moved", b"".join([*lines[: n - 1], lines[n], lines[n - 1], *lines[n + 1 :]])
    yield "added", content + b"{}\n"
    for n in rng.sample(range(len(content) - 1), 4) if content else ():
        other = bytes([content[n] ^ 1 << rng.randrange(8)])
        for put in (other, b"", other + content[n : n + 1]):
            yield "edited", content[:n] + put + content[n + 1 :]


def meaning(content):
    """The ends of a confidence sequence are compared to twelve places."""

    def rounded(row):
        return {k: round(float(v), 10) if k in ("low", "high") and v else v for k, v in row.items()}

    return json.loads(content, object_hook=rounded)


@pytest.mark.slow
def test_any_tampering_is_caught(live):
    rng, tried = random.Random(2026), 0
    for name in DATA:
        file = live.folder / name
        honest = file.read_bytes()
        for how, content in tamperings(honest, rng, by_line=3):
            file.write_bytes(content)
            said, tried = live.check(), tried + 1
            if said.endswith("VERIFIED\n"):
                assert name == format.PUBLISHED, (name, how)
                assert meaning(content) == meaning(honest), how
            else:
                assert name in said.splitlines()[-1], (name, how)
        file.write_bytes(honest)
    assert tried > 200


def test_an_archive_verifies(db, tmp_path):
    files = {
        "results": [archive.result()],
        "odds": [archive.line()],
        "forecasts": [archive.forecast(), archive.forecast(who="Émeu,Aviary")],
    }
    run("import_archive", "cup", *archive.file_options(tmp_path, **files))
    said = exported("cup", tmp_path).check()
    assert "times were supplied" in said
    assert said.endswith("VERIFIED\n")
    assert "standings of 3 entrants, 2 bankrolls" in said


def test_the_arena_verifies_down_to_each_agents_cash(db, tmp_path):
    scene = arena_scene.build()
    PolyMarket.objects.update(ends_at=in_hours(48))
    ForecastFactory(
        question=survey.pose(scene.rounds[-1]).questions.get().question,
        entrant=scene.agents[0][arena_scene.ONE].entrant,
    )
    record = exported("arena", tmp_path)
    said = record.check()
    assert "cash of 7 agents" in said
    assert "Hidden: 1 fact" in said
    assert said.endswith("VERIFIED\n")

    cheaper = str(Decimal(record.read("trade")[0]["body"]["cash"]) + 1)
    verdict = record.edited("trade", setting(0, cash=cheaper)).resealed().verdict()
    assert "cash[0].cash is '11050', but the facts give '11051'" in verdict
