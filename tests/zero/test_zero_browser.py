"""Brier Zero's paths, in a browser."""

import pytest
from playwright.sync_api import expect

from brier_cup.core.jobs import QUEUES
from brier_cup.forecasts.predict import predict
from brier_cup.monitoring import pulses
from brier_cup.zero import questions
from tests.support.cup import model
from tests.support.factories import PASSWORD, UserFactory
from tests.support.zero_scene import FORM, address, answer, considerate, pose

pytestmark = pytest.mark.usefixtures("woken")


@pytest.mark.usefixtures("woken")
def test_the_operator_is_warned_mends_it_and_rules(visit, openrouter):
    UserFactory(operator=True)
    pulses.record(QUEUES["predict"])
    openrouter.usual = considerate
    page = visit("/zero/")
    page.get_by_role("link", name="pose one in the admin").click()
    page.get_by_label("Username").fill("operator")
    page.get_by_label("Password").first.fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.locator(".messagelist")).to_contain_text("The roster has no active model")

    def ask(title):
        page.get_by_label("Question", exact=True).fill(title)
        page.get_by_label("Resolution criteria").fill(FORM["criteria"])
        page.get_by_label("Closing time").fill(FORM["closes_at"])
        page.get_by_label("Official claim").fill("90%")
        page.get_by_role("button", name="Pose question").click()

    ask("Will it ship?")
    expect(page.locator(".messagelist")).to_contain_text("no model has answered it")
    posed = page.url

    model()
    predict()
    page.goto("/admin/zero/brief/add/")
    expect(page.locator("form.operation")).to_contain_text("asked at once")
    ask("will it SHIP")
    expect(page.get_by_role("alert")).to_contain_text("already open, as “Will it ship?”")

    page.goto(posed)
    page.get_by_role("link", name="Resolve").click()
    page.get_by_label("What happened").select_option(label="No")
    with page.expect_navigation():
        page.get_by_role("button", name="Resolve").click()
    page.goto("/zero/")
    expect(page.locator("#standings tbody th")).to_contain_text(["one", "The pool", "official"])


def test_a_long_name_leaves_the_figures_in_sight_on_a_phone(visit):
    brief = pose("W" * 300, claim=[0.9], claimant="W" * 80)
    answer(brief, 0.4, 0.6, by="acme/" + "w" * 80)
    questions.resolve(brief, "second")

    for where, figure in (("/zero/", "#standings td b"), (address(brief), "#weights td b")):
        page = visit(where, viewport={"width": 360, "height": 740})
        edges = [each.bounding_box() for each in page.locator(figure).all()]
        assert max(box["x"] + box["width"] for box in edges) <= 360
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
