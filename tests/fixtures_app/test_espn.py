from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from brier_cup.core.models import JobRun
from brier_cup.demo.loopback import Response
from brier_cup.fixtures_app import competitions, sync
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import roster
from brier_cup.markets.espn_lines import read_line
from tests.support.cup import LEAGUE, match, see
from tests.support.factories import CompetitionFactory
from tests.support.fakes import event
from tests.support.helpers import in_hours, rows, run

pytestmark = pytest.mark.django_db

LATE_WINNER = [("Ayle", 600), ("Brill", 5400), ("Ayle", 5517)]


def tie(leg, through=None, aggregate=None):
    sides = [{"id": name.encode().hex(), "winner": name == through} for name in ("Ayle", "Brill")]
    extra = {"leg": {"value": leg}, "series": {"completed": bool(through), "competitors": sides}}
    if aggregate:
        extra["sides"] = [{"aggregateScore": float(goals)} for goals in aggregate]
    return {"stage": "semifinals", **extra}


def shootout(home, away):
    return {"sides": [{"shootoutScore": home}, {"shootoutScore": away}]}


@pytest.mark.parametrize(
    ("status", "score", "extra", "expected"),
    [
        ("FULL_TIME", (2, 0), {"winner": "home"}, ("finished", "home", None)),
        ("FULL_TIME", (0, 1), {"winner": "away", "stage": "final"}, ("finished", "away", "away")),
        # Extra time, with and without the goals listed
        (
            "FINAL_AET",
            (2, 1),
            {"winner": "home", "stage": "final", "goals": LATE_WINNER},
            ("finished", "draw", "home"),
        ),
        ("FINAL_AET", (2, 1), {"winner": "home", "stage": "final"}, ("finished", "draw", "home")),
        # Goal times that cannot be right, and a missing `winner`
        (
            "FINAL_AET",
            (1, 0),
            {"stage": "final", "goals": [("Ayle", 0)]},
            ("finished", "draw", "home"),
        ),
        # A shoot-out sends nobody through from a group
        (
            "FINAL_PEN",
            (1, 1),
            {"winner": "away", "stage": "final", **shootout(3, 4.0)},
            ("finished", "draw", "away"),
        ),
        (
            "FINAL_PEN",
            (1, 1),
            {"winner": "home", "stage": "group-stage", **shootout(5, 4)},
            ("finished", "draw", None),
        ),
        # Two legs: `winner` means the tie
        ("FULL_TIME", (2, 1), {"winner": "home", **tie(1)}, ("finished", "home", None)),
        ("FULL_TIME", (2, 2), {"winner": "home", **tie(2, "Ayle")}, ("finished", "draw", "home")),
        (
            "FINAL_AET",
            (3, 2),
            {"winner": "away", **tie(2, "Brill", (4, 6))},
            ("finished", "home", "away"),
        ),
        ("FINAL_AET", (3, 2), tie(2, "Brill"), ("finished", None, None)),
        # No result
        ("FULL_TIME", (0, 0), {"winner": "away"}, ("awarded", None, None)),
        ("POSTPONED", (0, 0), {}, ("postponed", None, None)),
        ("CANCELED", (0, 0), {}, ("cancelled", None, None)),
        ("ABANDONED", (1, 0), {}, ("abandoned", None, None)),
        ("SUSPENDED", (1, 0), {}, ("suspended", None, None)),
        ("END_OF_REGULATION", (1, 1), {}, ("in_play", None, None)),
        ("NEWLY_INVENTED", (1, 0), {"winner": "home"}, ("unknown", None, None)),
    ],
)
def test_how_a_match_settles(status, score, extra, expected):
    see(in_hours(-3), status, score, **extra)
    run("settle")
    assert tuple(match()[key] for key in ("status", "result_90", "advanced")) == expected


