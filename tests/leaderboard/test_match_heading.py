from brier_cup.fixtures_app.models import Team
from tests.support.cup import MATCH, play


def test_on_a_phone_the_heading_breaks_between_the_names(openrouter, visit):
    play()
    for team in Team.objects.all():
        team.name = f"Real Town {team.pk}"
        team.save()
    page = visit(MATCH, viewport={"width": 320, "height": 640})
    lines = page.locator("h1 a").evaluate_all(
        """names => names.map(name => {
            const text = new Range();
            text.selectNodeContents(name);
            return text.getClientRects().length;
        })"""
    )
    assert lines == [1, 1]
