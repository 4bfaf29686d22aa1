"""Each family has a board and words of its own."""

import re
import time

import pytest

from tests.support import cup, leagues, question_scene
from tests.support.exports import exported
from tests.support.general_scene import resolve
from tests.support.helpers import run, words
from tests.support.pages import crawl

pytestmark = pytest.mark.django_db


@pytest.fixture
def three(openrouter):
    cup.model()
    cup.play()
    leagues.play()
    question = question_scene.live()
    question_scene.say(question, 0.9)
    time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
    resolve(question)


def board(client, query=""):
    answer = client.get(f"/api/leaderboard?{query}").json()
    [row] = [each for each in answer["leaderboard"] if each["entrant"] == "acme/one"]
    return answer["family"], answer["competition"], row["n"]


def answers(client, query=""):
    found = re.search(r'id="answers".*?</section>', client.get(f"/?{query}").text, re.DOTALL)
    return found and re.findall(r'<h2><a href="/\?competition=([^"]+)">(.*?)<', found[0])


def test_each_family_is_answered_side_by_side_and_never_pooled(three, client):
    assert board(client) == ("soccer", cup.LEAGUE, 1)
    assert board(client, "competition=all") == ("soccer", None, 1)
    for family in ("soccer", "basketball", "general"):
        assert board(client, f"competition=all:{family}") == (family, None, 1)
    assert answers(client) == [
        (cup.LEAGUE, "Football"),
        ("nba", "Basketball"),
        ("polymarket", "General questions"),
    ]
    home = client.get("/")
    assert re.findall(r"on the 1 (\w+) that both priced", words(home)) == [
        "match",
        "game",
        "question",
    ]
    assert "?competition=all%3Abasketball" in home.text
    assert answers(client, "since=2020-01-01") is None

    for asked, led_to in (
        ("/matches/?competition=polymarket", "/questions/?competition=polymarket"),
        ("/questions/?competition=nba&q=x", "/matches/?competition=nba"),
    ):
        assert client.get(asked)["Location"] == led_to
    assert "Will 1?" in client.get("/questions/").text


def test_a_family_with_nothing_settled_live_answers_from_its_archive(openrouter, client):
    cup.play()
    assert answers(client) is None
    question_scene.live()
    question_scene.settled()
    assert answers(client)[1] == ("asked", "General questions")
    for expected in (question_scene.CREDIT, "against an earlier price", "Archive: no proof"):
        assert expected in words(client.get("/"))


def test_basketball_is_told_in_its_own_words(openrouter, client):
    leagues.play()
    scoped = "/?", "/matches", "/teams", "/models", "/labs", "/compare", "/bankroll", "/calls/?"
    seen = {
        address: each
        for address, each in crawl(client, briefly=True).items()
        if "csv=" not in address
    }
    seen = {address: each for address, each in seen.items() if address.startswith(scoped)}
    assert "/bankroll/?competition=nba" in seen
    seen |= {each: client.get(each) for each in ("/embed/", "/share/", "/feed.atom")}
    told = {address: words(each) for address, each in seen.items()}
    told["standings"] = run("standings", "nba", "--versus", "acme/one", "market")
    foreign = re.compile(r".{0,30}\b(match|matches|kickoff|football|90 minutes)\b", re.IGNORECASE)
    assert {
        address: found[0] for address, text in told.items() if (found := foreign.search(text))
    } == {}


def test_dixon_coles_is_listed_only_in_football_and_the_exports_agree(three, client, tmp_path):
    run("baselines", "seat", "baseline/dixon-coles")
    for slug, listed in ((cup.LEAGUE, True), ("nba", False)):
        rows = client.get("/api/leaderboard", {"competition": slug}).json()["leaderboard"]
        assert any(each["entrant"] == "baseline/dixon-coles" for each in rows) == listed
        export = exported(slug, tmp_path / slug)
        assert ("dixon-coles" in (export.folder / "published.json").read_text()) == listed
        assert export.verdict() == "VERIFIED"


def test_dixon_coles_has_a_bankroll_only_in_football(three, client):
    run("baselines", "seat", "baseline/dixon-coles")
    assert "Dixon-Coles" in words(client.get("/bankroll/", {"competition": cup.LEAGUE}))
    assert "Dixon-Coles" not in words(client.get("/bankroll/", {"competition": "nba"}))
