from decimal import Decimal

from brier_cup.arena import survey
from brier_cup.markets.models import Line, PolyMarket
from tests.support import arena_scene
from tests.support.helpers import in_hours


def test_a_survey_posed_late_asks_only_what_is_still_open_at_todays_price(db):
    scene = arena_scene.build()
    PolyMarket.objects.update(ends_at=in_hours(48))
    PolyMarket.objects.filter(pk=scene.markets["open"].pk).update(price=Decimal("0.8"))
    posed = survey.pose(scene.rounds[-1])
    [asked] = posed.questions.all()
    assert asked.terms.market == scene.markets["open"]
    assert Line.objects.get(question=asked.question).prices["first"] == Decimal("1.25")
