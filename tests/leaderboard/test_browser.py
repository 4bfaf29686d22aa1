"""A visitor's and an operator's main paths, in a browser."""

from collections import Counter
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from brier_cup.forecasts import roster
from tests.support.cup import KICKOFF, MATCH, model, play, see
from tests.support.factories import PASSWORD, UserFactory


@pytest.fixture
def played(openrouter):
    model()
    play()


@pytest.mark.parametrize("javascript", [True, False])
def test_a_visitor_goes_from_the_answer_to_the_raw_reply(played, visit, javascript):
    phone = {"width": 360, "height": 700}
    page = visit("/", java_script_enabled=javascript, viewport=phone)
    expect(page.locator(".answer")).to_contain_text("Acme leads the market")
    for link, heading in [
        ("Acme", "Acme"),
        ("Home 1 v Brill", "Home 1 1–0 Brill"),
        ("Read the call", "one on Home 1 v Brill"),
    ]:
        assert page.evaluate("document.documentElement.scrollWidth") == phone["width"]
        page.get_by_role("link", name=link, exact=True).first.press("Enter")
        expect(page.locator("h1")).to_have_text(heading)
    expect(page.locator("pre").nth(1)).to_contain_text('"rationale": "Home form."')

    page.get_by_role("link", name="Bankroll").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV of bankrolls").click()
    assert "acme/one,1,1,1050.0" in download.value.path().read_text()


@pytest.mark.parametrize("width", [320, 375, 620])
def test_the_navigation_has_even_rows(visit, width):
    page = visit("/about/", viewport={"width": width, "height": 700})
    links = page.get_by_role("navigation", name="Site").get_by_role("link").all()
    rows = Counter(link.bounding_box()["y"] for link in links)
    assert list(rows.values()) == ([3, 3] if width < 600 else [6])
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_times_are_in_the_readers_zone(played, visit):
    page = visit(MATCH, timezone_id="Asia/Kolkata", locale="en-GB")
    there = KICKOFF.astimezone(ZoneInfo("Asia/Kolkata"))
    expect(page.locator("#score")).to_contain_text(f"{there:%H:%M} GMT+5:30")


@pytest.fixture
def in_play(openrouter):
    for n in range(6):
        model(f"lab{n}/model")
    play(score=None)


def test_dates_being_typed_outlast_a_refresh_and_then_narrow_the_page(in_play, visit):
    page = visit("/?by=model")
    page.get_by_text("Choose dates").click()
    page.get_by_label("Before").fill("2020-01-01")
    see(KICKOFF, "FIRST_HALF", (7, 0), home="Home 1", minute=9)
    expect(page.locator("#live h3")).to_contain_text("7")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#leaderboard h2")).to_contain_text("before 2020-01-01")
    assert "by=model" in page.url


def test_a_live_match_updates_without_moving_the_reader(in_play, visit):
    page = visit(MATCH, viewport={"width": 800, "height": 400})
    page.get_by_text("Every in-play forecast").click()
    reading = page.get_by_role("link", name="Read the call").nth(2)
    reading.focus()
    place = reading.bounding_box()["y"]

    goals = [("Home 1", 60 * minute) for minute in range(1, 13)]  # enough to push the page down
    see(KICKOFF, "SECOND_HALF", (12, 0), goals=goals, home="Home 1", minute=50)
    expect(page.locator("h1")).to_have_text("Home 1 12–0 Brill")
    expect(reading).to_be_focused()
    expect(page.locator("#in-play-table")).to_have_attribute("open", "")
    assert reading.bounding_box()["y"] == pytest.approx(place, abs=1)

    page.context.set_offline(True)
    expect(page.get_by_role("status")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_role("status")).to_be_hidden()


def test_the_operator_substitutes_a_model(played, visit):
    UserFactory(operator=True)
    page = visit("/admin/forecasts/entrant/")
    page.get_by_label("Username").fill("operator")
    page.get_by_label("Password").first.fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Substitute", exact=True).click()
    page.get_by_label("New slug").fill("acme/two")
    with page.expect_navigation():
        page.get_by_role("button", name="Substitute").click()

    assert [each.slug for each in roster.active()] == ["acme/two"]
    page.goto("/labs/Acme/")
    expect(page.locator("#lineage")).to_contain_text("two replaced one")
    expect(page.locator("#ledger")).to_contain_text("1,050.00")
