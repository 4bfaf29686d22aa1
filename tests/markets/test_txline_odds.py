import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.urls import reverse
from django.utils import timezone

from brier_cup.core import http
from brier_cup.core.claims import Claimant
from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Report
from brier_cup.core.models import JobRun
from brier_cup.demo import tournament
from brier_cup.demo import txline as demo_txline
from brier_cup.demo.espn import scoreboard
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Team, TeamAlias
from brier_cup.markets import diagnosis
from brier_cup.markets.models import Line, StreamPosition, TxFixture
from brier_cup.markets.txline import client, stream, wire
from brier_cup.markets.txline.odds import sync_txline
from brier_cup.markets.txline.quotes import Quotes
from tests.support import cup
from tests.support.factories import CompetitionFactory
from tests.support.fakes import event
from tests.support.helpers import capture, in_hours, needs_shared, run

pytestmark = pytest.mark.django_db

TOKEN = "txo-test-0123456789"
A, B, C, D = ([2000 + n, 4000, 4000 - n] for n in (0, 10, 20, 30))
HEARTBEAT = 'data: {"Ts": 1}\nevent: heartbeat\n\n'
SSE = {"Content-Type": "text/event-stream"}
ms = wire.milliseconds


def listing(start, first="Ayle", second="Brill", id=7, **more):
    names = {"Participant1": first, "Participant2": second, "Participant1IsHome": True}
    return {"FixtureId": id, "StartTime": ms(start), "Competition": "Test", **names, **more}


def quote(prices=A, ago=0, id=7, **more):
    return {
        "FixtureId": id,
        "Ts": ms(timezone.now() - timedelta(seconds=ago)),
        "SuperOddsType": "1X2_PARTICIPANT_RESULT",
        "MarketPeriod": None,
        "InRunning": False,
        "PriceNames": ["part1", "draw", "part2"],
        "Prices": prices,
        **more,
    }


def frames(*records, first_id=1):
    sent = (f"data: {json.dumps(r)}\nid: 0:{n}\n\n" for n, r in enumerate(records, first_id))
    return Response("".join(sent).encode(), headers=SSE)


def stored(**which):
    lines = Line.objects.filter(feed="txline", **which).order_by("id")
    return [[int(price * 1000) for price in line.prices.values()] for line in lines]


