import gzip
import re
import time
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brier_cup.demo.loopback import Response
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import ModelCall
from brier_cup.leaderboard import charts
from brier_cup.leaderboard.headline import headline
from brier_cup.maths.record import Entry, LockMove, QuestionRecord, Quote, Ruling
from brier_cup.maths.scoring import score_all
from brier_cup.maths.standings import THE_MARKET, Member, rank
from brier_cup.settlement import sheets
from tests.support.cup import KICKOFF, LEAGUE, MATCH, forecast, model, play, see
from tests.support.fakes import completion, sensible
from tests.support.helpers import in_hours, run, words
from tests.support.pages import crawl, sheet

HOSTILE = '=<script>alert("x")</script>\'&'


def test_every_link_works_on_an_empty_install(db, client):
    pages = crawl(client)
    assert {response.status_code for response in pages.values()} == {200}
    assert "Too early to say" in words(pages["/"])
    assert "brier-cup follow" in words(pages["/"])


@pytest.mark.slow
def test_outside_text_stays_text_on_every_page_and_in_every_cell(openrouter, client):
    roster.add("acme/one", lab=f"{HOSTILE}/?#", name=HOSTILE)
    answer = {"home": 0.6, "draw": 0.25, "away": 0.15, "rationale": HOSTILE}
    openrouter.usual = completion(answer, model="acme/one")
    play(home=HOSTILE, away="@Brill", venue={"fullName": HOSTILE})

    pages = crawl(client)
    assert {MATCH, "/about/", "/changelog/", "/methodology/"} < pages.keys()
    downloads = set()
    for address, response in pages.items():
        assert response.status_code == 200, address
        assert "default-src 'self'" in response["Content-Security-Policy"]
        if "csv=" in address:
            downloads.add(re.search(r"csv=([\w-]+)", address)[1])
            assert not any(
                cell.startswith(("=", "@"))
                for row in sheet(client, address)
                for cell in row.values()
            )
        else:
            assert "<script>" not in response.text, address
            outside = r'(src|href)="(https?:)?//(?!testserver/)|<[^<>]* style='
            assert not re.search(outside, response.text), address
    assert len(downloads) == 15
    assert HOSTILE in words(pages[MATCH])
    assert sheet(client, f"{MATCH}?csv=forecasts")[1]["rationale"] == f"'{HOSTILE}"


def test_a_match_page_marks_what_counts_and_what_does_not(openrouter, client):
    model(), model("broken/model")
    openrouter.usual = lambda body: (
        Response({}, 404) if "broken" in body["model"] else sensible(body)
    )
    play(score=None)
    forecast(see(KICKOFF, "FIRST_HALF", home="Home 1"), 0.9, 0.05, 0.05, by="slow/model")
    live = client.get(MATCH)
    for expected in (
        "Live",
        "Home form.",
        "Late: does not count",
        "Failed: no forecast",
        "HTTP 404",
    ):
        assert expected in words(live)
    assert "Bets 5.0% of its bankroll on Home 1 at 2.00" in words(live)
    assert 'hx-trigger="every 5s,' in live.text
    assert "The chance that Home 1 win" in words(live)

    see(KICKOFF, "FULL_TIME", (1, 0), home="Home 1")
    run("settle")
    assert "Brier 0.245 Bet 50.00 on Home 1 at 2.00: +50.00" in words(client.get(MATCH))
    statuses = {row["entrant"]: row["status"] for row in sheet(client, f"{MATCH}?csv=forecasts")}
    assert statuses == {
        "market": "counted",
        "acme/one": "counted",
        "slow/model": "late",
        "broken/model": "failed",
    }

    run("correct_result", LEAGUE, "1", "--void", "--reason", "To be replayed")
    voided = words(client.get(MATCH))
    assert "from the operator: void. To be replayed" in voided
    assert "of its bankroll" not in voided


def test_a_call_can_be_read_in_full(openrouter, client):
    model(), play()
    call = ModelCall.objects.earliest("id")
    shown = words(client.get(f"/calls/{call.pk}/"))
    for expected in (" ".join(call.prompt.text.split()), call.reply, "acme/one", "$0.010000"):
        assert expected in shown


def test_the_methodology_shows_the_prompt_that_is_sent(openrouter, client):
    model(), play()
    sent = openrouter.calls[0]["messages"][0]["content"].split("\n\n")
    shown = words(client.get("/methodology/"))
    assert all(" ".join(part.split()) in shown for part in (sent[0], *sent[2:]))
    assert "= 0.305" in shown
    assert "stakes 25.00 and ends on 1,025.00" in shown


