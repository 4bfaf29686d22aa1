"""The `winner` market, from its price to the verifier."""

import json
from decimal import Decimal

import pytest

from brier_cup.backoffice.forms.results import Correct
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.models import Fixture, Question, Status, Team
from brier_cup.fixtures_app.questions import pose
from brier_cup.markets.lines import record_line
from brier_cup.maths import kelly, markets
from brier_cup.maths.markets import AWAY, HOME, MarketType, outcome_of, posed_by
from brier_cup.maths.probabilities import market_of
from brier_cup.maths.scoring import score_all
from brier_cup.settlement import results
from brier_cup.settlement.loading import load_questions
from tests.support.bots import Player, item
from tests.support.cup import KICKOFF, polled_until_now
from tests.support.exports import exported, setting
from tests.support.helpers import rows

pytestmark = pytest.mark.django_db

LEAGUE, WINNER = "nfl", markets.MARKET_TYPES["winner"]
MONEYLINE = {HOME: Decimal("1.5"), AWAY: Decimal("2.5")}


@pytest.fixture
def game():
    """With a line, and a bot that has it even."""
    league = competitions.follow(LEAGUE)
    sides = {side: Team.objects.create(competition=league, name=side) for side in WINNER.outcomes}
    game = Fixture.objects.create(
        competition=league, external_id="1", kickoff=KICKOFF, market="winner", **sides
    )
    pose(game)
    record_line(game, "espn", "Test Book", MONEYLINE)
    three_way, even = item(game), item(game, {HOME: 0.5, AWAY: 0.5})
    assert Player().codes(three_way, even) == ["malformed", None]
    polled_until_now()
    game.refresh_from_db()
    return game


def finish(game, home, away):
    game.status, game.started, game.outcome_90 = Status.FINISHED, True, outcome_of(home, away)
    game.home_score = game.home_score_90 = home
    game.away_score = game.away_score_90 = away
    game.save()
    pose(game)
    assert results.settle().summary == "Recorded 1 result."
    assert not results.unsettled()
    return str(results.standing_result(game.question))


def scored():
    return score_all(load_questions(Question.objects.all()).values())


def test_it_is_told_from_advance_and_cannot_be_defined_twice():
    assert posed_by([HOME, AWAY]) is WINNER
    assert market_of([HOME, AWAY]) == "advance"
    with pytest.raises(ValueError, match="outcomes of another market"):
        markets.register(MarketType("moneyline", "", (HOME, AWAY)))


def test_it_is_priced_paid_settled_scored_and_verified(game, tmp_path):
    assert finish(game, 98, 104) == "away won"
    scores = scored()
    (market,), (bot,) = scores.pop("market"), *scores.values()
    assert float(market.probabilities[HOME]) == 0.625
    assert (market.brier, bot.brier, bot.market) == (2 * 0.625**2, 0.5, "winner")
    ((_, bet),) = kelly.ledger([bot])
    assert (bet.pick, bet.odds, round(bet.pnl, 2)) == (AWAY, MONEYLINE[AWAY], Decimal("62.5"))

    assert [row["brier"] for row in rows("standings", LEAGUE) if row["n"]] == [0.5, 0.78125]
    assert [float(row["bankroll"]) for row in rows("bankroll", LEAGUE)] == [1062.5]

    export = exported(LEAGUE, tmp_path)
    assert export.verdict() == "VERIFIED"
    published = json.loads((export.folder / "published.json").read_text())
    assert round(float(published["bankrolls"][0]["bankroll"]), 2) == 1062.5
    forged = export.edited("result", setting(0, advanced=HOME)).resealed()
    assert "a winner market settles on its final score alone" in forged.verdict()


def test_a_tie_voids_it_once_whenever_the_feed_says_so(game, tmp_path):
    told = [finish(game, *score) for score in ((20, 20), (23, 20), (23, 23))]
    assert told == ["tied, so void", "home won", "tied, so void"]
    assert scored() == {}
    assert exported(LEAGUE, tmp_path).verdict() == "VERIFIED"


def test_a_ruling_gives_only_the_final_score(game):
    finish(game, 1, 0)
    assert list(Correct(None, game).fields) == ["score_90", "reason"]
    for more in ({"advanced": HOME}, {"final_score": (3, 2)}):
        with pytest.raises(Refused, match="settles on its final score"):
            results.correct(game, score_90=(2, 2), reason="Checked.", **more)
    assert results.correct(game, score_90=(2, 2), reason="Checked.").void
    assert str(results.correct(game, score_90=(2, 3), reason="Checked.")) == "away won"
