"""The operator's own questions: asking, pooling, scoring and sealing."""

import csv
import json
from decimal import Decimal
from io import StringIO

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brier_cup.audit.downloads import build_zips
from brier_cup.audit.sealing import seal_new
from brier_cup.core.errors import Refused
from brier_cup.demo import openrouter as personas
from brier_cup.demo import zero_history
from brier_cup.demo.loopback import LoopbackServer
from brier_cup.demo.world import World
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts import roster
from brier_cup.forecasts.answers import Malformed
from brier_cup.forecasts.models import Forecast, ModelCall
from brier_cup.forecasts.predict import predict
from brier_cup.maths.pool import shares
from brier_cup.settlement import sheets
from brier_cup.zero import questions
from brier_cup.zero.replies import read_reply
from tests.support import cup
from tests.support.exports import exported, setting
from tests.support.factories import EntrantFactory
from tests.support.helpers import eventually, run, words
from tests.support.zero_scene import WHOLE, address, answer, considerate, pose, saying

pytestmark = pytest.mark.django_db

MARKUP = "<script>alert(1)</script>"


def table(client, page, name):
    return list(
        csv.DictReader(StringIO(client.get(page, {"csv": name}).content.decode("utf-8-sig")))
    )


def pooled(client, brief):
    return float(table(client, address(brief), "pool")[0]["pool"])


def bot():
    return EntrantFactory(slug="bot/b", name="Botty", lab=roster.lab_named("B"), kind="bot")


# Asking


def test_each_model_is_asked_once_after_the_matches_and_never_sees_the_claim(openrouter, client):
    openrouter.usual = considerate
    cup.model(), cup.model("brill/two"), cup.see(cup.KICKOFF)
    brief = pose(claim=[0.937], claimant="The roadmap")
    assert "Not asked yet" in words(client.get(address(brief)))
    assert "Stored 2 of 2 Brier Zero forecasts" in run("predict")
    run("predict")
    prompts = [each["messages"][0]["content"] for each in openrouter.calls]
    assert ["By the release notes." in each for each in prompts] == [False, False, True, True]
    assert not any("937" in each or "roadmap" in each for each in prompts)
    page = words(client.get(address(brief)))
    assert page.count("Is it out in time? Assuming A beta does not count.") == 2
    assert "Flagged" in page


def test_a_reply_without_assumptions_gets_one_retry(openrouter, client):
    openrouter.usual = saying(WHOLE | {"assumptions": []})
    cup.model()
    brief = pose()
    assert "lists no assumptions" in predict().problems[0]
    assert not predict().problems
    assert list(ModelCall.objects.values_list("outcome", flat=True)) == ["malformed"] * 2
    assert not Forecast.objects.exists()
    assert "Failed The reply lists no assumptions" in words(client.get(address(brief)))


def test_nobody_is_asked_when_closed_or_without_a_key_or_a_budget(openrouter, settings):
    cup.model()
    questions.close(pose())
    predict()
    pose()
    settings.OPENROUTER_API_KEY = ""
    assert not predict().problems
    settings.OPENROUTER_API_KEY, settings.DAILY_BUDGET_USD = openrouter.KEY, Decimal(0)
    assert "budget" in predict().problems[0]
    assert not openrouter.calls


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"restatement": " "}, "does not restate"),
        ({"restatement": 4}, "does not restate"),
        ({"assumptions": None}, "no assumptions"),
        ({"assumptions": ["", 3]}, "no assumptions"),
        ({"probabilities": {"Yes": 0.4}}, "no probability for No"),
        ({"probabilities": [0.4, 0.6]}, "no probability for Yes"),
        ({"probabilities": {"Yes": 0.4, "No": 0.4}}, "sum to 0.8"),
    ],
)
def test_a_partial_reply_is_malformed(change, cause):
    with pytest.raises(Malformed, match=cause):
        read_reply(json.dumps(WHOLE | change), {"first": "Yes", "second": "No"})


def test_outcomes_are_matched_by_label_in_any_case_and_order():
    reply = json.dumps(WHOLE | {"probabilities": {"first": 0.2, "SECOND ": 0.8}})
    read = read_reply(reply, {"first": "Second", "second": "First"})
    assert read.stated.probabilities == {"first": Decimal("0.8"), "second": Decimal("0.2")}


def test_a_rescaled_answer_says_so(openrouter, client):
    openrouter.usual = saying(json.dumps(WHOLE | {"probabilities": {"Yes": 0.4, "No": 0.59}}))
    cup.model()
    brief = pose()
    run("predict")
    assert "Rescaled from a sum of 0.99" in words(client.get(address(brief)))
    assert table(client, address(brief), "forecasts")[0]["rescaled_from"] == "0.99"


# The pool


