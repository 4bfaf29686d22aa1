"""An endpoint that is gone is told to the operator at once. What is only not there yet is not."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from brier_cup.audit.job import seal
from brier_cup.core.http import Gone
from brier_cup.core.jobs import Report, logged
from brier_cup.core.models import JobRun
from brier_cup.demo import tournament
from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.predict import predict
from brier_cup.markets.models import PolyMarket
from brier_cup.markets.polymarket import catalogue, prices
from brier_cup.markets.txline import client
from brier_cup.markets.txline.odds import sync_txline, take_snapshots
from brier_cup.markets.txline.wire import milliseconds
from brier_cup.monitoring import troubles
from brier_cup.settlement import proofs
from brier_cup.settlement.models import ProofAttempt
from tests.support import polymarket as arena
from tests.support.cup import KICKOFF, model, see
from tests.support.factories import TxFixtureFactory
from tests.support.football_data import download
from tests.support.helpers import in_hours, run
from tests.support.polymarket import row
from tests.support.proofs import HOME_WIN, one, settle, state

pytestmark = pytest.mark.usefixtures("workers")


PROOFS = "TxLINE's /scores/stat-validation-v4"
ANOTHER = one(lambda each: each.group and each != HOME_WIN)


def gone():
    keys = troubles.current()
    return [key.removeprefix("endpoint_gone:") for key in keys if key.startswith("endpoint_gone:")]


@pytest.fixture
def service(committed_db):
    """Gives one answer to everything."""
    with LoopbackServer(lambda _: Response(b"", server.status)) as server:
        yield server


def refuse(chain, status, *, minutes_ago=1, only=None):
    """No proofs, for matches that were finalised that long ago."""

    def meddle(request, response):
        if "scores/snapshot" in request.path and response.status == 200:
            then = milliseconds(timezone.now() - timedelta(minutes=minutes_ago))
            return Response([each | {"Ts": then} for each in response.body])
        chosen = only is None or request.query.get("fixtureId") == str(tournament.fixture_id(only))
        return Response(b"", status) if "stat-validation" in request.path and chosen else response

    chain.meddle = meddle


def prove_one_and_settle_another():
    settle()
    run("prove")
    fixture = see(KICKOFF, "FULL_TIME", ANOTHER.score(), id="2", home="Cray", away="Dell")
    run("settle")
    listed = {"txline_id": tournament.fixture_id(ANOTHER), "start_time": KICKOFF}
    TxFixtureFactory(question=fixture.question, **listed)


@pytest.mark.parametrize(
    ("status", "minutes_ago", "expected"),
    [(404, 1, []), (404, 31, [PROOFS]), (404, 30 * 24 * 60, []), (410, 1, [PROOFS]), (503, 31, [])],
)
def test_the_first_proof_goes_by_the_clock(chain, status, minutes_ago, expected):
    settle()
    refuse(chain, status, minutes_ago=minutes_ago)
    proofs.prove()
    assert (gone(), state()) == (expected, "awaiting_proof")


def test_a_proof_that_was_served_before_tells_at_once(chain):
    prove_one_and_settle_another()
    for status in (404, 500):
        refuse(chain, status, minutes_ago=90, only=ANOTHER)
        assert (proofs.prove().problems, gone()) == ([], [])
    refuse(chain, 404)
    proofs.prove()
    assert gone() == [PROOFS]


def test_the_operator_hears_once_and_no_match_is_given_up(chain, hook, admin_client):
    settle()
    honest = chain.meddle
    refuse(chain, 410)
    proofs.prove(scheduled=True)
    [(kind, text)] = hook.hears()
    assert kind == "endpoint_gone"
    assert "stat-validation-v4 is gone (HTTP 410)" in text
    assert "is gone (HTTP 410). Check its address" in admin_client.get("/admin/").text

    ProofAttempt.objects.update(first_tried_at=in_hours(-15 * 24))
    proofs.prove(scheduled=True)
    assert (gone(), hook.hears(), state()) == ([PROOFS], [], "awaiting_proof")
    chain.meddle = honest
    proofs.prove(scheduled=True)
    assert (gone(), state()) == ([], "verified")


@pytest.mark.parametrize(
    ("reply", "is_gone"),
    [
        (Response({"error": {"code": -32601}}), True),
        (Response(b"", 410), True),
        (Response({"error": {"code": -32005}}), False),
        (Response({"result": {"value": None}}), False),
    ],
)
def test_solana(chain, reply, is_gone):
    chain.meddle = lambda request, response: reply if request.path == "/solana" else response
    settle()
    proofs.prove()
    assert gone() == ["the Solana node's getAccountInfo"] * is_gone


def test_txlines_fixtures_and_odds(chain):
    chain.meddle = lambda request, reply: Response(b"", 404) if "/api/" in request.path else reply
    sync_txline()
    assert gone() == ["TxLINE's /fixtures/snapshot"]

    with pytest.raises(Gone, match="odds/stream"):
        list(client.events("/odds/stream"))

    listed = TxFixtureFactory(txline_id=1, start_time=in_hours(1))
    for quoted_at, told in ((None, False), (timezone.now(), True)):
        listed.quoted_at = quoted_at
        with logged("sync_odds", "txline") as report:
            take_snapshots([listed], report)
        assert gone() == ["TxLINE's /odds/snapshot"] * told


@pytest.mark.parametrize(("status", "is_gone"), [(404, True), (301, True), (429, False)])
def test_espn_the_authority_and_openrouter(service, settings, status, is_gone):
    service.status = status
    settings.ESPN_BASE_URL = settings.TSA_URL = settings.OPENROUTER_BASE_URL = service.url
    see(KICKOFF)
    with pytest.raises(CommandError):
        run("sync_fixtures")
    seal()
    Catalogue.current(Report())
    assert set(gone()) == (
        {"ESPN's scoreboard", "timestamps", "OpenRouter's /models"} if is_gone else set()
    )
    JobRun.objects.update(finished_at=in_hours(-25))
    assert gone() == []


@pytest.mark.parametrize(("status", "is_gone"), [(410, True), (308, True), (404, False)])
def test_the_call_to_a_model(openrouter, status, is_gone):
    model(), see(KICKOFF)
    openrouter.usual = Response(b"", status)
    assert predict().problems
    assert gone() == ["calls to acme/one"] * is_gone


def test_espns_400_is_a_mistyped_league_only_until_it_has_served_it(service, settings):
    service.status, settings.ESPN_BASE_URL = 400, service.url
    see(KICKOFF)
    for synced_at, expected in ((None, []), (in_hours(-1), ["ESPN's scoreboard"])):
        Competition.objects.update(synced_at=synced_at)
        with pytest.raises(CommandError):
            run("sync_fixtures")
        assert gone() == expected


def refreshed():
    with logged("check_resolutions") as report:
        catalogue.refresh(PolyMarket.objects.order_by("pk"), report, arena.NOW)
    return list(PolyMarket.objects.order_by("pk").values_list("state", flat=True))


def test_polymarket_withdraws_no_market_when_its_endpoint_goes(poly):
    arena.sync(poly, row(1), row(2))
    poly.broken = {f"/gamma/markets/{n}": Response({}, 404) for n in (1, 2)}
    assert (refreshed(), gone()) == (["open", "open"], ["one Polymarket market"])

    poly.broken, poly.rows, poly.clob["0x2"] = {}, [row(2)], {}
    assert (refreshed(), gone()) == (["closed", "open"], [])
    poly.clob = {}
    refreshed()
    assert gone() == ["a market's winner on Polymarket"]


def test_polymarkets_list_and_books(poly):
    arena.sync(poly, row())
    poly.broken = dict.fromkeys(("/gamma/markets/keyset", "/clob/books"), Response({}, 404))
    with logged("sync_markets") as report:
        catalogue.sync_top(report)
        prices.reprice(PolyMarket.objects.all(), report)
    assert gone() == ["Polymarket's list of markets", "Polymarket's order books"]


def test_football_data(site, db):
    with pytest.raises(CommandError, match="files is gone"):
        download("E1", 2025)
    site.files["/mmz4281/2324/E0.csv"] = b"Div"
    with pytest.raises(CommandError, match="Perhaps that season is not published"):
        download("E1", 2025)
