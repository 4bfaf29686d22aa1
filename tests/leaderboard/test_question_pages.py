"""General questions, as readers see them."""

import csv
import re
from datetime import timedelta
from xml.etree import ElementTree

import numpy as np
import pytest

from brier_cup.leaderboard.api import shapes
from brier_cup.leaderboard.pages.page import PAGE_SIZE
from brier_cup.maths import history
from brier_cup.settlement.record import Record
from tests.support import bots
from tests.support.api import column, refusal
from tests.support.general_scene import LOCK, competition, draft, pose, posing, price, resolve
from tests.support.helpers import by_entrant, in_hours, rows, run, words
from tests.support.pages import crawl, pick, sheet
from tests.support.question_scene import CREDIT, NASTY, live, say, settled

pytestmark = pytest.mark.django_db
EARLIER, TWICE = "against an earlier price", "twice what ForecastBench and Metaculus print"


def listed(client, query):
    return re.findall(r"Will (\S+)\?", client.get(f"/questions/?{query}").text)


def test_a_question_shows_its_rules_each_forecast_against_the_price_and_the_result(client):
    question = settled(criteria="By the gauge.", background="It rained.", url="https://a.test/1")
    response = client.get(f"/questions/{question.pk}/")
    for expected in (
        *("It resolved to Yes", "By the gauge.", "It rained.", "It usually does.", TWICE, CREDIT),
        *("Yes 80.0% price 40.0%", "Brier 0.080 0.040 halved", "−0.640 to the market"),
        "Earlier price",
    ):
        assert expected in words(response)
    assert 'href="https://a.test/1"' in response.text

    yes, no = sheet(client, f"/questions/{question.pk}/?csv=forecasts")
    names = "outcome", "probability", "price", "happened", "earlier_price"
    assert pick(yes, *names) == ("Yes", "0.8", "0.4", "True", "True")
    assert pick(no, *names) == ("No", "0.2", "0.6", "False", "True")
    row = client.get(f"/api/questions/{question.pk}").json()
    assert row.keys() == shapes.GeneralQuestion.model_fields.keys()
    found = shapes.GeneralQuestion.model_validate(row)
    assert (found.result, found.line.brier, found.line.earlier) == (
        "Yes",
        pytest.approx(0.72),
        True,
    )
    assert [each.brier for each in found.forecasts] == [pytest.approx(0.08)]


def test_void_held_and_many_sided_questions_say_what_they_are(client):
    void, held = settled(outcome=""), pose("2", closes_at=in_hours(99))
    wide = pose("3", labels=["Red", "Green", "Blue"], price=price(0.2, 0.3, 0.5))
    resolve(held, "second")
    resolve(wide, "third")
    told = [words(client.get(f"/questions/{each.pk}/")) for each in (void, held, wide)]
    assert "It is void" in told[0]
    assert "It resolved early to No" in told[1]
    assert "Red 20.0% Green 30.0% Blue 50.0% Brier 0.380" in told[2]
    assert TWICE not in told[2]
    assert by_entrant("standings", "asked")["market"]["halved_brier"] is None


def test_questions_are_searched_and_paged_alike_on_the_page_in_the_file_and_in_the_api(client):
    settled("rain-falls")
    settled("snow-falls", priced=None, source="almanac-2")
    pose("100%")
    for query, api, expected in (
        ("", "", ["100%", "snow-falls", "rain-falls"]),
        ("q=FALLS+rain", "", ["rain-falls"]),
        ("q=%25", "", ["100%"]),
        ("source=almanac", "", ["rain-falls"]),
        ("priced=false", "", ["100%", "snow-falls"]),
        ("show=awaiting", "state=awaiting", ["100%"]),
        ("show=open", "state=open", []),
        ("since=2025-06-01", "", []),
    ):
        assert listed(client, query) == expected
        in_file = sheet(client, f"/questions/?csv=questions&{query}")
        assert [row["source_id"] for row in in_file] == expected
        assert (
            column(client, f"/api/competitions/asked/questions?{api or query}", "source_id")
            == expected
        )
    posing.pose(competition(), [draft(str(n)) for n in range(PAGE_SIZE)])
    assert listed(client, "page=2") == ["100%", "snow-falls", "rain-falls"]


def test_a_bad_address_is_named(client):
    settled()
    for query in ("show=x", "priced=x", "q=%00", "page=2", f"q={'x' * 201}"):
        response = client.get(f"/questions/?{query}")
        assert response.status_code == 400
        assert f"The parameter {query.split('=')[0]} " in response.text
    assert client.get("/calls/?question=x").status_code == 400
    for id in (99, 10**30, bots.pose("brier-zero", in_hours(1)).pk):
        assert client.get(f"/questions/{id}/").status_code == 404
        assert refusal(client.get(f"/api/questions/{id}"))[0] == 404
    assert client.get("/?competition=all:nothing").status_code == 404


def test_a_bots_forecast_is_nowhere_until_the_lock(client):
    question = live()
    said = {"question": question.pk, "probabilities": {"first": 0.77, "second": 0.23}}
    assert bots.Player().codes(said | {"rationale": "A secret."}) == [None]
    addresses = (
        *(f"/questions/{question.pk}/{each}" for each in ("", "?csv=forecasts")),
        *("/questions/?csv=forecasts", "/api/competitions/all:general/questions"),
        f"/api/questions/{question.pk}",
    )

    def told():
        texts = [client.get(each).text for each in addresses] + [
            run("matches", "polymarket", "--json")
        ]
        return {"A secret." in each for each in texts} | {
            "1 forecast" in words(client.get("/questions/"))
        }

    assert told() == {False}
    resolve(question)
    assert told() == {True}


