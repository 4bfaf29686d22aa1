"""Charts as files that stand alone."""

import re
from html import unescape
from xml.etree import ElementTree

from brier_cup.fixtures_app import competitions
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.leaderboard import plots
from brier_cup.leaderboard.scope import Scope
from tests.support import arena_scene
from tests.support.cup import LEAGUE, MATCH, play
from tests.support.early_scene import AWAY, HOME, build, charge

ODD = "<script>&\"'{{ x }}"


def text_of(svg):
    root = ElementTree.fromstring(svg)
    return " ".join(each.text for each in root.findall(".//{*}text"))


def files(**query):
    return plots.files(Scope.dated({"by": "model", **query}))


def test_a_boards_figures_name_everyone_as_text_and_repeat_exactly(db, tmp_path):
    build(tmp_path, 5, Owl=HOME, Crow=AWAY)
    charge("Owl", "0.01")
    charge("Crow", "0")
    Entrant.objects.filter(name="Crow").update(name=f"{ODD}\x0b")
    drawn = files()
    assert list(drawn) == ["forest", "calibration", "record", "cost"]
    for svg in drawn.values():
        said = text_of(svg)
        assert "Owl" in said
        assert ODD in said
        assert "Prices: Bookie." in said
        assert "This is an archive" in said
        assert "var(" not in svg
        assert 'viewBox="0 0 100 100"' not in svg
    assert "no curve" not in text_of(drawn["record"])  # The Market is the line at zero
    assert files() == drawn
    assert "no verdict on the whole record" in text_of(files(since="2025-01-03")["forest"])


def test_a_figure_with_nothing_to_draw_says_why(db):
    competitions.follow(LEAGUE)
    said = {name: text_of(svg) for name, svg in files().items()}
    assert "No scored match has a market price" in said["forest"]
    assert "Nothing has been scored" in said["record"] + said["calibration"]
    assert "No model with a sound record and a known cost" in said["cost"]


def test_every_chart_on_a_page_can_be_downloaded(openrouter, client):
    scene = arena_scene.build()
    play()
    slug = Forecast.objects.filter(question__competition__slug=LEAGUE).first().entrant.slug
    pair = f"/compare/?a={slug}&b=market"
    pages = ["/", f"/models/{slug}/", "/bankroll/", MATCH, pair, "/arena/"]
    cohort = f"/arena/cohorts/{scene.first.pk}/"
    market = re.search(r'href="(/arena/markets/[^"]+/)', client.get("/arena/markets/").text)[1]
    for address in (*pages, cohort, market):
        page = client.get(address).text
        links = re.findall(r'href="(\?[^"]*svg=[^"]+)', page)
        assert len(links) == page.count("<figure") > 0, address
        for link in links:
            file = client.get(address.partition("?")[0] + unescape(link))
            assert file["Content-Type"] == "image/svg+xml; charset=utf-8"
            assert re.fullmatch(r'attachment; filename=".+\.svg"', file["Content-Disposition"])
            assert ElementTree.fromstring(file.content).find("{*}svg") is not None


def test_a_chart_that_is_not_there_is_refused_by_name(db, client, tmp_path):
    build(tmp_path, 2, Owl=HOME)
    page = client.get("/?svg=cost")
    assert page.status_code == 400
    assert "svg must name a chart on this page (gaps)" in page.text
