"""Outside bots: tokens, open questions, batches and limits."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brier_cup.bots import batches, limits, questions, registry
from brier_cup.bots.models import Bot
from brier_cup.core.db import database_now
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Forecast, RosterChange
from tests.support.admin import staff
from tests.support.api import archive, refusal
from tests.support.bots import BOLD, FAIR, Player, finish, item, pose, stored_anywhere
from tests.support.cup import KICKOFF, LEAGUE, counted, see
from tests.support.helpers import by_entrant, in_hours, rows, run

pytestmark = pytest.mark.django_db

EXAMPLE = Path(__file__).parents[2] / "examples" / "bot.py"


# Tokens


def test_a_token_works_until_it_is_replaced_revoked_or_retired(caplog):
    def works(token):
        return Player(token=token).get("/api/questions").status_code == 200

    first = run("bot", "add", "Ada").removesuffix("\n")
    assert re.fullmatch(r"brier_\w{64}", first)
    assert works(first)
    second = run("bot", "token", "bot/ada").strip()
    assert (works(first), works(second)) == (False, True)
    assert not stored_anywhere(second)
    run("bot", "revoke", "ada")
    assert (works(second), rows("bot", "list")[0]["status"]) == (False, "revoked")
    third = run("bot", "token", "ada").strip()
    run("bot", "retire", "ada")
    assert (works(third), rows("bot", "list")[0]["status"]) == (False, "retired")
    assert works(run("bot", "add", "ada").strip())
    changes = RosterChange.objects.order_by("id").values_list("entrant__slug", "action")
    assert list(changes) == [("bot/ada", each) for each in ("joined", "retired", "joined")]
    assert "/api/questions" in caplog.text
    assert not any(token in caplog.text for token in (first, second, third))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("add", "ADA"), "already playing"),
        *((("add", name), "letters, digits") for name in ("", "..", "a b", "<b>", "a\n", "a" * 41)),
        (("token", "nobody"), "There is no bot/nobody"),
        (("token", "gone"), "is retired"),
    ],
)
def test_a_bad_command_names_its_cause(args, cause):
    registry.add("ada")
    registry.retire(registry.add("gone")[0].slug)
    with pytest.raises(CommandError, match=cause):
        run("bot", *args)
    assert Bot.objects.count() == 2


def test_a_bot_never_folds_into_a_lab():
    see(KICKOFF)
    roster.add("acme/one", lab="Acme")
    lab = registry.add("Acme")[0].entrant.lab
    roster.add("copy/cat", lab=lab.name)
    registry.add("market")
    listed = by_entrant("standings", LEAGUE, "--by", "lab").keys()
    assert listed >= {"acme/one", "bot/acme", "copy/cat", "bot/market", "market"}


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer ", "Bearer é", "Basic abc", "HASH"])
def test_nothing_but_a_token_opens_the_routes(admin_client, header):
    registry.revoke(registry.add("revoked")[0].slug)
    hashed = registry.add("ada")[0].token_hash
    headers = {"Authorization": header.replace("HASH", f"Bearer {hashed}")}
    for response in (
        admin_client.get("/api/questions", headers=headers),
        admin_client.post("/api/forecasts", [], "application/json", headers=headers),
    ):
        assert (refusal(response)[0], response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_token_opens_nothing_else_and_the_public_list_ignores_it(client):
    ada = Player()
    assert ada.get("/api/admin/stats").status_code == 401
    assert ada.post("/api/cron/backup").status_code == 401
    public = client.get("/api/forecasts")
    for bot in (ada, Player(token="wrong")):
        assert bot.get("/api/forecasts").headers == public.headers
    assert public["Cache-Control"] == "no-cache"
    for response in (ada.get("/api/questions"), ada.send([]), ada.send("{")):
        assert "no-store" in response["Cache-Control"]
        assert "ETag" not in response


def test_a_batch_on_its_way_does_not_outlive_its_token():
    bot, _ = registry.add("ada")
    registry.reissue("ada")
    with pytest.raises(batches.Revoked):
        batches.store(bot, [])


def test_the_admin_shows_a_token_once(admin_client):
    def issued(response):
        assert "no-store" in response["Cache-Control"]
        (token,) = re.findall(r"brier_\w{64}", response.text)
        assert not stored_anywhere(token)
        assert not any(token in str(each) for each in response.context["messages"])
        return token

    first = issued(admin_client.post("/admin/bots/bot/add/", {"name": "ada"}))
    assert "already playing" in admin_client.post("/admin/bots/bot/add/", {"name": "ada"}).text
    bot = registry.holder_of(first)
    here = f"/admin/bots/bot/{bot.pk}"
    for path in ("/admin/bots/bot/", f"{here}/change/", f"{here}/history/", f"{here}/token/"):
        page = admin_client.get(path)
        assert page.status_code == 200
        assert first not in page.text
        assert bot.token_hash not in page.text
    assert staff("view_bot").post(f"{here}/token/").status_code == 403
    second = issued(admin_client.post(f"{here}/token/"))
    assert (registry.holder_of(first), registry.holder_of(second)) == (None, bot)
    for step, status in (("revoke", "revoked"), ("retire", "retired")):
        admin_client.post(f"{here}/{step}/")
        assert Bot.objects.get().status == status


# Questions


def test_open_questions_are_listed_soonest_first(tmp_path):
    far, near = see(in_hours(900), id="far", stage="final"), see(in_hours(1), id="near")
    own = pose(Competition.ZERO, in_hours(3))
    see(in_hours(-1), "FIRST_HALF", id="playing")
    see(in_hours(2), "POSTPONED", id="off")
    see(in_hours(2), id="unknown", home="Winner A")
    pose(Competition.ZERO, in_hours(-1))
    pose(Competition.ARENA, in_hours(1))
    archive(tmp_path)
    ada = Player()
    first, second, third = listed = ada.questions()
    assert [each["id"] for each in listed] == [near.question_id, own.pk, far.question_id]
    assert first["labels"] == {"home": "Ayle", "draw": "Draw", "away": "Brill"}
    assert first["line"]["odds"] == {"home": 2, "draw": 3.5, "away": 4}
    assert (first["competition"], first["match_id"], first["forecast"]) == (LEAGUE, "near", None)
    assert second["labels"] == {"first": "Q1", "second": "Q2", "third": "Later"}
    assert second["criteria"] == "By the release notes."
    assert (third["market"], third["outcomes"]) == ("advance", ["home", "away"])
    assert ada.questions(page_size=2, page=2) == [third]
    assert ada.questions(competition=Competition.ZERO) == [second]
    assert refusal(ada.get("/api/questions?competition=arena"))[0] == 404

    receipts = ada.results(item(far, [0.6, 0.4]), {"question": own.pk, "probabilities": [0, 1, 0]})
    assert [each["forecast"] for each in ada.questions()[:0:-1]] == [
        each["receipt"] for each in receipts
    ]


def test_the_number_of_queries_does_not_grow_with_the_batch():
    ada, counts = Player(), []
    for size in (1, 12):
        matches = [see(KICKOFF, id=f"{size}-{n}") for n in range(size)]
        with CaptureQueriesContext(connection) as queries:
            assert not any(ada.codes(*map(item, matches)))
            ada.questions()
        counts.append(len(queries))
    assert counts[0] == counts[1]


# Batches


def test_each_item_gets_its_own_answer_and_the_rest_are_stored():
    good, other, moved = (see(KICKOFF, id=id) for id in "123")
    see(KICKOFF, id="3", home="Cray")
    batch = [
        (item(see(in_hours(-1), id="4")), "late"),
        (item(see(KICKOFF, "FIRST_HALF", id="5")), "late"),
        ({"question": pose(Competition.ZERO, in_hours(-1)).pk}, "late"),
        (item(see(KICKOFF, "POSTPONED", id="6")), "closed"),
        (item(moved), "closed"),
        ({"question": 10**17, "probabilities": FAIR}, "unknown"),
        ({"question": pose(Competition.ARENA, KICKOFF).pk, "probabilities": [1, 0, 0]}, "unknown"),
        (item(good, [1, 1, 1]), "malformed"),
        (item(good), None),
        (item(good, BOLD), "duplicate"),
        *((each, "malformed") for each in (None, 7, [], {}, {"question": True})),
        *(({"question": each}, "malformed") for each in (1.5, -1, 10**30, "1\0", [1])),
        (item(other, {"home": 0.51, "draw": 0.306, "away": 0.204}), None),
    ]
    answer = Player().send([each for each, _ in batch]).json()
    assert [each["error"] and each["error"]["code"] for each in answer["results"]] == [
        code for _, code in batch
    ]
    assert (answer["accepted"], answer["refused"]) == (2, len(batch) - 2)
    assert answer["results"][-1]["receipt"]["probabilities"] == FAIR
    stored = Forecast.everything.values_list("question", flat=True)
    assert sorted(stored) == [good.question_id, other.question_id]


def test_a_malformed_forecast_is_told_why():
    match, ada = see(KICKOFF), Player()
    home = '"probabilities": {{"home": {}, "draw": 0, "away": 0}}'.format
    causes = {
        **dict.fromkeys(map(home, ("NaN", "-Infinity", "1.01", "-1", "1e999")), "not 0 to 1"),
        **dict.fromkeys(map(home, ("9" * 5000, "1e" + "9" * 30)), "not 0 to 1"),
        **dict.fromkeys(map(home, ("true", '"1"', "null", "[1]")), "not a JSON number"),
        home("0.97"): "sum to 0.97",
        home("1e-999999999"): "sum to 0",
        home('1, "\\ud800\\u0000": 0'): "not among this question's outcomes",
        '"home": 1, "away": 0': "no probability for draw",
        '"home": 1, "draw": 0, "away": 0, "first": 0': "not among",
        '"probabilities": [1, 0]': "each of home, draw, away",
        home(1) + ', "market": "advance"': "market is regulation",
        home(1) + ', "rationale": 0': "must be text",
        home(1) + f', "rationale": "{"x" * 4001}"': "limit of 4,000",
    }
    items = ",".join(f'{{"question": {match.question_id}, {each}}}' for each in causes)
    results = ada.send(f"[{items}]").json()["results"]
    for result, cause in zip(results, causes.values(), strict=True):
        assert (result["error"]["code"], result["receipt"]) == ("malformed", None)
        assert cause in result["error"]["message"]
        assert len(result["error"]["message"]) < 400
    assert not Forecast.everything.exists()


def test_the_obvious_shapes_are_one_forecast():
    match, ada = see(KICKOFF), Player()
    bodies = [
        {"forecasts": [item(match)]},
        [item(match, [0.5, 0.3, 0.2], rationale=None)],
        item(match),
        [{"question_id": str(match.question_id), **FAIR}],
    ]
    hashes = {ada.send(each).json()["results"][0]["receipt"]["hash"] for each in bodies}
    assert len(hashes) == Forecast.everything.count() == 1


def test_a_bot_chooses_neither_its_time_nor_its_name():
    match, _, before = see(KICKOFF), Player("bob"), database_now()
    times = dict.fromkeys(("made_at", "recorded_at", "supplied_at"), "2001-01-01T00:00:00Z")
    Player().results(item(match, entrant="bot/bob", salt="0", rationale="a\0b\ud800", **times))
    made = Forecast.everything.get()
    assert (made.entrant.slug, made.rationale, len(made.salt)) == ("bot/ada", "a\ufffdb\ufffd", 32)
    assert made.made_at >= before


def test_the_last_revision_scores_and_a_skip_is_zero_skill():
    match, ada = see(KICKOFF), Player()
    see(KICKOFF, id="skipped")
    assert [ada.codes(item(match, each)) for each in (BOLD, FAIR, BOLD)] == [[None]] * 3
    finish()
    finish(id="skipped")
    assert ada.codes(item(match)) == ["late"]
    row = by_entrant("standings", LEAGUE)["bot/ada"]
    assert (row["n"], row["brier"]) == (1, pytest.approx(0.06))
    assert row["skill"] == pytest.approx((1 - 0.06 * 3 / 2) / (2 + 10))


def test_a_forecast_that_the_lock_overtakes_gets_no_receipt(monkeypatch):
    match, other, ada = see(KICKOFF), see(KICKOFF, id="2"), Player()
    read = questions.said_by

    def kick_off_meanwhile(*args):
        see(KICKOFF, "FIRST_HALF")
        return read(*args)

    monkeypatch.setattr(questions, "said_by", kick_off_meanwhile)
    late, timely = ada.results(item(match), item(other))
    assert (late["error"]["code"], late["receipt"], timely["error"]) == ("late", None, None)
    finish()
    assert counted() == [False]


# Limits


def test_a_bad_or_oversized_body_stores_nothing():
    one, ada = item(see(KICKOFF)), Player()
    for body in ("", "{", "7", "{}", '{"forecasts": {}}', "[" * 100_000, b"[\xff]"):
        assert refusal(ada.send(body)) == (400, "parse_error")
    assert refusal(ada.post("/api/forecasts", {"a": 1}))[0] == 415
    chunked = ada.generic("POST", "/api/forecasts", headers={"Transfer-Encoding": "chunked"})
    assert "Content-Length" in chunked.json()["error"]["message"]
    for body in ([one] * (limits.LARGEST_BATCH + 1), json.dumps([one]) + " " * limits.LARGEST_BODY):
        assert refusal(ada.send(body)) == (413, "too_large")
    assert not Forecast.everything.exists()
    full = json.dumps([one] * limits.LARGEST_BATCH).ljust(limits.LARGEST_BODY)
    assert ada.send(full).json()["accepted"] == 1


def test_revisions_are_bounded_for_each_bot(monkeypatch):
    monkeypatch.setattr(limits, "FORECASTS_PER_QUESTION", 2)
    match, ada = see(KICKOFF), Player()
    codes = [ada.codes(item(match, rationale=each))[0] for each in "abcb"]
    assert codes == [None, None, "too_many_revisions", None]
    assert ada.questions()[0]["forecasts_left"] == 0
    assert Player("bob").codes(item(match)) == [None]


def test_the_rate_holds_across_connections_and_tokens(committed_db, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 5)
    monkeypatch.setattr(limits, "_unstored", {})
    token = Player().token

    def ask(_):
        try:
            return Player(token=token).send([]).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(ask, range(12))) == [200] * 5 + [429] * 7
    ada = Player(token=registry.reissue("ada")[1])
    response = ada.get("/api/questions")
    assert refusal(response) == (429, "throttled")
    assert 0 < int(response["Retry-After"]) <= 60
    assert Player("bob").send([]).status_code == 200
    Bot.objects.update(minute_began_at=database_now() - timedelta(minutes=1))
    limits._unstored.clear()  # those that met a lock would be a minute old too
    assert [ada.send([]).status_code for _ in range(6)] == [200] * 5 + [429]


# The example


@pytest.mark.slow
def test_the_example_bot_gets_onto_the_board(live_server, committed_db):
    see(KICKOFF)
    see(KICKOFF, id="2", stage="final", odds=None)
    pose(Competition.ZERO, KICKOFF)
    env = {**os.environ, "BRIER_TOKEN": Player().token, "no_proxy": "*"}
    # -S leaves only the standard library.
    command = [sys.executable, "-S", EXAMPLE, live_server.url]
    printed = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    assert len(re.findall(r"^\d+ [0-9a-f]{64}$", printed, re.MULTILINE)) == 3
    finish()
    board = by_entrant("standings", LEAGUE)
    assert (board["bot/ada"]["rank"], board["bot/ada"]["n"]) == (1, 1)
