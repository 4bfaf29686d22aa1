"""The early read and the downloaded charts, in a browser."""

from playwright.sync_api import expect

from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard import plots
from brier_cup.leaderboard.scope import Scope
from tests.support.early_scene import AWAY, HOME, build, charge

OUTSIDE = """() => {
  const edge = document.documentElement.getBoundingClientRect();
  return [...document.querySelectorAll("text")].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.left < 0 || box.top < 0 || box.right > edge.right || box.bottom > edge.bottom;
  }).map((each) => each.textContent);
}"""


def test_a_phone_shows_the_early_read_and_saves_a_chart(visit, tmp_path):
    build(tmp_path, Owl=HOME, Crow=AWAY)
    charge("Owl", "0.01")
    charge("Crow", "0.001")
    page = visit("/", viewport={"width": 320, "height": 640})
    expect(page.locator(".early")).to_contain_text("Owl is ahead")
    expect(page.get_by_text("Early read −37.5%, behind")).to_be_visible()
    page.get_by_text("The table of costs").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.locator("#standings").get_by_role("link", name="Owl").click()
    with page.expect_download() as saved:
        page.locator("#early").get_by_role("link", name="Download SVG").click()
    assert saved.value.suggested_filename == "brier-cup-cup-labs-owl-early-read.svg"
    assert "The early read: Owl" in saved.value.path().read_text()


def test_no_words_fall_off_a_figure(visit, tmp_path):
    build(tmp_path, 4, Owl=HOME, Crow=AWAY, Wren="0.6,0.2,0.2")
    for name, longer in (("Owl", "WIDE-MODEL-NAME " * 4), ("Crow", "a_long_unbroken_name" * 4)):
        charge(name, "0.01")
        Entrant.objects.filter(name=name).update(name=longer)
    page = visit("/about/")
    for name, svg in plots.files(Scope.dated({"by": "model"})).items():
        (file := tmp_path / f"{name}.svg").write_text(svg, encoding="utf-8")
        page.goto(file.as_uri())
        assert page.evaluate(OUTSIDE) == [], name
