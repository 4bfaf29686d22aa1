"""Seals and timestamps, on a real database and with a real authority."""

import subprocess
import threading
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from hashlib import sha256

import pytest
import rfc8785
from django.apps import apps
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.models import Value
from django.db.models.functions import Concat
from django.test.utils import CaptureQueriesContext
from hypothesis import example, given
from hypothesis import strategies as st
from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from brier_cup.audit import job, kinds, sealing
from brier_cup.audit.heads import head
from brier_cup.audit.models import Note, Seal, SealedFact, Timestamp
from brier_cup.audit.sealing import seal_new, statement
from brier_cup.audit.witness import witnessed
from brier_cup.config import tasks
from brier_cup.core.facts import Fact
from brier_cup.core.models import JobRun
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.demo.world import World
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.models import Competition, Question, Team
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.markets.models import TxFixture
from brier_cup.sealed import format
from brier_cup.sealed.verify import verify
from brier_cup.settlement.loading import load_questions
from tests.support import arena_scene, zero_scene
from tests.support.cup import KICKOFF, forecast, see
from tests.support.factories import (
    CompetitionFactory,
    LockFactory,
    QuestionFactory,
    TimestampFactory,
    TxFixtureFactory,
)
from tests.support.helpers import in_hours, run

pytestmark = pytest.mark.django_db

EVEN = 0.4, 0.3, 0.3


def last_sealed():
    return sorted(Seal.objects.latest("pk").facts.values_list("kind", flat=True))


def test_every_fact_has_a_kind():
    facts = {each for each in apps.get_models() if issubclass(each, Fact)}
    assert facts - {Seal, SealedFact, Note, Timestamp} == set(kinds.MODELS.values())
    assert kinds.MODELS.keys() == format.FACTS.keys()


def test_a_hash_is_of_exactly_these_bytes():
    values = datetime(2026, 1, 2, tzinfo=UTC), Decimal("100.500"), [0.1, 2**53, "é", None], 7
    body = format.body_of(("at", "cash", "more", "txline_id"), values)
    spelled = (
        '{"body":{"at":"2026-01-02T00:00:00.000000Z","cash":"100.5",'
        '"more":["0.1","9007199254740992","é",null],"txline_id":"7"},'
        '"id":1,"kind":"trade","salt":"00"}'
    )
    assert format.fact_hash("trade", 1, "00", body) == sha256(spelled.encode()).hexdigest()


def test_a_chain_grows_only_by_what_is_new():
    match = see(KICKOFF)
    forecast(match, *EVEN)
    assert head(match.competition) is None
    assert seal_new(match.competition)
    assert seal_new(match.competition) == 0
    forecast(match, *EVEN)
    assert seal_new(match.competition) == 1
    first, second = Seal.objects.order_by("number")
    assert (first.previous, second.previous, second.number) == ("", first.hash, 2)
    assert format.seal_hash(statement(second)) == second.hash


def test_a_fact_with_a_lower_id_is_still_found():
    match = see(KICKOFF)
    forecast(match, *EVEN, id=900)
    seal_new(match.competition)
    forecast(match, *EVEN, id=800)
    seal_new(match.competition)
    assert last_sealed() == ["forecast"]


def test_a_fact_committed_after_a_later_one_is_still_found(committed_db):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite commits in order")
    match, stored, sealed = see(KICKOFF), threading.Event(), threading.Event()
    forecast(match, *EVEN)

    def slowly():
        try:
            with transaction.atomic():
                LockFactory(question=match.question, locks_at=KICKOFF)
                stored.set()
                sealed.wait(60)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(slowly)
        assert stored.wait(60)
        see(KICKOFF, id="2", home="Cole")
        seal_new(match.competition)
        assert not sealing.with_news([match.competition])
        sealed.set()
    assert sealing.with_news([match.competition])
    assert (seal_new(match.competition), last_sealed()) == (1, ["lock"])


def test_an_idle_chain_searches_no_table_of_facts():
    match = see(KICKOFF)
    forecast(match, *EVEN)
    seal_new(match.competition)
    with CaptureQueriesContext(connection) as queries:
        assert sealing.with_news([match.competition]) == []
    assert not [each for each in queries if "audit_sealedfact" in each["sql"]]
    Team.objects.update(name=Concat("name", Value(" United")))
    assert sealing.with_news([match.competition]) == [match.competition]


