"""The verdict and the sealed record, as the pages, the API and the commands give them."""

import time
from dataclasses import asdict
from math import log

import pytest
from django.core.management import CommandError

from brier_cup.audit.heads import head
from brier_cup.audit.sealing import newest, seal_new
from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard import figures, seals
from brier_cup.leaderboard.templatetags.cup import roughly
from tests.support.cup import KICKOFF, LEAGUE, MATCH, forecast, see
from tests.support.factories import TimestampFactory
from tests.support.helpers import by_entrant, rows, run, words
from tests.support.pages import sheet

BOLD, SHY = "acme/bold", "brill/shy"


@pytest.fixture
def played(db):
    """Two home wins at odds of 2.0 / 3.5 / 4.0. The shy model misses the second."""
    for id in "12":
        fixture = see(KICKOFF, id=id, home=f"Home {id}")
        forecast(fixture, 0.6 if id == "1" else 0.8, 0.1, 0.3 if id == "1" else 0.1, by=BOLD)
        if id == "1":
            forecast(fixture, 0.4, 0.3, 0.3, by=SHY)
        time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
        see(KICKOFF, "FULL_TIME", (1, 0), id=id, home=f"Home {id}")
    run("settle")


def stamp(competition):
    seal_new(competition)
    return TimestampFactory(seal=newest(competition))


def test_the_home_page_plots_the_sentences_gaps(played, client):
    page = client.get("/")
    assert page.text.count('class="whisker') == 2
    gaps = {row["name"]: row for row in sheet(client, "/?csv=gaps")}
    assert gaps["Acme"]["alpha"] == "0.025"
    assert f"about {roughly(int(gaps['Acme']['matches_needed']))} more matches" in words(page)
    assert "too few to tell" in words(page)


def test_a_newcomers_range_runs_off_the_forest_plot():
    settled = {"n": 500, "gap": 0.01, "low": -0.01, "high": 0.03}
    new = {"n": 2, "gap": 0.02, "low": -2, "high": 2}
    plot = figures.forest([settled, new, {"n": 1, "gap": 0, "low": None, "high": None}])
    first, *rest = plot.whiskers
    assert 0 < first.low < plot.zero < first.at < first.high < 100
    assert [(each.low, each.high) for each in rest] == [(0, 100)] * 2
    assert [roughly(n) for n in (7, 28, 1237)] == ["7", "28", "1,200"]


def test_an_entrants_measures_agree_everywhere(played, client):
    printed = by_entrant("standings", LEAGUE, "--by", "model")
    row, served = printed[BOLD], client.get(f"/api/models/{BOLD}").json()
    assert row["log_score"] == pytest.approx(-log(0.6 * 0.8) / 2)
    assert row["rps"] == pytest.approx((0.125 + 0.025) / 2)
    assert row["vs_market_then"] == row["vs_market"]
    assert row == served["standing"] | {key: served[key] for key in ("calibration", "blend")}
    assert (printed["market"]["blend"], printed["market"]["vs_market_then"]) == (None, None)

    for address in (f"/models/{BOLD}/", "/labs/Acme/"):
        shown = words(client.get(address))
        for expected in ("Log score0.367", "RPS0.075", "Miscalibration0.160", "price does not?"):
            assert expected in shown
        assert len(sheet(client, f"{address}?csv=calibration")) == 2
        assert [each["n"] for each in sheet(client, f"{address}?csv=gaps")] == ["2"] * 3
    [listed] = [each for each in sheet(client, "/?csv=standings") if each["entrant"] == BOLD]
    assert float(listed["then_gap"]) == row["vs_market_then"]["gap"]
    assert "price does not?" not in words(client.get("/models/market/"))


