"""Replays, setups and records that are in doubt, wherever a reader meets them."""

import csv
import re
from io import StringIO

import numpy as np
import pytest
from django.utils import timezone

from brier_cup import analysis
from brier_cup.maths.cautions import too_good_to_be_true
from brier_cup.maths.verdict import AHEAD, Comparison
from tests.support.archives import import_season
from tests.support.cup import KICKOFF, LEAGUE, MATCH, see, with_setup
from tests.support.fakes import FakeEndpoint, completion
from tests.support.helpers import by_entrant, rows, run, words
from tests.support.pages import sheet

LINE = [0.45, 0.25, 0.3]


def against_the_line(said, outcomes):
    return analysis.compare(said, [LINE] * len(outcomes), outcomes)


def peeking(n, share):
    outcomes = np.random.default_rng(n).choice(3, n, p=LINE)
    return against_the_line((1 - share) * np.array(LINE) + share * np.eye(3)[outcomes], outcomes)


def test_a_peek_is_a_leak_once_luck_is_ruled_out():
    assert peeking(100, 0.11).gap == pytest.approx(-0.133, abs=0.01)
    assert too_good_to_be_true(peeking(100, 0.11))
    assert not too_good_to_be_true(peeking(10, 1))


def test_neither_a_lucky_streak_nor_a_small_proven_edge_is_a_leak():
    lucky = against_the_line([[0.7, 0.15, 0.15]] * 40, [0] * 28 + [1, 2] * 6)
    assert lucky.gap < -0.05
    assert not too_good_to_be_true(lucky)
    assert not too_good_to_be_true(Comparison(20_000, -0.008, high=-0.004, verdict=AHEAD))


def test_a_file_that_peeks_gets_the_leak_warning_everywhere(db, client, tmp_path):
    import_season(tmp_path, 40, Peek="0.9,0.05,0.05")

    home = words(client.get("/"))
    assert "Too good to be true: the record of Peek is a likely leak" in home
    for address in ("/", "/models/Peek/", "/labs/Peek/", "/bankroll/", "/compare/?a=market&b=Peek"):
        shown = words(client.get(address))
        assert "Too good to be true: Peek." in shown
        assert not re.search("Yes, so far|Clearly ahead|▲ Ahead|is better,", shown)
    printed = run("standings", "cup")
    assert re.search(r"Peek \(likely leak\) .* in doubt", printed)
    assert "In doubt: Peek" in run("standings", "cup", "--versus", "Peek", "market")

    board = client.get("/api/leaderboard").json()
    peek = board["leaderboard"][0]
    assert (peek["cautions"], peek["vs_market"]["verdict"]) == (["likely_leak"], "ahead")
    assert "likely leak" in board["warnings"][0]
    first = sheet(client, "/?csv=standings")[0]
    assert "skipped,supplied_times,replay,cautions,official_verdict" in ",".join(first)
    assert first["cautions"] == "likely_leak"
    narrow = by_entrant("standings", "cup", "--since", "2025-02-05")["Peek"]
    assert (narrow["n"], narrow["cautions"]) == (5, ["likely_leak"])


def test_the_answer_comes_from_those_who_are_not_in_doubt(db, client, tmp_path):
    import_season(tmp_path, 40, Peek="0.9,0.05,0.05", Dull="0.1,0.3,0.6")
    shown = words(client.get("/"))
    assert "No: every entrant is behind the market by more than luck can explain. Dull " in shown
    assert "That leaves out 1 entrant that is in doubt." in shown
    assert [row["name"] for row in sheet(client, "/?csv=gaps")] == ["Dull"]


def test_the_table_fits_a_terminal_and_cuts_no_slug(db, tmp_path):
    long, longest = "lab/" + "x" * 60, "lab/" + "y" * 120
    said = {long: "0.9,0.05,0.05", longest: "0.3,0.3,0.4", "Owl": "0.2,0.3,0.5"}
    import_season(tmp_path, 40, **said)
    lines = run("standings", "cup").splitlines()
    assert [each.split()[-1] for each in lines if len(each) > 80] == [longest]
    assert lines[1].split() == ["1", long]
    assert lines[2].split()[:2] == ["40", "0.0150"]
    assert lines[3].split() == ["(likely", "leak)"]


@pytest.fixture
def replay(committed_db, tmp_path):
    import_season(tmp_path, 3)
    with FakeEndpoint() as endpoint:
        said = {"home": 0.6, "draw": 0.25, "away": 0.15}
        endpoint.usual = lambda body: completion(said, model=body["model"])

        def replay(name, text, *options):
            path = tmp_path / f"{name}.toml"
            path.write_text(f'model = "tiny"\nbase_url = "{endpoint.base_url}"\n{text}')
            return run("replay", "cup", path, *options)

        replay.address = endpoint.url.removeprefix("http://")
        yield replay


