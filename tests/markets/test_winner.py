"""The `winner` market, from its price to the verifier."""

import json
from decimal import Decimal

import pytest

from brier_cup.backoffice.forms.results import Correct
from brier_cup.baselines.backtest import walk_forward
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.models import Competition, Fixture, Question, Status, Team
from brier_cup.fixtures_app.questions import pose
from brier_cup.markets.lines import record_line
from brier_cup.maths import kelly, markets
from brier_cup.maths.markets import AWAY, HOME, MarketType, outcome_of, posed_by
from brier_cup.maths.probabilities import market_of
from brier_cup.maths.scoring import score_all
from brier_cup.settlement import results
from brier_cup.settlement.archive import layouts
from brier_cup.settlement.archive.importing import Contents, import_archive
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.models import Result
from tests.support.bots import Player, item
from tests.support.cup import KICKOFF, polled_until_now
from tests.support.exports import exported, setting
from tests.support.helpers import rows

pytestmark = pytest.mark.django_db

LEAGUE, WINNER = "nfl", markets.MARKET_TYPES["winner"]
MONEYLINE = {HOME: Decimal("1.5"), AWAY: Decimal("2.5")}
GAME = "2025-03-14T19:00Z,Ayle,Brill"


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


def test_an_archive_takes_it_and_the_baselines_play(tmp_path):
    def file(header, *lines):
        path = tmp_path / "file.csv"
        path.write_text("\n".join([f"kickoff,home,away,{header}", *lines]))
        return path, None

    played = file("home_goals_90,away_goals_90", f"{GAME},24,17", "2025-03-21,Brill,Ayle,20,20")
    played = list(layouts.read_results(*played))
    odds = file("odds_home,odds_away,observed_at", f"{GAME},1.5,2.5,2025-03-13T12:00Z")
    odds = list(layouts.read_odds(*odds, market="winner"))
    said = file("entrant,p_home,p_away,created_at", f"{GAME},Owl,0.7,0.3,2025-03-13T12:00Z")
    said = list(layouts.read_forecasts(*said, market="winner"))
    for _ in range(2):
        import_archive("games", Contents(None, played, odds, said, market="winner"))
    assert [str(each) for each in Result.objects.order_by("id")] == ["home won", "tied, so void"]
    with pytest.raises(Refused, match="on the winner market, not regulation"):
        import_archive("games", Contents(results=played))

    assert walk_forward(Competition.objects.get(slug="games")) == 6
    briers = sorted(each.brier for (each,) in scored().values())
    assert len(briers) == 5
    assert (briers[0], briers[-1]) == pytest.approx((0.18, 0.5))
    assert exported("games", tmp_path).verdict() == "VERIFIED"