@pytest.mark.parametrize(
    ("market", "stages"),
    [
        ("advance", "round-of-32 quarterfinals 3rd-place-match final third-round"),
        ("regulation", "group-stage league-phase torneo-clausura 2025-26-relegation-playoffs"),
    ],
)
def test_only_a_match_that_decides_a_tie_prices_advance(market, stages):
    assert {see(in_hours(1), stage=stage).market for stage in stages.split()} == {market}


def test_a_placeholder_has_no_question_until_both_sides_are_known():
    assert see(in_hours(5), home="Group A Winner", away="Group B Winner").question is None
    assert see(in_hours(5), away="Group B Winner").question is None
    assert see(in_hours(5)).question.title == "Ayle v Brill"


def american(home, draw, away):
    sides = {"home": home, "draw": draw, "away": away}
    return {"moneyline": {side: {"close": {"odds": price}} for side, price in sides.items()}}


DECIMAL = {
    "provider": {"name": "Decimal Book"},
    **{"homeTeamOdds": {"value": 1.9}, "drawOdds": {"value": 3.5}, "awayTeamOdds": {"value": 4}},
}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([american("EVEN", "+250", "+300")], [2, 3.5, 4]),
        ([DECIMAL, american("-200", "+300", "+600")], [1.5, 4, 7]),
        ([american("OFF", "+250", "+300"), DECIMAL], [1.9, 3.5, 4]),
        ([american("NaN", "+250", "+300")], None),
        ([american("+900", "+900", "+900")], None),
        ([None, 7, {"moneyline": {}}], None),
        (None, None),
    ],
)
def test_reading_the_line(entries, expected):
    found = read_line(entries, in_play=False)
    assert (found and [float(price) for price in found[1].values()]) == expected


def test_follow_reads_by_month_past_the_default_limit(espn):
    espn.events = [event(in_hours(2), id=str(n)) for n in range(104)]
    espn.events.append(
        event(datetime(2020, 7, 1, 2, tzinfo=UTC), "FULL_TIME", id="june-in-new-york")
    )
    run("follow", LEAGUE, "--months", "2020-06", "--window", "48")
    assert len(rows("matches", LEAGUE)) == 105
    competition = Competition.objects.get()
    assert (competition.name, competition.window_hours, competition.stale) == (
        "Test League",
        48,
        False,
    )
    assert competition.season_name(2026) == "2026-27"


def test_a_month_that_was_cut_is_read_again_by_day(espn, monkeypatch):
    monkeypatch.setattr(sync.client, "LIMIT", 3)
    espn.events = [event(datetime(2020, 6, n, 18, tzinfo=UTC), id=str(n)) for n in range(1, 6)]
    run("follow", LEAGUE, "--months", "2020-06")
    assert len(rows("matches", LEAGUE)) == 5


def test_a_mistyped_league_is_not_left_followed(espn):
    with pytest.raises(CommandError, match="no league 'tset"):
        run("follow", "tset.1")
    assert not Competition.objects.exists()


def test_a_league_mistyped_while_espn_is_down_goes_when_it_is_back(espn, settings):
    working, settings.ESPN_BASE_URL = settings.ESPN_BASE_URL, "http://127.0.0.1:0"
    with pytest.raises(CommandError, match="ESPN failed"):
        run("follow", "tset.1")
    assert Competition.objects.get().following
    settings.ESPN_BASE_URL = working
    with pytest.raises(CommandError, match="no league 'tset"):
        run("sync_fixtures")
    assert not Competition.objects.exists()


def test_a_400_for_a_league_that_exists_is_no_sign_of_a_typo(espn):
    CompetitionFactory(slug="served.1", synced_at=in_hours(-1))
    with pytest.raises(CommandError, match="HTTP 400"):
        run("follow", "new.1")
    Competition.objects.filter(slug="served.1").delete()
    with pytest.raises(CommandError, match="HTTP 400"):
        run("follow", "eng.1")
    assert Competition.objects.filter(following=True).count() == 2


