"""The feed, link previews and the embedded leaderboard."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from PIL import Image, ImageFont
from playwright.sync_api import expect

from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.fixtures_app.models import Team
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import drawing, news
from brier_cup.leaderboard.sharing.previews import Figure, Preview
from brier_cup.maths import history
from brier_cup.settlement.models import Result
from tests.support import archives as archive
from tests.support.archives import import_season
from tests.support.bots import Player, item
from tests.support.cup import KICKOFF, LEAGUE, MATCH, forecast, see
from tests.support.helpers import run, words

pytestmark = pytest.mark.django_db

ATOM = "{http://www.w3.org/2005/Atom}"
MARKUP = '<b>Ayle</b> & "Sons"'


def settle(id="1", score=(1, 0), **about):
    forecast(see(KICKOFF, id=id, **about), 0.5, 0.3, 0.2)
    see(KICKOFF, "FULL_TIME", score, id=id, **about)
    run("settle")


def entries(client, address="/feed.atom", **headers):
    response = client.get(address, headers=headers)
    assert response["Content-Type"].startswith("application/atom+xml")
    return [
        {
            part.tag.removeprefix(ATOM): part.text or part.get("href") or part.get("term")
            for part in each
        }
        for each in ElementTree.fromstring(response.content).iter(f"{ATOM}entry")
    ]


def tags(client, address, **headers):
    found = re.findall(
        r'"((?:og|twitter):\S+)" content="(.*)"', client.get(address, headers=headers).text
    )
    return {name: unescape(value) for name, value in found}


def test_the_feed_tells_results_and_upsets_newest_first(client):
    assert entries(client) == []
    settle()
    settle("2", (0, 2), home="Cole", odds=("-400", "+500", "+900"))
    see(KICKOFF, id="3")

    upset, result = entries(client)
    assert (upset["title"], upset["category"]) == ("Upset: Cole 0–2 Brill", "upset")
    assert "The market had 9% on a win for Brill." in upset["summary"]
    assert (result["title"], result["category"]) == ("Ayle 1–0 Brill", "result")
    assert "The best forecast was by one: 50% on a win for Ayle." in result["summary"]
    assert result["link"] == f"http://testserver{MATCH}"
    assert datetime.fromisoformat(result["published"]) == Result.objects.earliest("id").recorded_at


def test_an_entry_keeps_its_id_and_a_correction_updates_it(client):
    settle()
    [first] = entries(client)
    settle("2", home="Cole")
    assert entries(client)[1] == first
    assert entries(client, host="localhost")[1]["id"] == first["id"]

    run("correct_result", LEAGUE, "1", "--void", "--reason", "Replayed.")
    later = entries(client)[1]
    assert later["title"] == "Corrected: Void: Ayle v Brill"
    assert "Replayed." in later["summary"]
    assert (later["id"], later["published"]) == (first["id"], first["published"])
    assert later["updated"] > first["updated"]


def test_corrections_push_no_result_out_of_the_feed_and_bring_none_back(client, monkeypatch):
    monkeypatch.setattr(news, "MOST_RESULTS", 2)
    for id, home in enumerate(("Ayle", "Cole", "Dale"), start=1):
        settle(str(id), home=home)
    for id, score in (("3", "2-0"), ("3", "3-0"), ("1", "4-0")):
        run("correct_result", LEAGUE, id, "--score", score, "--reason", "Misread.")
    titles = [each["title"] for each in entries(client)]
    assert titles == ["Corrected: Dale 3–0 Brill", "Cole 1–0 Brill"]


def test_a_match_takes_no_more_queries_for_more_corrections(client):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert "Misread." in client.get(MATCH).text
        return len(made)

    settle()
    counts = []
    for goals in (2, 3, 4):
        run("correct_result", LEAGUE, "1", "--score", f"{goals}-0", "--reason", "Misread.")
        counts.append(queries())
    assert counts[1] == counts[2]


def test_a_name_stays_text(client):
    settle()
    Team.objects.filter(name="Ayle").update(name=f"{MARKUP}\x0b")
    [entry] = entries(client)
    assert entry["title"] == f"{MARKUP}  1–0 Brill"
    assert "<b>" not in entry["summary"]
    assert MARKUP in unescape(entry["summary"])
    assert "<b>Ayle" not in client.get(MATCH).text
    assert tags(client, MATCH)["og:title"].startswith(MARKUP)


def test_past_verdicts_are_those_that_the_board_gave_then(tmp_path):
    random, n = np.random.default_rng(3), 70
    days = [datetime(2025, 1, 1, 15, tzinfo=UTC) + timedelta(days=day) for day in range(n)]
    at = [{"kickoff": day.isoformat(), "sides": f"H{day:%j},A{day:%j}"} for day in days]
    forecasts = []
    for number, (low, high) in enumerate([(5, 45), (10, 50), (15, 55), (60, 90), (40, 50)]):
        for each in at[8 * number :]:  # each newcomer widens the others' ranges
            home = random.integers(low, high) / 100
            said = f"regulation,{home},0.1,{0.9 - home:.2f}"
            who = f"M{number},L{number % 4}"
            forecasts.append(archive.forecast(said, who=who, at="2024-12-02T00:00Z", **each))
    odds = [archive.line(**each, at="2024-12-01T00:00:00Z") for each in at]
    results = [archive.result(**each) for each in at]
    files = archive.file_options(tmp_path, results=results, odds=odds, forecasts=forecasts)
    run("import_archive", "cup", *files)
    board = Scope.from_query({}).record.board
    questions = board.scores("market")["question"].tolist()

    for by_lab in (True, False):
        expected, found, standing = {}, {}, {}
        for question, day in zip(questions, days, strict=True):
            for each in board.between(None, day + timedelta(hours=1)).standings(by_lab=by_lab):
                slug, now = each.entrant.slug, each.official
                if now and standing.get(slug, "undecided") != now.verdict:
                    standing[slug] = now.verdict
                    expected[question, slug] = now.verdict, now.n, pytest.approx(now.low)
        for change in history.verdict_changes(board, questions[20:], by_lab=by_lab):
            now = change.after
            found[change.question, change.entrant] = now.verdict, now.n, now.low
        assert found == expected
        assert len(found) >= 3


def test_a_change_of_verdict_is_news_and_keeps_its_cautions(client, tmp_path, monkeypatch):
    import_season(tmp_path, 40, Peek="0.9,0.05,0.05", Dull="0.1,0.3,0.6")
    told = {each["title"]: each for each in entries(client) if each["category"] == "verdict"}
    assert {"New verdict on Dull: Behind", "New verdict on Peek (likely leak): In doubt"} <= set(
        told
    )
    dull = told["New verdict on Dull: Behind"]
    assert dull["published"] == "2025-01-30T15:00:00+00:00"
    assert "over 30 matches. The verdict was Undecided until" in dull["summary"]
    assert "Archive: no proof" in dull["summary"]
    monkeypatch.setattr(news, "MOST_RESULTS", 11)
    assert dull in entries(client, "/feed.atom?competition=cup")


@pytest.mark.parametrize("query", ["", "?by=model", "?since=2025-02-05"])
def test_all_give_the_home_pages_answer_and_cautions(client, tmp_path, query):
    import_season(tmp_path, 40, Peek="0.9,0.05,0.05", Dull="0.1,0.3,0.6")
    home, embed = client.get(f"/{query}"), client.get(f"/embed/{query}")
    answer = unescape(re.sub("<.*?>", "", re.search('class="answer">(.*)</p>', home.text)[1]))
    table = re.compile("<table.*?</table>", re.DOTALL)
    assert table.search(embed.text)[0] == table.search(home.text)[0]
    for said in (answer, "Too good to be true: Peek.", "This is an archive"):
        assert said in words(embed)
    feed = ElementTree.fromstring(client.get(f"/feed.atom{query}").content)
    for said in (tags(client, f"/{query}")["og:description"], feed.findtext(f"{ATOM}subtitle")):
        assert said.endswith(f"Likely leak (1 entrant). {answer}")


def test_all_competitions_points_to_the_archives_when_there_is_nothing_else(client, tmp_path):
    import_season(tmp_path, 3, Dull="0.1,0.3,0.6")
    answer = tags(client, "/?competition=all")["og:description"]
    assert answer.startswith("Choose an archive: ")
    for address in ("/embed/", "/feed.atom"):
        assert answer in words(client.get(f"{address}?competition=all"))


def test_a_hidden_forecast_changes_nothing_that_is_shared(client):
    ada, earlier = Player(), see(KICKOFF, id="0", home="Cole")
    ada.results(item(earlier))
    settle("0", home="Cole")
    match = see(KICKOFF)

    def shared():
        said = [tags(client, page) for page in ("/", MATCH, "/models/bot/ada/")]
        addresses = ["/feed.atom", "/embed/", *(each["og:image"] for each in said)]
        answers = [client.get(address) for address in addresses]
        assert {each.status_code for each in answers} == {200}
        return said, [each.content for each in answers]

    before = shared()
    ada.results(item(match, [0.87, 0.05, 0.08]))
    assert shared() == before
    settle()
    assert "87% on a win for Ayle" in entries(client)[0]["summary"]


def test_the_feed_takes_no_more_queries_for_more_results(client):
    def queries():
        client.get("/feed.atom")  # the first reader sums the new scores
        with CaptureQueriesContext(connection) as made:
            Client().get("/feed.atom?by=model")
        return len(made)

    settle()
    few = queries()
    for id in "2345":
        settle(id, home=f"Club {id}")
    assert 0 < queries() <= few


def test_the_demo_says_so_wherever_it_is_shared(client, settings):
    settings.DEMO_MODE = True
    settle()
    assert "This is a demo." in words(client.get("/embed/"))
    assert entries(client)[0]["title"] == "(Demo) Ayle 1–0 Brill"
    for address in ("/", MATCH, "/models/acme/one/"):
        assert tags(client, address)["og:description"].startswith("Demo: ")


@pytest.mark.parametrize(
    ("address", "title"),
    [
        ("/?by=model", "Can any AI beat the betting market?"),
        (MATCH, "Ayle 1–0 Brill"),
        (f"/matches/{LEAGUE}/2/", "Beşiktaş v Brill"),
        ("/models/acme/one/", "one"),
        ("/models/acme/one/?until=2020-01-01", "one"),
        ("/models/market/", "The Market"),
        ("/labs/Acme/", "Acme"),
    ],
)
def test_a_pages_picture_says_what_its_tags_do(client, monkeypatch, address, title):
    settle()
    see(KICKOFF, id="2", home="Beşiktaş", odds=None)
    drawn, draw = [], drawing.png
    monkeypatch.setattr(drawing, "png", lambda preview: drawn.append(preview) or draw(preview))
    said = tags(client, address)
    assert said["og:title"] == said["twitter:title"] == title
    picture = Image.open(BytesIO(client.get(said["og:image"]).content))
    assert (picture.format, picture.size) == ("PNG", (1200, 630))
    assert (drawn[0].title, drawn[0].description) == (title, said["og:description"])


def test_a_picture_has_a_new_address_after_a_result_and_none_for_a_stranger(client):
    see(KICKOFF)
    before = tags(client, MATCH)["og:image"]
    settle()
    assert tags(client, MATCH)["og:image"] != before
    for missing in ("models/nobody", "labs/Nobody", f"matches/{LEAGUE}/9"):
        assert client.get(f"/pictures/{missing}.png").status_code == 404


def test_kept_answers_have_each_readers_host_and_scheme(committed_db, client, settings):
    settings.ALLOWED_HOSTS = ["cup.example", "localhost"]
    settings.SECURE_PROXY_SSL_HEADER = "HTTP_X_FORWARDED_PROTO", "https"
    settle()
    for scheme, host in [("http", "localhost"), ("https", "cup.example"), ("http", "cup.example")]:
        sent, site = {"host": host, "x-forwarded-proto": scheme}, f"{scheme}://{host}"
        said = tags(client, f"{MATCH}?utm_source=x", **sent)
        assert said["og:url"] == entries(client, **sent)[0]["link"] == site + MATCH
        assert said["og:image"].startswith(f"{site}/pictures/")
        assert f'iframe src="{site}/embed/?' in words(client.get("/share/", headers=sent))
    assert client.get("/", headers={"host": "stranger.example"}).status_code == 400


def test_the_font_has_the_letters_of_european_names():
    for face in (drawing.REGULAR, drawing.BOLD):
        font = ImageFont.truetype(face, 30)
        missing = bytes(font.getmask("\U0010fffd"))
        assert [each for each in "éøßłşğıșțőěđΟλЖ–−…" if bytes(font.getmask(each)) == missing] == []


@pytest.mark.parametrize("long", ["W" * 900, "Borussia Mönchengladbach " * 40])
def test_no_text_runs_into_a_pictures_margin(long):
    preview = Preview(long, long, long, [Figure(long, long, long)] * 4, [long])
    pixels = np.array(Image.open(BytesIO(drawing.png(preview))))
    margin = pixels[:, drawing.WIDTH - drawing.MARGIN + 4 :]
    assert (margin == margin[:, -1:]).all()


def test_only_the_embed_may_be_framed(client):
    embed = client.get("/embed/")
    assert "X-Frame-Options" not in embed
    assert "frame-ancestors *" in embed["Content-Security-Policy"]
    assert "<form" not in embed.text
    for address in ("/", "/share/", "/feed.atom", "/admin/login/", "/api/docs"):
        assert client.get(address)["X-Frame-Options"] == "DENY"
        assert "frame-ancestors 'none'" in client.get(address)["Content-Security-Policy"]


def test_the_snippet_shows_the_leaderboard_on_another_site(visit):
    settle()
    page = visit("/")
    page.get_by_role("link", name="Share").click()
    snippet = page.locator(".snippet").inner_text()
    theirs = Response(snippet.encode(), headers={"Content-Type": "text/html"})
    with LoopbackServer(lambda _: theirs) as elsewhere:
        page.goto(f"{elsewhere.url}/")
        with page.expect_popup() as opened:
            page.frame_locator("iframe").get_by_role("link", name="Acme").click()
    expect(opened.value.locator("h1")).to_have_text("Acme")