def test_a_lab_page_has_its_lineage_its_calls_and_each_members_ledger(openrouter, client):
    model(), play("1")
    run("roster", "substitute", "acme/one", "acme/two")
    play("2", (0, 1))
    shown = words(client.get("/labs/Acme/"))
    assert "two replaced one" in shown
    assert re.search("Best calls Home 1 v Brill.*Worst calls Home 2 v Brill", shown)
    ledger = sheet(client, "/labs/Acme/?csv=ledger")
    assert [(row["entrant"], row["bankroll_after"]) for row in ledger] == [
        ("acme/one", "1050.0"),
        ("acme/two", "950.0"),
    ]
    assert "3.6%" in words(client.get("/bankroll/"))  # the margin of 2.0 / 3.5 / 4.0


@pytest.fixture
def two_leagues_and_an_archive(db, tmp_path):
    for league in ("test.1", "test.2"):
        forecast(see(KICKOFF, league=league), 0.6, 0.2, 0.2)
        time.sleep(0.002)
        see(KICKOFF, "FULL_TIME", (1, 0), league=league)
    run("settle")
    (tmp_path / "r.csv").write_text(
        "kickoff,home,away,home_goals_90,away_goals_90\n2020-01-01T12:00Z,A,B,1,0"
    )
    (tmp_path / "f.csv").write_text(
        "kickoff,home,away,entrant,lab,market,p_home,p_draw,p_away,created_at\n"
        "2020-01-01T12:00Z,A,B,acme/one,Acme,regulation,1,0,0,2020-01-01T09:00Z"
    )
    run("import_archive", "old", "--results", tmp_path / "r.csv", "--forecasts", tmp_path / "f.csv")


def test_all_competitions_joins_live_ones_and_never_an_archive(two_leagues_and_an_archive, client):
    def n(query):
        return {row["entrant"]: row["n"] for row in sheet(client, f"/?csv=standings&{query}")}[
            "acme/one"
        ]

    queries = (
        "",
        "competition=all",
        "competition=test.2",
        "season=2026",
        "season=2025",
        "competition=old",
    )
    assert [n(query) for query in queries] == ["2", "2", "1", "2", "0", "1"]


@pytest.mark.slow
def test_every_page_of_an_archive_says_that_it_is_one(two_leagues_and_an_archive, client):
    for address, response in crawl(client).items():
        assert response.status_code == 200, address
        about_the_site = address.startswith(("/about", "/changelog", "/methodology", "/record"))
        if re.search("competition=old|/old/", address) and not ("csv" in address or about_the_site):
            said = "Archive: no proof" if "feed.atom" in address else "This is an archive"
            assert said in response.text, address


@pytest.mark.parametrize(
    ("address", "status", "named"),
    [
        ("/?by=height", 400, "parameter by"),
        ("/?season=²⁰²⁶", 400, "parameter season"),
        ("/?csv=secrets", 400, "parameter csv"),
        ("/matches/?page=2", 400, "parameter page"),
        ("/matches/?page=x", 400, "parameter page"),
        ("/matches/?show=%00", 400, "parameter show"),
        ("/calls/?entrant=%00", 400, "parameter entrant"),
        ("/?competition=%00", 404, "Nothing here"),
        ("/models/acme/one/?competition=nope", 404, "Nothing here"),
        ("/models/no/one/", 404, "Nothing here"),
        ("/labs/%00/", 404, "Nothing here"),
        (f"/matches/{LEAGUE}/2/", 404, "Nothing here"),
        (f"/calls/{10**30}/", 404, "Nothing here"),
    ],
)
def test_a_bad_address_says_what_is_wrong(db, client, settings, address, status, named):
    forecast(see(KICKOFF), 0.6, 0.2, 0.2)
    settings.DEMO_MODE = True
    response = client.get(address)
    assert response.status_code == status
    assert named in response.text
    assert "This is a demo" in response.text


def test_an_unlisted_host_is_told_the_setting(db, client):
    assert "ALLOWED_HOSTS" in client.get("/", headers={"Host": "cup.example"}).text


def test_query_counts_do_not_grow_with_the_data(openrouter, client, settings):
    settings.PAGE_CACHE_SECONDS = 0  # or checking a kept page would be counted too

    def counts():
        sheets.warm()
        client.get("/")  # which catches up with the day's spending
        call, found = ModelCall.objects.earliest("id").pk, {}
        for address in (
            *("/", "/?by=model", "/matches/", "/matches/?csv=matches", MATCH, "/bankroll/"),
            *("/models/acme/one/", "/labs/Acme/", "/calls/", f"/calls/{call}/", "/methodology/"),
            *("/compare/?a=acme/one&b=market", "/record/"),
        ):
            with CaptureQueriesContext(connection) as queries:
                assert client.get(address).status_code == 200
            found[address] = len(queries)
        return found

    model(), play("1"), play("live", None), see(in_hours(99), id="next")
    see(in_hours(99), league="other.1")
    before = counts()
    run("roster", "substitute", "acme/one", "acme/two")
    for n in range(2, 8):
        (
            model(f"lab{n}/model"),
            see(in_hours(99), league=f"other.{n}"),
            play(str(n)),
            play(f"live{n}", None),
            see(in_hours(99), id=f"next{n}"),
        )
        forecast(
            see(KICKOFF, "FULL_TIME", (1, 0), goals=[("Home 1", 60)], home="Home 1"),
            1,
            0,
            0,
            by=f"lab{n}/model",
        )
    assert counts() == before