def test_weights_follow_error_and_a_newcomer_is_average():
    given = shares({"good": [0.5] * 10, "bad": [1.5] * 10})
    assert [each.weight for each in given.values()] == pytest.approx([0.625, 0.375])
    given = shares({"good": [0.2] * 10, "bad": [0.6] * 10, "new": []})
    assert [each.error for each in given.values()] == pytest.approx([0.3, 0.5, 0.4])
    assert shares({"perfect": [0.0], "new": []})["new"].weight == 0.5


@pytest.mark.parametrize(
    ("claim", "flagged"),
    [((0.9, 0.05, 0.05), False), ((0.3, 0.35, 0.35), False), ((0.45, 0.049, 0.501), True)],
)
def test_only_more_than_thirty_points_on_some_outcome_is_flagged(client, claim, flagged):
    brief = pose(labels="ABC", claim=claim)
    for slug in ("a/1", "b/1", "c/1"):
        answer(brief, 0.6, 0.2, 0.2, by=slug)
    for page in ("/zero/", address(brief)):
        assert ("Flagged" in words(client.get(page))) == flagged


def test_a_pool_knows_only_the_results_before_its_lock(client):
    first, second, third = briefs = [pose(f"Q{n}", claim=[1]) for n in range(3)]
    for brief in briefs:
        answer(brief, 1, 0, by="right/one"), answer(brief, 0, 1, by="wrong/one")
    answer(second, 1, 0, by=bot())
    questions.resolve(first, "first")
    # Errors of 0 and 4, and ten of their average, give means of 20/11 and 24/11.
    assert [pooled(client, each) for each in briefs] == pytest.approx([0.5, 6 / 11, 6 / 11])

    questions.close(second)
    answer(second, 1, 0, by="late/one")
    questions.resolve(second, "second")
    questions.void(first, reason="Unclear.")
    assert [pooled(client, each) for each in briefs] == pytest.approx([0.5, 6 / 11, 5 / 11])
    assert "Late: does not count" in words(client.get(address(second)))
    weights = {row["entrant"]: row["weight"] for row in table(client, address(third), "forecasts")}
    assert float(weights["wrong/one"]) == pytest.approx(6 / 11)


# Scoring


def test_the_claim_is_scored_on_the_same_board_under_one_name(client):
    for title, claimant in (("One", "Acme"), ("Two", " ACME ")):
        brief = pose(title, claim=[0.9], claimant=claimant)
        answer(brief, 0.4, 0.6)
        questions.resolve(brief, "second")
    board = table(client, "/zero/", "standings")
    assert [(row["entrant"], row["n"], round(float(row["brier"]), 6)) for row in board] == [
        ("acme/one", "2", 0.32),
        ("claim/acme", "2", 1.62),
    ]
    assert len(questions.record().standings(by_lab=True)) == 2


def test_the_pool_is_scored_and_stands_where_its_skill_puts_it(client):
    brief = pose(claim=[0.9])
    answer(brief, 0.2, 0.8), answer(brief, 0.6, 0.4, by="brill/two")
    questions.resolve(brief, "second")

    board = client.get("/zero/").context["board"]

    assert [(row["name"], row.get("rank")) for row in board] == [
        ("one", 1),
        ("The pool", None),
        ("two", 2),
        ("The official claim", 3),
    ]
    assert (board[1]["brier"], board[1]["skill"]) == pytest.approx((0.32, 0.36 / 11))
    assert float(table(client, "/zero/", "questions")[0]["pool_brier"]) == pytest.approx(0.32)


def test_a_claimant_leaves_the_board_while_all_its_questions_are_void(client):
    def claimants():
        return {row["name"] for row in table(client, "/zero/", "standings")}

    only = pose("One", claim=[0.9], claimant="Typo")
    questions.void(pose("Two", claim=[0.9], claimant="Roadmap"), reason="Unclear.")
    pose("Three", claim=[0.9], claimant="Roadmap")
    questions.void(only, reason="Misspelt.")
    assert claimants() == {"Roadmap"}
    assert "Typo" not in words(client.get("/zero/"))

    questions.resolve(only, "first", reason="It stands after all.")
    assert claimants() == {"Roadmap", "Typo"}


def test_a_question_is_not_open_twice_in_another_form():
    title = "Will José's C# port reach 5%?"
    pose(title)
    for same in (
        title.upper(),
        "Will  José's C#\u00a0port reach 5 % ?!",
        "Will Jose\u0301’s C# port\u200b reach ５％",
        "¿Will José's C# port reach 5%…",
    ):
        with pytest.raises(Refused, match="already open"):
            pose(same)
    for other in (title.replace("%", ""), title.replace("#", ""), title.replace("5", ".5")):
        pose(other)
    assert questions.still_open().count() == 4


def test_resolving_after_the_closing_time_keeps_that_time():
    brief = pose(hours=0.3 / 3600)
    closes_at = brief.question.locks.get().locks_at
    eventually(lambda: not questions.still_open())
    with pytest.raises(Refused, match="already closed"):
        questions.close(brief)
    questions.resolve(brief, "first")
    assert brief.question.locks.get(final=True).locks_at == closes_at
    with pytest.raises(Refused, match="needs a reason"):
        questions.resolve(brief, "second", reason=" ")