def test_a_replay_is_marked_wherever_it_appears(replay, client):
    printed = replay("twice", 'knows_until = 2024-12-31\nsamples = 2\nbriefing = ["form"]')
    assert "twice (replay)" in printed
    row = by_entrant("standings", "cup")["twice"]
    assert (row["kind"], row["sees"], row["cautions"]) == ("replay", "briefed", [])

    match = rows("matches", "cup")[0]
    (made,) = match["forecasts"]
    assert made["replay"]
    assert made["made_at"].startswith("2024-12-31")
    served = client.get(f"/api/calls/{made['call']}").json()
    assert made["replayed_at"] == served["recorded_at"]
    page = f"/matches/cup/{match['id']}/"
    shown, today = words(client.get(page)), timezone.now()
    assert f"Replayed on {today.day} {today:%b %Y}" in shown
    assert "locked" not in shown

    expected = {
        "/": "twice replay briefed",
        "/matches/": "One forecast replayed",
        page: "twice replay briefed",
        "/models/twice/": "samples = 2 Cutoff It can have seen nothing after 31 Dec 2024",
        "/labs/twice (replay)/": "6 calls, every sample and retry included",
        "/compare/?a=twice&b=market": "twice (replay) leads",
        "/bankroll/": "twice (replay) has done best",
        "/calls/": "H001 v A001 replay",
        f"/calls/{made['call']}/": "This call is a replay",
    }
    for address, phrase in expected.items():
        response = client.get(address)
        assert phrase in words(response)
        assert replay.address not in response.text
    model = client.get("/api/models/twice")
    assert model.json()["setup"]["knows_until"] == "2024-12-31"
    assert replay.address not in model.text
    for name in ("forecasts", "bets"):
        assert all(row["replay"] for row in client.get(f"/api/{name}").json()["results"])

    downloads = ["/?csv=standings", f"{page}?csv=forecasts", "/bankroll/?csv=ledger"]
    tables = [sheet(client, each) for each in (*downloads, "/models/twice/?csv=record")]
    for command in (["standings"], ["bankroll"], ["bankroll", "--ledger"]):
        tables.append(list(csv.DictReader(StringIO(run(*command, "cup", "--csv")))))
    for table in tables:
        assert {row["entrant"] for row in table if row["replay"] == "True"} == {"twice"}
    assert {row["replays"] for row in sheet(client, "/matches/?csv=matches")} == {"1"}


def test_a_replay_is_cautioned_by_what_it_was_asked_and_not_by_a_flag(replay, client):
    def cautions(*options):
        return by_entrant("standings", "cup", *options)["late"]["cautions"]

    cutoff = "knows_until = 2025-01-01"
    replay("late", cutoff, "--include-seen", "--since", "2025-01-02")
    assert cautions() == []
    assert "late (replay) leads" in words(client.get("/"))

    assert "may have seen results" in replay("late", cutoff, "--include-seen")
    assert cautions() == cautions("--since", "2025-01-02") == ["may_have_seen_results"]
    assert "We can't say: every model here may have seen results." in words(client.get("/"))
    assert "May have seen results: its lead" in words(client.get("/models/late/"))

    replay("masked", f'{cutoff}\nanonymous = true\nbriefing = ["form"]', "--include-seen")
    assert by_entrant("standings", "cup")["masked"]["cautions"] == ["anonymous"]
    shown = words(client.get("/"))
    assert "masked (replay, anonymous) ranks 2nd, but is 0.327 of Brier better" in shown
    assert "That is weaker than a cutoff" in shown


def test_a_live_setup_shows_what_it_can_see_and_waits_only_if_it_will_be_asked(openrouter, client):
    see(KICKOFF, odds=None)
    with_setup("browser", 'model = "acme/one"\nbriefing = ["search"]')
    with_setup("priced", 'model = "acme/one"\nbriefing = ["price"]')
    table = by_entrant("standings", LEAGUE)
    assert [table[slug]["sees"] for slug in ("browser", "priced")] == ["unrestricted", "price"]
    assert "browser setup, can see anything" in words(client.get("/"))
    assert "able to see anything" in words(client.get("/models/browser/"))
    shown = words(client.get(MATCH))
    assert "browser Still to answer" in shown
    assert "priced Still" not in shown


def test_the_cost_counts_every_sample_of_the_matches_in_range(openrouter, tmp_path):
    import_season(tmp_path, 3)
    setup = tmp_path / "paid.toml"
    setup.write_text('model = "acme/one"\nknows_until = 2024-12-31\nsamples = 2')
    run("replay", "cup", setup)
    ranges = [], ["--until", "2025-01-02"]
    costs = [by_entrant("standings", "cup", *each)["paid"]["cost_usd"] for each in ranges]
    assert costs == [0.06, 0.02]
