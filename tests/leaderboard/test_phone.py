"""On the narrowest phone, what a table is for can be read without scrolling sideways."""

from django.db.models import Value
from django.db.models.functions import Concat

from brier_cup.fixtures_app.models import Team
from brier_cup.forecasts.models import Entrant, Lab
from tests.support import arena_scene
from tests.support.cup import MATCH, play

WIDTH = 320
LONG = "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch_instruct_v2"
BOLD = "tbody td > b"


def test_each_tables_main_figure_is_in_sight_beside_a_very_long_name(openrouter, visit):
    scene = arena_scene.build()
    play()
    for named in (Entrant, Lab, Team):
        named.objects.update(name=Concat("name", Value(LONG)))
    figures = {
        "/": BOLD,
        "/?by=model": BOLD,
        "/embed/": BOLD,
        MATCH: "tr[id^=call] td:text-matches('^\\\\d+%$')",
        "/bankroll/": BOLD,
        "/calls/": "td .tag",
        "/arena/": BOLD,
        f"/arena/cohorts/{scene.first.pk}/": BOLD,
    }
    page = visit("/about/", viewport={"width": WIDTH, "height": 640}, java_script_enabled=False)
    hidden = {}
    for address, main in figures.items():
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert LONG in page.locator("main").inner_text(), address
        cells = page.locator(main).filter(visible=True)
        assert cells.count(), address
        ends = cells.or_(page.locator("nav a")).evaluate_all(
            "found => found.map(each => each.getBoundingClientRect().right)"
        )
        furthest = max(*ends, page.evaluate("document.documentElement.scrollWidth"))
        if furthest > WIDTH:
            hidden[address] = furthest
    assert hidden == {}