def test_head_to_head_counts_only_shared_matches(played, client):
    [row] = rows("standings", LEAGUE, "--versus", BOLD, SHY)
    assert (row["n"], row["gap"], row["a"]["brier"]) == pytest.approx((1, 0.26 - 0.54, 0.26))
    assert row.items() <= client.get(f"/api/head-to-head?a={BOLD}&b={SHY}").json().items()
    assert "bold leads after 1 match," in words(client.get(f"/compare/?a={SHY}&b={BOLD}"))
    [flat] = sheet(client, f"/compare/?a={BOLD}&b={SHY}&csv=head-to-head")
    assert (flat["b"], float(flat["b_brier"])) == (SHY, pytest.approx(0.54))

    [against] = rows("standings", LEAGUE, "--versus", BOLD, "market")
    assert by_entrant("standings", LEAGUE)[BOLD]["vs_market"].items() <= against.items()
    assert f'value="{BOLD}" selected' in client.get(f"/compare/?a={BOLD}").text


def test_a_bad_pair_is_refused(played, client):
    for address in ("/compare/", "/api/head-to-head"):
        assert client.get(f"{address}?a={BOLD}&b=nobody").status_code == 404
    for address in ("/compare/?csv=head-to-head&", "/api/head-to-head?"):
        twice = client.get(f"{address}a={BOLD}&b={BOLD}")
        assert (twice.status_code, "parameter b" in twice.text) == (400, True)
    assert client.get(f"/api/head-to-head?b={BOLD}").json()["error"]["parameter"] == "a"
    for rival, why in (("nobody", "no entrant nobody"), (BOLD, "two different")):
        with pytest.raises(CommandError, match=why):
            run("standings", LEAGUE, "--versus", BOLD, rival)


def test_each_bankroll_has_its_range_by_luck(played, client):
    luck = by_entrant("bankroll", LEAGUE)[BOLD]["luck"]
    assert luck["low"] < 1000 < luck["high"]
    assert client.get(f"/api/models/{BOLD}").json()["bankroll"]["luck"] == luck
    assert float(sheet(client, "/bankroll/?csv=bankrolls")[0]["luck_high"]) == luck["high"]
    for address in ("/bankroll/", f"/models/{BOLD}/"):
        assert f"{luck['low']:,.0f} to {luck['high']:,.0f}" in words(client.get(address))


def test_a_forecast_says_whether_it_was_witnessed(db, client, settings):
    fixture = see(KICKOFF)
    first = forecast(fixture, 0.6, 0.2, 0.2, by=BOLD)
    stamp(fixture.competition)
    second = forecast(fixture, 0.4, 0.3, 0.3, by=SHY)
    shown = words(client.get(MATCH))
    assert shown.count("Witnessed by a timestamp authority at") == 1
    assert shown.count("Not witnessed: no timestamp covers it yet") == 1
    assert client.get(f"/api/forecasts/{first.pk}").json()["witnessed_at"]
    assert client.get(f"/api/forecasts/{second.pk}").json()["witnessed_at"] is None

    see(KICKOFF, "FIRST_HALF")
    assert "no timestamp covered it before the lock" in words(client.get(MATCH))
    settings.DEMO_MODE = True
    assert "Witnessed (simulated)" in words(client.get(MATCH))


def test_the_record_page_follows_the_chain(db, client):
    fixture = see(KICKOFF)
    league = fixture.competition
    Competition.everything.get_or_create(slug="arena", defaults={"name": "Arena", "kind": "live"})
    assert "Nothing has been sealed yet" in words(client.get("/record/"))
    assert client.get(f"/record/{LEAGUE}.zip").status_code == 404

    seal_new(league)
    assert "No timestamp has been obtained. 1 seal awaits one" in words(client.get("/record/"))
    stamp(league)
    assert "Every seal has one" in words(client.get("/record/"))
    for by in (BOLD, SHY):
        forecast(fixture, 0.6, 0.2, 0.2, by=by), seal_new(league)
    for expected in (head(league).hash, "last timestamp was obtained", "2 seals await one"):
        assert expected in words(client.get("/record/"))
    assert {row["competition"]: row["head"] for row in seals.heads()} == {
        "arena": None,
        LEAGUE: asdict(head(league)),
    }
    assert head(league).hash in client.get("/api/record").text
    assert head(league).hash in [row["hash"] for row in sheet(client, "/record/?csv=heads")]
