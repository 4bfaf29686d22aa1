"""A source of questions is one class and one registration, and the API serves any of them."""

import time

import pytest

from brier_cup.core.db import database_now
from brier_cup.fixtures_app import families, locking
from brier_cup.fixtures_app.models import Competition, Question
from brier_cup.fixtures_app.questions import lock_for_good
from brier_cup.forecasts.families import Asked
from brier_cup.forecasts.predict import open_fixtures, predict
from brier_cup.forecasts.setups.subjects import Subject
from brier_cup.leaderboard.scope import Scope
from brier_cup.settlement.results import Reading, append_result
from brier_cup.zero import questions
from brier_cup.zero.models import Brief
from tests.support import api, arena_scene, bots, cup, zero_scene
from tests.support.exports import exported
from tests.support.fakes import completion, sensible
from tests.support.helpers import in_hours, run
from tests.support.replay_scene import prompt_in, setup_file

pytestmark = pytest.mark.django_db

YES = {"first": 0.9, "second": 0.1}


class Riddles(Asked):
    noun = "riddle"

    def subject(self, question, at):
        facts = {"Question": question.title, "Criteria": question.brief.criteria}
        return Subject(question, "binary", at, "Answer this riddle.", "How likely?", facts, {})


@pytest.fixture
def riddles(monkeypatch, openrouter):
    monkeypatch.setitem(families.FAMILIES, "riddles", Riddles("riddles"))
    openrouter.usual = lambda body: (
        completion(YES, model=body["model"]) if "riddle" in prompt_in(body) else sensible(body)
    )


def riddle(hours=3, kind="live"):
    competition, _ = Competition.objects.get_or_create(
        slug=f"riddles-{kind}", name="A riddle a day", kind=kind, family="riddles"
    )
    question = competition.questions.create(title="Is it so?", outcomes=list(YES))
    closes = in_hours(hours)
    question.locks.create(scheduled_at=closes, locks_at=closes, reason="its closing time")
    Brief.objects.create(question=question, labels=["Yes", "No"], criteria="By lot.")
    return question


def come_true(question):
    time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
    lock_for_good(question, database_now(), if_early="ruled on")
    append_result(question, Reading("first"), source="operator")


def briers(client, slug):
    table = client.get("/api/leaderboard", {"competition": slug, "by": "model"}).json()
    return {row["entrant"]: round(row["brier"], 6) for row in table["leaderboard"] if row["n"]}


def test_a_new_family_is_asked_after_the_matches_and_scored_apart(
    riddles, openrouter, client, tmp_path
):
    cup.model()
    question, _, ada = riddle(), cup.see(cup.KICKOFF), bots.Player()
    assert predict().summary.endswith("Stored 1 of 1 riddle due.")
    predict()
    assert ["By lot." in prompt_in(each) for each in openrouter.calls] == [False, True]
    (listed,) = ada.questions(competition="riddles-live")
    assert (listed["labels"], listed["criteria"]) == ({"first": "Yes", "second": "No"}, "By lot.")
    ada.results({"question": question.pk, "probabilities": {"first": 0.5, "second": 0.5}})
    come_true(question)
    bots.finish()

    assert briers(client, "riddles-live") == {"acme/one": 0.02, "bot/ada": 0.5}
    assert [each.slug for each in Scope.from_query({"competition": "all"}).competitions] == [
        cup.LEAGUE
    ]
    assert briers(client, "all") == briers(client, cup.LEAGUE)
    assert "Is it so?" not in client.get("/zero/").text
    exported("riddles-live", tmp_path)


def test_a_new_family_can_be_replayed(committed_db, riddles, client, tmp_path):
    come_true(riddle(hours=-1, kind="archive"))
    riddle(kind="archive")  # still to come
    run("replay", "riddles-archive", setup_file(tmp_path))
    assert list(briers(client, "riddles-archive").values()) == [0.02]
    assert not Question.still_open()


def test_a_question_whose_lock_is_closed_is_open_to_nobody(riddles, openrouter):
    cup.model()
    match, own, ada = cup.see(cup.KICKOFF), riddle(), bots.Player()
    assert set(Question.still_open()) == {match.question, own}
    locking.withdraw(own, database_now(), locking.NOT_FOLLOWED)
    lock_for_good(match.question, database_now(), if_early="by the operator")
    predict()
    assert (list(open_fixtures()), ada.questions(), openrouter.calls) == ([], [], [])


def test_a_bot_reads_its_brier_zero_score_but_not_before_the_lock(client):
    brief, ada = zero_scene.pose(), bots.Player()
    (posted,) = ada.results({"question": brief.question_id, "probabilities": YES})
    listing, own = (
        "/api/forecasts?competition=brier-zero",
        f"/api/forecasts/{posted['receipt']['id']}",
    )
    hidden = client.get(listing).json()
    assert (hidden["count"], hidden["results"], client.get(own).status_code) == (0, [], 404)

    time.sleep(0.002)
    questions.resolve(brief, "first")
    assert client.get(listing).json()["results"] == [client.get(own).json()]
    assert client.get(own).json()["brier"] == pytest.approx(0.02)
    assert briers(client, "brier-zero") == {"bot/ada": 0.02}
    record = client.get("/api/models/bot/ada?competition=brier-zero").json()
    assert (record["standing"]["n"], len(record["recent_forecasts"])) == (1, 1)
    assert client.get("/api/competitions/brier-zero").json()["family"] == "zero"
    assert api.column(client, "/api/forecasts", "id") == []


@pytest.mark.parametrize(("slug", "home"), [("brier-zero", "/zero/"), ("arena", "/arena/")])
def test_every_scoped_route_takes_a_built_in_competition(slug, home, client):
    api.state_probabilities(arena_scene.build().rounds[0], who := arena_scene.ONE)
    zero_scene.answer(brief := zero_scene.pose(claim=[0.5]), 0.7, 0.3, by=who)
    questions.resolve(brief, "first")
    for path in (
        *("/matches/", "/compare/", "/bankroll/", "/calls/", "/share/", "/embed/", "/feed.atom"),
        *(f"/models/{who}/", f"/pictures/models/{who}.png", "/pictures/home.png"),
        *(f"/api/{each}" for each in ("state", "matches", "bets", "forecasts", f"models/{who}")),
    ):
        assert client.get(path, {"competition": slug}, follow=True).status_code == 200, path
    assert client.get("/", {"competition": slug}).url == home
    assert who in client.get("/", {"competition": slug, "csv": "standings"}).text


def test_the_default_manager_hides_nothing_but_the_admin_offers_only_leagues(admin_client):
    cup.see(cup.KICKOFF), zero_scene.pose()
    assert (Competition._default_manager.count(), Competition.objects.count()) == (2, 1)
    for model in ("competition", "fixture", "team"):
        page = admin_client.get(f"/admin/fixtures_app/{model}/").text
        assert "Brier Zero<" not in page.partition('id="content-start"')[2], model
