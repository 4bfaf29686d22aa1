"""Following the Arena's money, in a browser."""

import pytest
from playwright.sync_api import expect

from brier_cup.forecasts.models import Entrant
from brier_cup.markets.models import PolyMarket
from tests.support import arena_scene
from tests.support.api import state_probabilities
from tests.support.arena_scene import ONE

PHONE = {"width": 360, "height": 700}
SIDEWAYS = """[document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter(each => each.scrollWidth > each.clientWidth).map(each => each.ariaLabel || "page")"""


@pytest.fixture
def scene(transactional_db):
    made = arena_scene.build()
    state_probabilities(made.rounds[0], ONE)
    return made


def test_a_visitor_follows_a_payout_to_its_decision_and_market_and_back(scene, visit):
    page = visit(f"/arena/cohorts/{scene.first.pk}/", viewport=PHONE)
    page.get_by_role("link", name="$11,650").click()
    payout = page.locator("#statement tr", has_text="Payout on Yes")
    expect(payout).to_contain_text("+$2,500.00")
    payout.get_by_role("link", name="The position").click()
    expect(page.locator(".answer")).to_contain_text("It was paid out $2,500.00")
    position = page.url

    page.get_by_role("link", name="The decision").click()
    page.get_by_role("link", name="The position").first.click()
    expect(page).to_have_url(position)

    page.get_by_role("link", name="Will snow happen?").first.click()
    expect(page.locator("#stated tbody tr")).to_contain_text("80.0%")
    expect(page.locator("#decisions")).to_contain_text("It looks cheap")
    page.get_by_role("navigation", name="Range").get_by_role("link").first.click()
    page.locator("#positions tr", has_text="Won").get_by_role("link", name="Its trades").click()
    expect(page).to_have_url(position)


def test_a_long_name_pushes_no_figure_off_a_phone(scene, visit):
    Entrant.objects.filter(slug=ONE).update(name="W" * 60, active=False)
    PolyMarket.objects.update(question="W" * 90, outcomes=["W" * 40, "M" * 40])
    page, wider = visit("/arena/", viewport=PHONE), {}
    for address in (
        *("", f"models/{ONE}/", "cohorts/", f"cohorts/{scene.first.pk}/", "decisions/", "calls/"),
        *("markets/", "markets/102/", f"portfolios/{scene.agents[0][ONE].pk}/"),
    ):
        page.goto(f"/arena/{address}")
        if found := page.evaluate(SIDEWAYS):
            wider[address] = found
    assert wider == {}