def test_others_can_write_while_facts_are_hashed(committed_db):
    match = see(KICKOFF)

    def write():
        try:
            return forecast(match, *EVEN)
        finally:
            connection.close()

    def read():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(write).result()
        return Forecast.everything.count()

    assert sealing.seal_and_read(match.competition, read)[2] == 0
    assert "forecast" not in last_sealed()
    seal_new(match.competition)
    assert "forecast" in last_sealed()


def test_only_a_live_backlog_is_kept_in_one_seal(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(sealing, "MOST_FACTS", 7)
    settings.DEMO_MODE = True
    arena_scene.build()
    run("export_record", "arena", str(tmp_path))
    arena = Competition.everything.get(slug="arena")
    assert arena.seals.count() > 3
    assert not any(kinds.unsealed(kind, arena).exists() for kind in format.KINDS)
    assert verify(tmp_path).number == arena.seals.count()

    live = CompetitionFactory(slug="live")
    Question.objects.bulk_create(Question(competition=live, outcomes=[]) for _ in range(20))
    assert seal_new(live) > 20
    assert live.seals.count() == 1


@given(
    st.recursive(
        st.none() | st.booleans() | st.text() | st.integers(-(2**54), 2**54) | st.floats(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
        max_leaves=6,
    )
)
@example({"\U0001f600": 1, "\uffff": "\x7f\x1f\u2028"})
@example([2**53])
@example(["".join(map(chr, range(0x300))), -(2**64)])
@example("".join(map(chr, range(0x300))))
@example("\ud800")
def test_canonical_json_is_the_rfcs(value):
    try:
        expected = rfc8785.dumps(value)
    except rfc8785.CanonicalizationError:
        with pytest.raises(rfc8785.CanonicalizationError):
            format.canonical(value)
    else:
        assert format.canonical(value) == expected


def test_a_later_seal_with_an_earlier_timestamp_is_the_witness():
    match, made = see(KICKOFF), []
    for seconds in (50, None, 20, 90):
        made.append(forecast(match, *EVEN))
        seal_new(match.competition)
        if seconds:
            time = made[0].recorded_at + timedelta(seconds=seconds)
            TimestampFactory(seal=Seal.objects.latest("pk"), time=time)
    seen = witnessed(each.pk for each in made)
    assert [(seen[each.pk] - made[0].recorded_at).seconds for each in made] == [20, 20, 20, 90]


def test_context_is_noted_again_when_it_changes():
    match = see(KICKOFF)
    forecast(match, *EVEN)
    TxFixtureFactory(txline_id=7, start_time=KICKOFF, question=match.question)
    seal_new(match.competition)
    Entrant.objects.update(name="Renamed")
    TxFixture.objects.all().delete()
    seal_new(match.competition)
    assert last_sealed() == ["entrant", "txline_match"]
    assert Note.objects.filter(kind="txline_match").latest("pk").body["fixtures"] == []


def test_every_fact_is_in_some_chain_and_the_roster_in_each(authority):
    arena_scene.build()
    mine, _ = see(KICKOFF), see(KICKOFF, league="test.2")
    competitions.follow("empty.1")
    forecast(mine, *EVEN)
    zero_scene.answer(zero_scene.pose(claim=[0.9]), 0.5, 0.5)
    run("seal")
    chains = sorted(Seal.objects.values_list("competition__slug", flat=True))
    assert chains == ["arena", "brier-zero", "test.1", "test.2"]
    for kind, model in kinds.MODELS.items():
        copies = 4 if kind == "roster_change" else 1
        assert SealedFact.objects.filter(kind=kind).count() == copies * model.objects.count(), kind


def test_racing_sealers_make_one_chain(committed_db):
    match, together = see(KICKOFF), threading.Barrier(4)
    forecast(match, *EVEN)

    def race(_):
        try:
            together.wait()
            for _ in range(3):
                forecast(match, *EVEN)
                seal_new(match.competition)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(race, range(4)))
    chain = list(Seal.objects.order_by("number"))
    assert [each.previous for each in chain] == ["", *(each.hash for each in chain[:-1])]
    assert SealedFact.objects.filter(kind="forecast").count() == 13


def test_a_real_authority_witnesses_a_forecast(authority, tmp_path, django_assert_num_queries):
    match = see(KICKOFF)
    made = forecast(match, *EVEN)
    run("seal")
    stamp = Timestamp.objects.get()
    (tmp_path / "reply").write_bytes(b64decode(stamp.response))
    check = ["-digest", stamp.seal.hash, "-in", tmp_path / "reply"]
    subprocess.run(
        ["openssl", "ts", "-verify", *check, "-CAfile", authority.certificate], check=True
    )

    later = forecast(match, *EVEN)
    run("seal")
    unsealed = forecast(match, *EVEN)
    records = load_questions(Question.objects.all())
    with django_assert_num_queries(2):
        found = witnessed([made.pk, later.pk, unsealed.pk], records)
    assert found == {made.pk: stamp.time, later.pk: Timestamp.objects.latest("pk").time}


def test_only_a_stamped_forecast_seen_before_its_lock_is_witnessed():
    slow, slipped = see(KICKOFF), see(in_hours(-1), id="2", home="Cole")
    forecast(slow, *EVEN), forecast(slipped, *EVEN)
    later = dict.fromkeys(("scheduled_at", "locks_at"), in_hours(9))
    LockFactory(question=slipped.question, **later)
    demo = CompetitionFactory(slug="demo", kind="demo")
    slow.question = QuestionFactory(competition=demo, outcomes=[])
    LockFactory(question=slow.question, **later)
    forecast(slow, *EVEN, supplied_at=in_hours(-1))
    for competition in (slow.competition, demo):
        seal_new(competition)
        TimestampFactory(seal=competition.seals.get(), time=KICKOFF + timedelta(minutes=1))
    assert witnessed(Forecast.objects.values_list("pk", flat=True)) == {}


def test_an_outage_delays_no_seal_and_one_later_timestamp_covers_all(authority, settings):
    match, working = see(KICKOFF), settings.TSA_URL
    settings.TSA_URL = "http://127.0.0.1:0/key-in-the-path"
    made = []
    for _ in range(2):
        made.append(forecast(match, *EVEN).pk)
        with pytest.raises(CommandError, match=r"from 127\.0\.0\.1: could not connect"):
            run("seal")
    assert not JobRun.objects.filter(job="seal").latest("pk").ok
    now = head(match.competition)
    assert (now.number, now.unstamped, now.timestamped_at, witnessed(made)) == (2, 2, None, {})

    settings.TSA_URL = working
    run("seal"), run("seal")
    time = Timestamp.objects.get().time
    assert head(match.competition) == replace(now, unstamped=0, timestamped_at=time)
    assert witnessed(made) == dict.fromkeys(made, time)


@pytest.mark.parametrize(
    "cause", ["HTTP 500", "not an RFC 3161", "it refused", "another hash", "another request"]
)
def test_a_bad_reply_is_not_stored(authority, cause):
    seal_new(see(KICKOFF).competition)

    def stamped(data, algorithm=HashAlgorithm.SHA256):
        query = TimestampRequestBuilder(data, algorithm).build().as_bytes()
        return Response(authority.signer.stamp(query))

    reply = {
        "HTTP 500": Response(b"", 500),
        "not an RFC 3161": Response(b"<html>"),
        "it refused": stamped(b"other", HashAlgorithm.SHA512),
        "another hash": stamped(b"other"),
        "another request": stamped(format.seal_bytes(statement(Seal.objects.get()))),
    }[cause]
    authority.respond = lambda request: reply
    with pytest.raises(CommandError, match=cause):
        run("seal")
    assert not Timestamp.objects.exists()


def test_no_transaction_is_open_while_the_authority_is_asked(authority, committed_db):
    see(KICKOFF)
    asking, seen = transaction.get_connection(), []
    authority.respond = lambda request: (
        seen.append(asking.in_atomic_block) or authority.signer.respond(request)
    )
    run("seal")
    assert seen == [False]


def test_polling_seals_just_before_a_lock(authority, monkeypatch):
    woken = []
    monkeypatch.setattr(tasks, "wake", lambda job, *_: woken.append(job))
    forecast(see(KICKOFF), *EVEN)
    assert not job.is_urgent()
    soon = see(in_hours(1 / 60), id="2", home="Cole")
    tasks.poll_feeds()
    assert "seal" in woken
    seal_new(soon.competition)
    assert job.is_urgent()  # sealed, but not yet witnessed
    tasks.seal()
    assert not job.is_urgent()
    forecast(soon, *EVEN)
    assert job.is_urgent()


def test_the_demo_has_an_authority_or_says_why_not(authority, settings, tmp_path, monkeypatch):
    settings.DATA_DIR, match = tmp_path, see(KICKOFF)
    with LoopbackServer(World().respond) as world:
        settings.TSA_URL = f"{world.url}/tsa"
        run("seal")
        assert (tmp_path / "tsa" / "ca.pem").exists()
        forecast(match, *EVEN)
        monkeypatch.setenv("PATH", str(tmp_path))
        with pytest.raises(CommandError, match="HTTP 503"):
            run("seal")
