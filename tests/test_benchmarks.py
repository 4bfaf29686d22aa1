from decimal import Decimal

import pytest

from benchmarks.generate import generate
from brier_cup.arena import ledger, portfolios, survey
from brier_cup.arena.models import Agent, Trade
from brier_cup.audit import chains, export, sealing
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import PolyMarket
from brier_cup.sealed.verify import verify
from brier_cup.settlement import results
from brier_cup.settlement.record import Record


def test_the_generated_record_is_one_that_the_product_could_have_left(db, tmp_path):
    generate(0.004)

    assert (Fixture.objects.count(), PolyMarket.objects.count()) == (40, 20)
    assert set(Competition.everything.values_list("kind", flat=True)) == {"demo"}
    assert Forecast.everything.filter(market="regulation").count() == pytest.approx(780, abs=25)
    standings = Record(list(Competition.objects.all())).standings()
    assert len(standings) == 21  # with The Market
    assert {row.n for row in standings if row.entrant.kind != "bot"} == {37}

    assert not results.unsettled().exists()
    assert (ledger.pay_out(), survey.settle()) == (0, 0)
    assert Trade.objects.filter(kind="payout").exists()
    held = portfolios.load(Agent.objects.all())
    assert len(held) == 24
    for agent in Agent.objects.all():
        assert held[agent.pk].cash >= 0
        charted = agent.valuations.latest("at").value
        assert abs(charted - held[agent.pk].value) < Decimal("0.001")

    for competition in chains.every():
        assert sealing.seal_new(competition) == 0
        head = export.export(competition, tmp_path / competition.slug)
        assert verify(tmp_path / competition.slug).hash == head.hash

    with pytest.raises(Refused, match="not empty"):
        generate(0.004)