def test_a_bots_forecast_shows_only_after_the_lock(client):
    brief = pose()
    answer(brief, 0.123, 0.877, by=bot())

    def shown():
        asked = [("/zero/", ""), (address(brief), ""), (address(brief), "?csv=forecasts")]
        return ["Botty" in client.get(page + query).text for page, query in asked]

    assert shown() == [False] * 3
    questions.close(brief)
    assert shown() == [True] * 3


# Pages


def test_nothing_mixes_into_football_or_the_arena(openrouter, admin_client):
    openrouter.usual = considerate
    cup.model(), cup.play()
    boards = ("/api/leaderboard", "/api/models/acme/one", "/?csv=standings", "/calls/?csv=calls")
    before = [admin_client.get(page).content for page in boards]
    brief = pose(claim=[0.9], claimant="The roadmap")
    predict()
    questions.resolve(brief, "first")
    seal_new(questions.competition())
    assert [admin_client.get(page).content for page in boards] == before
    for page in ("/", "/arena/", "/arena/models/", "/bankroll/", "/calls/", "/api/state"):
        text = words(admin_client.get(page))
        assert "roadmap" not in text, page
        assert "Will it ship" not in text, page

    call = brief.question.calls.get()
    for page in (f"/calls/{call.pk}/", f"/api/calls/{call.pk}", "/zero/calls/"):
        response = admin_client.get(page)
        assert "Will it ship?" in words(response)
        assert "competition=brier-zero" not in response.text
    assert "Brier Zero" in words(admin_client.get("/record/"))
    build_zips()
    for page in ("/admin/", "/record/brier-zero.zip", "/api/admin/stats", "/api/forecasts"):
        assert admin_client.get(page).status_code == 200, page
    assert admin_client.get(f"/zero/{Question.objects.earliest('pk').pk}/").status_code == 404


def test_text_stays_text(client):
    hostile = f"={MARKUP}"
    brief = pose(hostile, [hostile, "No"], [1], criteria=hostile, claimant=hostile)
    answer(brief, 0.1, 0.9, text=hostile)
    questions.resolve(brief, "first", reason=hostile)
    pages = {"/zero/": ("questions", "standings"), address(brief): ("pool", "forecasts")}
    for page, names in pages.items():
        assert "&lt;script" in client.get(page).text
        assert MARKUP not in client.get(page).text
        for name in names:
            cells = [cell for row in table(client, page, name) for cell in row.values()]
            assert f"'{hostile}" in cells
            assert hostile not in cells


def test_the_list_opens_empty_and_its_queries_do_not_grow(client):
    assert "No question has been posed" in words(client.get("/zero/"))
    assert client.get(f"/zero/{'9' * 30}/").status_code == 404
    counts = set()
    for n in range(3):
        answer(brief := pose(f"Q{n}", claim=[0.5]), 0.5, 0.5)
        questions.resolve(brief, "first")
        sheets.warm()
        with CaptureQueriesContext(connection) as queries:
            client.get("/zero/")
        counts.add(len(queries))
    assert len(counts) == 1


# The record


def test_the_export_verifies_and_holds_every_word(tmp_path):
    done, _ = pose(labels="ABC", claim=[0.5, 0.3, 0.2]), pose("Still open?", claim=[0.9])
    answer(done, 0.2, 0.3, 0.5)
    questions.resolve(done, "first")
    questions.resolve(done, "third", reason="Misread.")
    record = exported("brier-zero", tmp_path)
    said = record.check()
    assert "standings of 2 entrants" in said
    assert said.endswith("VERIFIED\n")
    assert record.read("brief")[0]["body"]["labels"] == ["A", "B", "C"]
    assert record.read("restatement")[0]["body"]["assumptions"] == ["Is it out?"]

    for kind, field in (("brief", "criteria"), ("restatement", "text")):
        edited = record.edited(kind, setting(0, **{field: "Otherwise."}))
        assert "does not match its hash" in edited.verdict()
        (copy := record.copy()).folder.joinpath(f"{kind}.jsonl").unlink()
        assert copy.verdict().startswith(f"FAILED: {kind}.jsonl: the file is missing")


def test_the_demo_has_a_flagged_question_and_a_resolved_one(committed_db, settings, client):
    settings.DEMO_MODE, world = True, World()
    for each in (personas.SHARP, personas.TIMID, personas.OVERCONFIDENT):
        roster.add(each.slug, lab=each.lab)
    with LoopbackServer(world.respond) as server:
        settings.OPENROUTER_BASE_URL, settings.OPENROUTER_API_KEY = f"{server.url}/v1", "demo"
        zero_history.replay(world)
    shown = {row["state"]: row for row in table(client, "/zero/", "questions")}
    assert shown.keys() == {"open", "resolved"}
    assert shown["open"]["flagged"] == "True"
    assert shown["resolved"]["pool"]
