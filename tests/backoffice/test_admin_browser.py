"""An operator's slips, in a real browser."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from brier_cup.backoffice import once
from brier_cup.bots import registry
from brier_cup.config import tasks
from brier_cup.fixtures_app.models import Competition
from brier_cup.settlement.models import Result
from tests.support import cup
from tests.support.admin import finished
from tests.support.helpers import in_hours

pytestmark = pytest.mark.usefixtures("woken")


@pytest.fixture
def page(visit, admin_user):
    page = visit("/admin/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").first.fill("password")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("heading", name="Dashboard")).to_be_visible()
    return page


def double_click(page, button):
    """The server holds the first sending until the second arrives, so both are surely sent."""
    both, first, answer = threading.Barrier(2), threading.Event(), once.answer

    def held(request, view):
        if request.method == "POST":
            first.set()
            both.wait(30)
        return answer(request, view)

    box = page.get_by_role("button", name=button).bounding_box()
    # Not `expect_navigation`, which fails when the second click cancels the first.
    with pytest.MonkeyPatch.context() as patch, page.expect_event("load"):
        patch.setattr(once, "answer", held)
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        assert first.wait(30)
        page.mouse.click(box["x"] + 9, box["y"] + 9)


def test_a_token_outlasts_a_double_click_and_a_reload(page):
    page.goto("/admin/bots/bot/add/")
    page.get_by_label("Name").fill("ada")
    double_click(page, "Add the bot")
    first = page.get_by_label("Token").input_value()
    assert registry.holder_of(first)

    page.get_by_role("link", name="Back to the bots").click()
    page.get_by_role("link", name="New token").click()
    page.get_by_role("button", name="New token").click()
    copied = page.get_by_label("Token").input_value()
    page.reload()
    assert page.get_by_label("Token").input_value() == copied != first
    assert registry.holder_of(copied)


def test_a_ruling_is_checked_and_then_recorded_once(page):
    finished(), cup.see(in_hours(900), id="2", home="Cole")
    page.goto("/admin/fixtures_app/fixture/")
    page.locator("#result_list tbody tr").first.get_by_text("Correct result").click()
    page.get_by_label("Score after 90 minutes").fill("0-2")
    page.get_by_label("Score after extra time").fill("3-2")
    page.get_by_label("Reason").fill("Misread")
    page.get_by_role("button", name="Correct result").click()
    expect(page.get_by_role("alert")).to_contain_text("has no extra time")

    page.get_by_label("Score after extra time").clear()
    double_click(page, "Correct result")
    expect(page.locator(".messagelist .success")).to_have_text(re.compile("Ruled on"))
    assert Result.objects.filter(source="operator").count() == 1


def test_a_mistyped_league_is_taken_back(page, espn, woken):
    page.goto("/admin/fixtures_app/competition/add/")
    page.get_by_label("Slug").fill("EGN.1")
    page.get_by_role("button", name="Follow").click()
    expect(page.locator(".messagelist")).to_contain_text("Following egn.1")
    with ThreadPoolExecutor() as worker:  # Playwright has this thread's event loop
        worker.submit(tasks.sync_fixtures, woken[0][1]).result()
    page.reload()
    expect(page.locator(".messagelist")).to_contain_text("ESPN has no league 'egn.1'")
    assert not Competition.objects.exists()
