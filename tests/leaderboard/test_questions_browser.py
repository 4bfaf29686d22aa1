"""General questions in a real browser."""

from playwright.sync_api import expect

from tests.support import cup
from tests.support.question_scene import CREDIT, NASTY, live, say, settled

WIDTH = 320


def test_a_reader_goes_from_the_answers_to_a_question_on_a_phone(openrouter, visit):
    cup.play()
    long = f"{NASTY} {'Rain' * 40}"
    settled(title=long, criteria=long, labels=[long[:60], "No"], source=long[:150])
    settled("snow")
    page = visit("/", viewport={"width": WIDTH, "height": 640})
    alerts = []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))

    def fits():
        assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH, page.url

    fits()
    page.locator("#answers").get_by_role("link", name="General questions").click()
    expect(page.locator("#standings")).to_contain_text("against an earlier price")
    fits()
    page.get_by_role("link", name="Questions", exact=True).click()
    expect(page.locator(".card")).to_have_count(2)
    fits()
    page.get_by_label("Words in the question").fill("rain hyperlink")
    page.get_by_role("button", name="Find").click()
    expect(page.locator(".card")).to_have_count(1)
    page.locator(".card a").click()
    expect(page.locator("h1")).to_have_text(long)
    expect(page.locator("main")).to_contain_text(CREDIT)
    fits()
    assert alerts == []


def test_an_open_question_shows_a_forecast_as_it_comes(visit):
    question = live()
    page = visit(f"/questions/{question.pk}/")
    expect(page.locator(".empty")).to_contain_text("No model has forecast")
    say(question, 0.65)
    expect(page.locator("[id^=forecast-]")).to_contain_text("65.0%")