def test_the_home_page_loads_at_most_40_kb_of_compressed_script(db, client):
    scripts = re.findall(r'<script[^>]* src="([^"]+)"', client.get("/").text)
    sizes = [len(gzip.compress(client.get(each).getvalue())) for each in scripts]
    assert min(sizes) > 500
    assert sum(sizes) <= 40_000


def standings(n, *chances_of_home):
    """The home side wins `n` times at even odds."""
    time, even = (
        datetime(2026, 1, 1, tzinfo=UTC),
        dict.fromkeys(("home", "draw", "away"), Decimal(3)),
    )
    before = time.replace(year=2025)
    entries = [
        Entry(
            i, f"M{i}", "regulation", {"home": p, "draw": (1 - p) / 2, "away": (1 - p) / 2}, before
        )
        for i, p in enumerate(map(Decimal, chances_of_home))
    ]
    played = [
        QuestionRecord(
            i,
            "A v B",
            False,
            [LockMove(time, time, before)],
            [Quote(i, even, "", before)],
            entries,
            Ruling("home"),
        )
        for i in range(n)
    ]
    members = [Member(each.entrant, each.entrant, each.entrant) for each in entries]
    return rank([*members, THE_MARKET], score_all(played), by_lab=False)


@pytest.mark.parametrize(
    ("n", "field", "expected"),
    [
        (0, ["0.9"], "Too early to say: no model's forecast"),
        (10, ["0.9"], "Too early to say: M0 leads the market on the 10 matches"),
        (60, ["0.1", "0.9"], "Yes, so far: over 60 matches, M1 has beaten"),
        (60, ["0.1", "0.05"], "No: every entrant"),
    ],
)
def test_the_answer_so_far(n, field, expected):
    found = headline(standings(n, *field), by_lab=False)
    assert f"{found.answer}: {found.because}".startswith(expected)


def test_a_newcomers_lucky_match_is_not_the_answer():
    field = [each for each in standings(1, "0.9", "0.99") if each.entrant.slug == "M1"]
    field += [replace(each, rank=each.rank + 1) for each in standings(40, "0.33")]
    assert headline(field, by_lab=False).because == (
        "M0 ranks 3rd, but only repeats the price on the 40 matches that both priced. "
        "That leaves out 1 entrant with under 30 priced matches."
    )


def test_a_ruling_replaces_the_feeds_shoot_out_and_the_download_agrees(db, client):
    fixture = see(KICKOFF, stage="final")
    forecast(fixture, 0.5, 0.3, 0.2), forecast(fixture, 0.6, 0.4)
    time.sleep(0.002)
    kicks = [{"shootoutScore": 4}, {"shootoutScore": 5}]
    see(KICKOFF, "FINAL_PEN", (3, 3), stage="final", winner="away", sides=kicks)
    run("settle")
    run(
        "correct_result", LEAGUE, "1", "--score", "2-0", "--advanced", "home", "--reason", "Awarded"
    )
    shown = words(client.get(MATCH))
    assert "on penalties" not in shown
    assert "from the feed: 3–3" in shown
    rows = sheet(client, f"{MATCH}?csv=forecasts")
    assert [(row["status"], bool(row["brier"])) for row in rows] == [("counted", True)] * 2 + [
        ("not scored", False)
    ]


def test_marks_close_together_do_not_cover_each_other():
    marks = [charts.Tick(minute, "H") for minute in (10, 89, 90)]
    chart = charts.line_chart("", [charts.Series("M", [(0, 1)])], x_ticks=[], show=str, marks=marks)
    assert [mark.row for mark in chart.marks] == [0, 0, 1]


def test_the_answer_is_stricter_when_there_are_many_entrants():
    answers = []
    for rivals in (0, 500):
        field = standings(30, "0.7", *["0.3"] * rivals)
        assert field[0].vs_market.verdict == "ahead"
        answers.append(headline(field, by_lab=False).answer)
    assert answers == ["Yes, so far", "Not yet"]


@pytest.mark.parametrize("values", [[5, 5], [0, 0], [-0.013, 0.2], [1000, 3e9]])
def test_a_chart_keeps_its_curves_inside_and_its_names_apart(values):
    series = [charts.Series(f"M{n}", list(enumerate(values * 600))) for n in range(12)]
    chart = charts.line_chart("", series, x_ticks=[], show=str)
    numbers = [float(each) for each in re.findall(r"-?[\d.]+", chart.curves[0].path)]
    assert (min(numbers), max(numbers)) == (0, 100)
    assert len(numbers) <= 2 * (charts.MOST_POINTS + 1)
    labels = sorted(curve.label_y for curve in chart.curves)
    assert 0 <= labels[0] < labels[-1] <= 100
    assert min(below - above for above, below in pairwise(labels)) > 5
