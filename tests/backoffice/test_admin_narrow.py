"""The admin's widest lists need no sideways scrolling."""

from playwright.sync_api import expect

from brier_cup.forecasts import roster
from tests.support.cup import play
from tests.support.factories import ModelCallFactory


def test_results_and_every_action_are_in_sight(openrouter, visit, admin_user):
    play()
    ModelCallFactory(entrant__slug="anthropic/claude-sonnet-4.5-20250929", cost=12)
    roster.add("newcomer/never-answered", lab="Newcomer")
    page = visit("/admin/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").first.fill("password")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("heading", name="Dashboard")).to_be_visible()
    page.set_viewport_size({"width": 320, "height": 640})
    expect(page.locator(".figures").first).to_be_visible()
    for box in page.locator(".scrolls").all():
        assert box.evaluate("box => box.scrollWidth - box.clientWidth") == 0
    lists = {"fixtures_app/fixture": ".field-result", "forecasts/entrant": "a:text('Withdraw')"}
    for width in (320, 800, 1280):
        page.set_viewport_size({"width": width, "height": 640})
        for name, main in lists.items():
            page.goto(f"/admin/{name}/")
            expect(page.locator(main).first).to_be_visible()
            hidden = page.locator(".results").evaluate("box => box.scrollWidth - box.clientWidth")
            assert hidden == 0, (name, width)