def test_a_slug_is_the_same_in_any_letter_case(espn):
    run("follow", LEAGUE.upper()), run("follow", LEAGUE), run("follow", LEAGUE.title(), "--stop")
    assert list(Competition.objects.values_list("slug", "following")) == [(LEAGUE, False)]


@pytest.mark.parametrize(
    "args", [["ALL"], ["../x"], ["all"], [LEAGUE, "--window", "-1"], [LEAGUE, "--window", "nan"]]
)
def test_follow_refuses_nonsense_before_asking_espn(espn, args):
    with pytest.raises(CommandError, match="cannot be saved"):
        run("follow", *args)
    assert espn.requests == []


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (Response(b"<html>", 403), "user agent"),
        (Response(b"", 503), "HTTP 503"),
        (Response(b'{"events": [{"id"'), "not JSON"),
        (Response([]), "no list of events"),
        (Response({"events": []}, delay=3), "no complete reply"),
    ],
)
def test_a_broken_feed_keeps_the_last_good_data_and_shows_as_stale(
    espn, settings, client, broken, cause
):
    espn.events = [event(in_hours(2))]
    run("follow", LEAGUE)
    before, espn.broken = match(), broken
    if broken.delay:
        settings.FEED_DEADLINE_SECONDS = 0.3

    with pytest.raises(CommandError, match=cause):
        run("sync_fixtures")
    assert match() == before
    assert cause in JobRun.objects.latest("id").problems
    assert client.get("/api/state").json()["stale"]
    assert "is stale" in client.get("/").text

    espn.broken, settings.FEED_DEADLINE_SECONDS = None, 10
    run("sync_fixtures")
    assert not client.get("/api/state").json()["stale"]


def test_one_bad_event_does_not_stop_the_rest(espn):
    espn.events = [event(in_hours(2), home="A\x00yle", details=[{"clock": "soon"}], odds=None)]
    espn.extra_events = [None, {"id": "9"}, event(in_hours(2), score=("many", 0), id="8")]
    with pytest.raises(CommandError, match=r"event 8: .*score"):
        run("follow", LEAGUE)
    assert [row["id"] for row in rows("matches", LEAGUE)] == ["1"]
    assert Competition.objects.get().stale


def test_only_a_competition_in_play_or_about_to_be_is_polled_between_sweeps(espn):
    espn.events = [event(in_hours(2))]
    run("follow", LEAGUE)
    assert sync.due() == []
    see(in_hours(0.1))
    assert [each.slug for each in sync.due()] == [LEAGUE]
    espn.requests.clear()
    sync.poll(Competition.objects.get())
    assert [len(request.query["dates"]) for request in espn.requests] == [8]


def test_a_feed_that_nobody_reads_goes_stale(espn):
    run("follow", LEAGUE)
    Competition.objects.update(synced_at=timezone.now() - timedelta(hours=1))
    assert Competition.objects.get().stale
    run("follow", LEAGUE, "--stop")
    assert not Competition.objects.get().stale


def test_sync_odds_refreshes_the_line(espn):
    kickoff = in_hours(2)
    see(kickoff)
    espn.events = [event(kickoff, odds=("-200", "+300", "+600"))]
    run("sync_odds")
    assert match()["line"]["odds"] == {"home": 1.5, "draw": 4, "away": 7}


def test_a_new_live_install_gets_three_leagues_and_ten_labs_once(settings):
    settings.SEED_DEFAULTS = True
    competitions.follow_defaults()
    roster.seat_defaults()
    assert {each.slug for each in sync.followed()} == {"eng.1", "uefa.champions", "esp.1"}
    assert len({each.lab for each in roster.active()}) == 10

    run("follow", "esp.1", "--stop")
    run("roster", "retire", roster.active()[0].slug)
    competitions.follow_defaults()
    roster.seat_defaults()
    assert (sync.followed().count(), len(roster.active())) == (2, 9)