def test_every_link_leads_somewhere_in_the_right_words_and_text_stays_text(client):
    texts = dict.fromkeys(("title", "criteria", "background", "source", "credit"), NASTY)
    settled(url="javascript:alert(1)", labels=[NASTY, "No"], **texts)
    say(live(title=NASTY), 0.5)
    seen = crawl(client, briefly=True)
    assert {"/questions/?competition=asked", "/models/owl/?competition=asked"} <= seen.keys()
    for address, response in seen.items():
        assert response.status_code in (200, 302), address
        if "csv=" in address:
            cells = [cell for row in csv.reader(response.text.splitlines()) for cell in row]
            assert not any(cell.startswith("=") for cell in cells), address
            continue
        assert not re.search('<script>alert|href="javascript', response.text), address
        if "/share/" in address or address.startswith(
            ("/?", "/questions", "/models", "/labs", "/compare", "/calls")
        ):
            assert not re.search(
                r"(?i)\b(match|matches|bankroll|kickoff|ledger)\b", words(response)
            ), address


def test_the_credit_goes_wherever_the_data_does(client):
    question = settled()
    pages = (
        "",
        "questions/",
        "models/owl/",
        "labs/Owl/",
        "compare/",
        "embed/",
        "record/",
        "feed.atom",
    )
    api = "leaderboard", "state", "forecasts", "models/owl", "competitions", "record"
    for path in (*pages, *(f"api/{each}" for each in (*api, f"questions/{question.pk}"))):
        assert CREDIT in client.get(f"/{path}").text, path
    for path in (
        "?csv=standings",
        "?csv=gaps",
        "questions/?csv=questions",
        "models/owl/?csv=record",
    ):
        assert {row["credit"] for row in sheet(client, f"/{path}")} == {CREDIT}
    for command in ("standings", "matches"):
        for form in ((), ("--csv",), ("--json",)):
            assert CREDIT in run(command, "asked", *form)
    settled("2", credit="And another.")
    assert f"And another. {CREDIT}" in client.get("/").text


def test_a_verdict_against_an_earlier_price_says_so_everywhere(client):
    settled()
    assert f"Too early to say, {EARLIER}" in words(client.get("/"))
    for path in ("embed/", "models/owl/", "compare/?a=market&b=owl", "feed.atom"):
        assert EARLIER in client.get(f"/{path}").text, path
    assert re.search(
        rf"undecided\*\n(.*\n)*\* This verdict is {EARLIER}", run("standings", "asked")
    )
    assert EARLIER in " ".join(run("standings", "asked", "--versus", "owl", "market").split())

    def marks():
        files = (
            "?csv=standings",
            "?csv=gaps",
            "models/owl/?csv=gaps",
            "compare/?a=owl&b=market&csv=head-to-head",
        )
        found = [row for path in files for row in sheet(client, f"/{path}")]
        found += client.get("/api/leaderboard").json()["leaderboard"] + rows("standings", "asked")
        found.append(client.get("/api/head-to-head?a=owl&b=market").json())
        return {row["against_earlier_price"] for row in found}

    assert marks() == {"all"}
    settled("2", price=price(0.4, at=LOCK - timedelta(hours=2)))
    assert marks() == {"some"}
    assert "Too early to say, partly against earlier prices" in words(client.get("/"))


def test_a_closing_price_is_not_marked(client):
    settled(price=price(0.4, at=LOCK - timedelta(hours=2)))
    assert "earlier price" not in client.get("/").text + run("standings", "asked")


def test_the_halved_brier_stands_beside_ours(client):
    settled()
    told = run("standings", "asked")
    assert re.search(r"owl +1 +0\.0800 +0\.0400", told)
    for text in (
        " ".join(told.split()),
        *(words(client.get(each)) for each in ("/", "/models/owl/")),
    ):
        assert TWICE in text


def test_nothing_is_bet_on_general_questions(client):
    settled()
    assert "Nothing is bet" in run("bankroll", "asked")
    assert "Nothing is bet" in client.get("/bankroll/").text
    assert rows("bankroll", "asked") == column(client, "/api/bets", "entrant") == []
    assert client.get("/api/models/owl").json()["bankroll"] is None


def test_the_feed_and_the_picture_tell_of_a_result(client):
    question = settled(priced=0.1)
    [entry] = ElementTree.fromstring(client.get("/feed.atom").content).findall("{*}entry")
    assert entry.findtext("{*}title") == "Upset: Will 1? Yes"
    assert "The market had 10.0% on that, at an earlier price." in entry.findtext("{*}summary")
    assert entry.find("{*}link").get("href").endswith(f"/questions/{question.pk}/")
    page = client.get(f"/questions/{question.pk}/").text
    picture = re.search(r'og:image" content="([^"?]+)', page)[1]
    assert client.get(picture).content.startswith(b"\x89PNG")


def test_the_feeds_running_verdict_counts_an_event_once_as_the_table_does():
    asked = [settled(str(n), yes=0.5 + n / 25, event="ab"[n % 2] * (n < 6)) for n in range(9)]
    ids, board = [each.pk for each in asked], Record([competition()]).board
    steps = np.zeros(len(board.within), int)
    steps[ids[3:]] = range(1, 7)
    for step, found in enumerate(history._running(board, board.placing("owl"), steps, 7)):
        then = board.only(ids[: 3 + step]).placing("owl").vs_market
        assert (found.n, found.gap, found.deviation) == pytest.approx(
            (then.n, then.gap, then.deviation)
        )
    assert found.n == 5