class FakeTxline(LoopbackServer):
    """The stream answers from `script` while it lasts, and then is down."""

    def __init__(self):
        super().__init__(self.answer)
        self.fixtures, self.odds, self.script, self.requests = [], [], [], []
        self.jwt, self.broken = f"jwt-{time.monotonic_ns()}", {}

    def asked(self, part):
        return [each for each in self.requests if part in each.path]

    def answer(self, request):
        self.requests.append(request)
        for part, response in self.broken.items():
            if part in request.path:
                return response
        if request.path == "/auth/guest/start":
            return Response({"token": self.jwt})
        if request.headers["Authorization"] != f"Bearer {self.jwt}":
            return Response(str(request.headers).encode(), 401)
        if request.headers["X-Api-Token"] != TOKEN:
            return Response(str(request.headers).encode(), 403)
        if request.path == "/api/fixtures/snapshot":
            day = int(request.query.get("startEpochDay", time.time() // 86400))
            days = range(day, day + 30)
            return Response([f for f in self.fixtures if f["StartTime"] // 86400000 in days])
        if request.path.startswith("/api/odds/snapshot/") and "asOf" in request.query:
            return Response(self.odds)
        if request.path == "/api/odds/stream":
            return self.script.pop(0) if self.script else Response(b"Down", 503)
        return Response(b"Not found", 404)


@pytest.fixture
def txline(settings):
    with FakeTxline() as fake:
        settings.TXODDS_API_ORIGIN, settings.TXODDS_API_TOKEN = fake.url, TOKEN
        yield fake


def matched(txline, hours, *status):
    kickoff = in_hours(hours)
    fixture = cup.see(kickoff, *status)
    txline.fixtures = [listing(kickoff)]
    assert not sync_txline().problems
    return fixture


# The client


def test_threads_share_one_jwt_and_one_renewal(txline):
    for sessions in (1, 2):
        txline.jwt += "x"
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(client.get, ["/fixtures/snapshot"] * 6)) == [[]] * 6
        assert len(txline.asked("/auth/")) == sessions


def test_a_401_is_retried_once(txline):
    txline.broken["/api/"] = Response(b"No", 401)
    with pytest.raises(ServiceError, match="401"):
        client.get("/fixtures/snapshot")
    assert len(txline.asked("/api/")) == 2


def test_a_403_is_not_retried_and_quotes_no_secret(txline, settings):
    settings.TXODDS_API_TOKEN = "wrong-secret"
    with pytest.raises(client.Forbidden, match="lapsed or is not for devnet") as raised:
        client.get("/fixtures/snapshot")
    assert len(txline.asked("/api/")) == 1
    assert "wrong-secret" not in str(raised.value)
    assert txline.jwt not in str(raised.value)


def test_a_404_has_its_own_error(txline):
    with pytest.raises(client.NotFound):
        client.get("/nothing")


@pytest.mark.parametrize("body", [b"<html>", [], {"token": 5}, {"token": "a\nb"}])
def test_a_bad_guest_session_is_a_service_error(txline, body):
    txline.jwt += "x"
    txline.broken["/auth/"] = Response(body)
    with pytest.raises(ServiceError):
        client.get("/fixtures/snapshot")


def test_doctor_checks_the_token(txline, settings):
    for token, text, fails in ((TOKEN, "lists 0", False), ("x", "403", True), ("", "not", False)):
        settings.TXODDS_API_TOKEN = token
        [finding] = diagnosis._txline()
        assert text in finding.text
        assert bool(finding.fix) == fails


# Matching


@pytest.mark.parametrize("flag", [True, False])
def test_the_names_decide_which_side_is_home(txline, flag):
    fixture = cup.see(cup.KICKOFF)
    txline.fixtures = [listing(cup.KICKOFF, "BRILL", " ayle", Participant1IsHome=flag)]
    txline.odds = [quote([5000, 2000, 3333], PriceNames=["draw", "part1", "part2"])]
    sync_txline()
    assert not fixture.question.tx_fixtures.get().first_is_home
    assert stored(source="TxODDS StablePrice") == [[3333, 5000, 2000]]


@pytest.mark.parametrize(
    ("hours", "about", "why"),
    [
        (2.9, {}, ""),
        (-2.9, {}, ""),
        (3.1, {}, "kickoff"),
        (0, {"first": "Ayle FC"}, "one_name"),
        (0, {"first": "Ayle FC", "second": "Bril"}, "names"),
        (0, {"GameState": 6}, "cancelled"),
    ],
)
def test_only_a_certain_fixture_is_matched(txline, hours, about, why):
    cup.see(cup.KICKOFF)
    txline.fixtures = [listing(cup.KICKOFF + timedelta(hours=hours), **about)]
    sync_txline()
    row = TxFixture.objects.get()
    assert (row.unmatched_because, row.question is None) == (why, bool(why))


def test_a_second_candidate_undoes_the_match(txline):
    fixture = matched(txline, 5)
    cup.see(fixture.kickoff, id="2", home="Brill", away="Ayle")
    sync_txline()
    assert TxFixture.objects.get(question=None).unmatched_because == "ambiguous"


def test_twins_are_unmatched_until_txline_drops_one(txline):
    fixture = matched(txline, 5)
    txline.fixtures.append(listing(fixture.kickoff, id=8))
    sync_txline()
    assert TxFixture.objects.filter(unmatched_because="duplicate", question=None).count() == 2
    del txline.fixtures[0]
    sync_txline()
    assert fixture.question.tx_fixtures.get().txline_id == 8


def test_a_match_put_off_for_months_takes_its_new_fixture(txline):
    fixture = matched(txline, 5)
    TxFixture.objects.update(start_time=in_hours(-24 * 60))
    txline.fixtures = [listing(fixture.kickoff, id=8)]
    sync_txline()
    assert fixture.question.tx_fixtures.get().txline_id == 8


def test_each_network_has_its_own_fixtures(txline, settings):
    fixture = matched(txline, 5)
    settings.TXODDS_ENV = "mainnet"
    sync_txline()
    assert fixture.question.tx_fixtures.count() == 2


def test_a_finished_match_is_matched_but_not_priced(txline):
    assert matched(txline, -24 * 27, "FULL_TIME").question.tx_fixtures.exists()
    assert not txline.asked("/odds/")


def test_the_admin_leads_from_an_unmatched_fixture_to_its_alias(txline, admin_client):
    fixture, name = cup.see(cup.KICKOFF), "<b>Ayle & Co"
    txline.fixtures = [listing(cup.KICKOFF, name)]
    sync_txline()
    page = reverse("admin:markets_txfixture_changelist")
    shown = admin_client.get(
        page, {"question__isempty": "1", "unmatched_because__exact": "one_name"}
    )
    form = reverse("admin:fixtures_app_teamalias_add") + "?alias=%3Cb%3EAyle+%26+Co"
    assert form in shown.text
    assert name not in shown.text
    assert form in admin_client.get(f"{page}{TxFixture.objects.get().pk}/change/").text
    assert 'value="&lt;b&gt;Ayle &amp; Co"' in admin_client.get(form).text
    admin_client.post(form, {"alias": name, "team": fixture.home_id})
    sync_txline()
    assert fixture.question.tx_fixtures.get().unknown_names == []


def test_a_changed_side_takes_no_price_until_it_is_rematched(txline):
    kickoff = matched(txline, 0.1).kickoff
    quotes = Quotes(list(TxFixture.objects.all()), Report())
    swapped = cup.see(kickoff, home="Brill", away="Ayle")
    quotes.offer(quote())
    quotes.store_all()
    assert stored() == []
    txline.odds = [quote()]
    sync_txline()
    assert stored(question=swapped.question) == [A[::-1]]


def test_a_bad_fixture_spoils_only_itself(txline):
    cup.see(cup.KICKOFF)
    bad = [None, {}, listing(cup.KICKOFF, id=2**70), listing(cup.KICKOFF, id=3, StartTime=10**30)]
    good = [listing(cup.KICKOFF), listing(cup.KICKOFF, "N\x00L", id=4, Competition=None)]
    txline.broken["/fixtures/"] = Response(bad + good)
    report = sync_txline()
    assert (len(report.problems), report.summary) == (4, "TxLINE: matched 1 of 2 fixtures.")


# Snapshots


@pytest.mark.parametrize(
    ("about", "broken"),
    [
        ({"MarketPeriod": "half=1"}, False),
        ({"MarketPeriod": "et"}, False),
        ({"SuperOddsType": "OVERUNDER_PARTICIPANT_GOALS"}, False),
        ({"Prices": []}, False),
        ({"InRunning": True}, False),
        ({"FixtureId": 8}, False),
        ({"FixtureId": [7]}, True),
        ({"Prices": [0, 0, 0]}, True),
        ({"Prices": [1100, 1100, 1100]}, True),
        ({"Prices": [2000, 2000]}, True),
        ({"Prices": ["2000", None, 10**400]}, True),
        ({"PriceNames": ["part1", "part1", "draw"]}, True),
        ({"InRunning": None}, True),
        ({"Ts": ms(in_hours(2))}, True),
    ],
)
def test_only_a_sound_full_match_quote_is_a_line(txline, about, broken):
    matched(txline, 5)
    txline.odds = [quote(A, ago=9), quote(B, **about)]
    assert bool(sync_txline().problems) == broken
    assert stored() == [A]


def test_an_older_quote_never_follows_a_newer(txline):
    matched(txline, 5)
    for odds in ([quote(A, 30), quote(B, 40)], [quote(A, 10)], [quote(C, 20)]):
        txline.odds = odds
        sync_txline()
    assert stored() == [A]


def test_a_quote_from_after_txlines_start_is_not_pre_match(txline):
    cup.see(in_hours(1))
    txline.fixtures, txline.odds = [listing(in_hours(-0.01))], [quote(A, 60), quote(B)]
    sync_txline()
    assert stored() == [A]


@pytest.mark.parametrize(("status", "lines"), [("SCHEDULED", []), ("FIRST_HALF", [B])])
def test_after_the_lock_only_a_match_in_play_is_priced(txline, status, lines):
    txline.odds = [quote(A, 600), quote(B, InRunning=True)]
    matched(txline, -0.1, status)
    assert stored() == stored(in_play=True) == lines


def test_odds_are_asked_for_within_the_window_or_a_day(txline):
    competition = matched(txline, 30).competition
    assert not txline.asked("/odds/")
    competition.window_hours = 48
    competition.save()
    sync_txline()
    assert txline.asked("/odds/")


def test_one_matchs_failure_spares_the_next(txline):
    cup.see(cup.KICKOFF)
    cup.see(cup.KICKOFF, id="2", home="Cole")
    txline.fixtures = [listing(cup.KICKOFF), listing(cup.KICKOFF, "Cole", id=8)]
    txline.odds, txline.broken["snapshot/7"] = [quote(id=8)], Response({"not": "a list"})
    assert len(sync_txline().problems) == 1
    assert stored() == [A]


def test_an_outage_is_logged_and_leaves_espn_alone(txline, espn):
    fixture = matched(txline, 5)
    espn.events = [event(fixture.kickoff, odds=("+120", "+250", "+300"))]
    txline.broken["/"] = Response(b"Down", 503)
    with pytest.raises(CommandError, match="TxLINE failed"):
        run("sync_odds")
    assert Line.objects.latest("id").prices["home"] == Decimal("2.2")
    assert fixture.question.tx_fixtures.exists()
    assert JobRun.objects.get(job="sync_fixtures").ok
    assert not JobRun.objects.filter(job="sync_odds").latest("id").ok


def test_nothing_is_asked_without_a_token(txline, settings):
    matched(txline, 0.1)
    settings.TXODDS_API_TOKEN, txline.requests = "", []
    sync_txline()
    stream.follow_stream()
    assert not txline.requests


# The stream


@pytest.mark.parametrize(
    ("hours", "status", "wanted"),
    [(5, "SCHEDULED", 0), (0.1, "SCHEDULED", 1), (-1, "SECOND_HALF", 1), (-2, "FULL_TIME", 0)],
)
def test_the_stream_is_wanted_around_play(txline, hours, status, wanted):
    matched(txline, hours, status)
    assert stream.wanted() == wanted


@pytest.mark.parametrize(
    ("hours", "status", "kept"),
    [(0.2, "SCHEDULED", [A, D]), (0.03, "SCHEDULED", [A, B, C, D]), (-1, "FIRST_HALF", [A, D])],
)
def test_quotes_are_thinned_except_before_the_lock_and_the_last_is_kept(
    txline, hours, status, kept
):
    matched(txline, hours, status)
    txline.script = [frames(*(quote(each, InRunning=hours < 0) for each in (A, B, C, D, [])))]
    stream.follow_stream()
    assert stored() == kept


def test_a_held_quote_is_stored_when_its_time_comes(txline, settings):
    matched(txline, -1, "FIRST_HALF")
    quotes = Quotes(list(TxFixture.objects.all()), Report())
    for prices in (A, B):
        quotes.offer(quote(prices, InRunning=True))
        quotes.store_due()
    assert stored() == [A]
    settings.POLL_SECONDS = 0
    quotes.store_due()
    assert stored() == [A, B]


def test_it_resumes_after_a_drop_and_between_runs(txline):
    matched(txline, 0.03)
    cut = Response(HEARTBEAT.encode() + b'id: 0:9\ndata: {"Fixt', headers=SSE)
    txline.script = [frames(quote(A)), cut, frames(quote(B), first_id=2)]
    stream.follow_stream()
    resumed = [each.headers["Last-Event-ID"] for each in txline.asked("stream")]
    assert (resumed[:4], stored()) == ([None, "0:1", "0:1", "0:2"], [A, B])
    stream.follow_stream()
    assert txline.asked("stream")[len(resumed)].headers["Last-Event-ID"] == "0:2"
    StreamPosition.objects.update(reached_at=in_hours(-1))
    stream.follow_stream()
    assert txline.asked("stream")[-1].headers["Last-Event-ID"] is None


def test_a_bad_frame_spoils_only_itself(txline):
    matched(txline, 0.1)
    junk = b"data: {oops\nid: \xff\n\ndata: 5\n\n: comment\n\n" + HEARTBEAT.encode()
    txline.script = [Response(junk + frames(quote(A)).body, headers=SSE)]
    stream.follow_stream()
    assert stored() == [A]
    assert "not JSON" in JobRun.objects.get(job="stream_odds").problems


@pytest.mark.parametrize(
    ("reply", "tries", "problem"),
    [
        (Response(b"", 503), 3, "HTTP 503"),
        (Response(b"", 403), 1, "lapsed"),
        (Response([]), 3, "not an event stream"),
        (Response(b"", headers=SSE), 3, "hung up"),
        (Response(b"data: " + b"x" * 5000, headers=SSE), 3, "is over"),
        (Response(b"", headers=SSE, delay=5), 1, "heartbeat"),
    ],
)
def test_snapshots_cover_for_a_stream_that_is_down(txline, monkeypatch, reply, tries, problem):
    monkeypatch.setattr(http, "LARGEST_BODY", 4000)
    monkeypatch.setattr(stream, "LONGEST_SILENCE", 2)
    matched(txline, 0.1)
    txline.odds, txline.broken["stream"] = [quote()], reply
    stream.follow_stream()
    assert (stored(), len(txline.asked("stream"))) == ([A], tries)
    assert problem in JobRun.objects.get(job="stream_odds").problems


def test_the_stream_renews_its_jwt(txline):
    client.get("/fixtures/snapshot")
    txline.jwt, txline.script = "renewed", [frames(quote())]
    assert [each.id for each in client.events("/odds/stream") if each] == ["0:1"]


def test_a_run_ends_on_time_though_the_stream_stays_open(txline, monkeypatch):
    monkeypatch.setattr(stream, "RUN_SECONDS", 1)
    matched(txline, 0.1)
    txline.script = [Response(frames(quote()).body, headers=SSE, delay=20)]
    stream.follow_stream()
    assert stored() == []
    assert JobRun.objects.get(job="stream_odds").ok


def test_only_one_run_follows_the_stream(txline):
    matched(txline, 0.1)
    with Claimant() as other, other.claim("txline:stream"):
        stream.follow_stream()
    assert not txline.asked("stream")


# The simulated world


def test_the_demos_fixtures_match_and_are_priced(settings, monkeypatch):
    opened_at = timezone.now().replace(microsecond=0) + timedelta(seconds=30)

    def world(request):
        service = demo_txline.respond if "/txline/" in request.path else scoreboard
        return service(request, opened_at, timezone.now())

    monkeypatch.setattr(stream, "RUN_SECONDS", 3)
    settings.POLL_SECONDS = settings.BACKOFF_SECONDS = 0.5
    demo = CompetitionFactory(slug=tournament.SLUG, kind="demo", following=True)
    with LoopbackServer(world) as server:
        settings.ESPN_BASE_URL = f"{server.url}/soccer"
        settings.TXODDS_API_ORIGIN = f"{server.url}/txline"
        settings.TXODDS_API_TOKEN = demo_txline.TOKEN
        sync.sweep(demo)
        assert not sync_txline().problems
        unmatched = TxFixture.objects.filter(question=None)
        assert {name for row in unmatched for name in row.unknown_names} == {"Sao Verano"}
        stream.follow_stream()
        TeamAlias.objects.create(team=Team.objects.get(name="São Verano"), alias="Sao Verano")
        sync_txline()

    assert (TxFixture.objects.count(), unmatched.all().count()) == (60, 0)
    assert JobRun.objects.get(job="stream_odds").ok
    assert StreamPosition.objects.exists()
    assert len(stored(in_play=True, source="Simulated StablePrice")) > 1
    for match in tournament.edition(opened_at, 0)[57:60]:
        row = TxFixture.objects.get(txline_id=tournament.fixture_id(match))
        assert row.first_is_home == tournament.home_is_first(match)
        prices = row.question.lines.filter(feed="txline").latest("id").prices
        implied = {side: float(1 / price) for side, price in prices.items()}
        assert sum(implied.values()) == pytest.approx(1, abs=0.002)
        truth = tournament.true_chances(match.home.team, match.away.team)
        assert implied == pytest.approx(truth, abs=0.06)


# The captures


@needs_shared
@pytest.mark.parametrize(("name", "count"), [("", 9), ("-worldcup", 7)])
def test_captured_fixtures_are_read(txline, name, count):
    txline.broken["/fixtures/"] = Response(capture(f"txline/feed/fixtures-snapshot{name}.json"))
    assert not sync_txline().problems
    assert TxFixture.objects.count() == count


@needs_shared
def test_the_captured_stream_has_four_full_match_quotes():
    records = capture("txline/feed/odds-stream-18257739.json")
    assert sum(wire.read_quote(each) is not None for each in records) == 4


@needs_shared
@pytest.mark.parametrize(
    ("name", "start", "line"),
    [
        ("snapshot-18257865", None, [1952, 4204, 4005]),
        ("kickoff-18209181", 1783627200000, [1622, 4171, 6960]),
        ("kickoff-18222446", 1783818000000, [1783, 3522, 6441]),
    ],
)
def test_captured_odds_give_the_closing_line(txline, name, start, line):
    records = capture(f"txline/feed/odds-{name}.json")
    # Moved in time, so that the match starts now for TxLINE and is still open for us.
    now = timezone.now()
    shift = ms(now) - (start or max(each["Ts"] for each in records) + 1)
    moved = [each | {"Ts": each["Ts"] + shift} for each in records]
    cup.see(in_hours(1))
    txline.fixtures, txline.odds = [listing(now, id=records[0]["FixtureId"])], moved
    assert all("future" in problem for problem in sync_txline().problems)
    assert stored() == [line]
