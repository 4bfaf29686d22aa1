"""A chain on loopback, and matches to prove against it."""

from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import call_command

from brier_cup.chain.proof import Variant
from brier_cup.demo import solana, tournament, txline
from brier_cup.demo.loopback import LoopbackServer
from tests.support.cup import KICKOFF, LEAGUE, forecast, match, see
from tests.support.factories import TxFixtureFactory
from tests.support.helpers import by_entrant, run

OPENED = datetime(2026, 1, 1, tzinfo=UTC)
PLAYED = [each for n in range(2) for each in tournament.edition(OPENED, n)]
BADGE = "Score verified on Solana"


def one(condition):
    return next(each for each in PLAYED if condition(each))


# Participant 1 is the away side, so a score read the wrong way round would show.
HOME_WIN = one(lambda m: m.group and m.winner == "home" and not tournament.home_is_first(m))


class Chain(LoopbackServer):
    def __init__(self):
        super().__init__(self.answer)
        self.now, self.meddle = OPENED, lambda request, response: response
        self.variant = Variant.V1

    def answer(self, request):
        if request.path.startswith("/solana"):
            return self.meddle(request, solana.respond(request, OPENED, self.now))
        return self.meddle(
            request, txline.respond(request, OPENED, self.now, lambda _: self.variant)
        )


@pytest.fixture
def chain(committed_db, settings):
    with Chain() as server:
        settings.TXODDS_API_TOKEN = "simulated-key"
        settings.TXODDS_API_ORIGIN = f"{server.url}/txline"
        settings.SOLANA_RPC_URL = f"{server.url}/solana"
        yield server


def settle(played=HOME_WIN, score=None, *, status="FULL_TIME", tx=None, **about):
    """ESPN's account of a match, matched to TxLINE's."""
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    fixture = see(KICKOFF, status, score or played.score(), **about)
    run("settle")
    tx = tx or {
        "txline_id": tournament.fixture_id(played),
        "first_is_home": tournament.home_is_first(played),
    }
    TxFixtureFactory(start_time=KICKOFF, question=fixture.question, **tx)


def state():
    return match()["verification"]["state"]


def scored():
    return by_entrant("standings", LEAGUE)["acme/one"]["n"]


def verify(*args):
    """The exit code and the last line."""
    out = StringIO()
    try:
        call_command("verify_settlement", *map(str, args), stdout=out)
    except SystemExit as stopped:
        assert "VERIFIED" not in out.getvalue()
        return stopped.code, out.getvalue().splitlines()[-1]
    return 0, out.getvalue().splitlines()[-1]
