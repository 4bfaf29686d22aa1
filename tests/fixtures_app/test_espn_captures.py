"""Real scoreboards, served from loopback."""

import csv
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from brier_cup.forecasts import roster
from tests.support.cup import LEAGUE, default_roster
from tests.support.helpers import SHARED, by_entrant, capture, needs_shared, rows, run

pytestmark = needs_shared


def outcome(score):
    home, away = map(int, score.split("-"))
    return "home" if home > away else "away" if away > home else "draw"


@pytest.mark.slow
def test_the_world_cup_from_first_fixture_to_final_table(espn, openrouter):
    default_roster()
    shift = timedelta(
        days=(timezone.now().date() - datetime.fromisoformat("2026-06-09").date()).days
    )
    stages = ["placeholders-first-100", "placeholders-all-104", "groups-finished"]
    timeline = sorted((SHARED / "espn/world-cup-2026.knockout-timeline").iterdir())
    by_day = capture("espn/world-cup-2026.pre-tournament-by-day.json.gz").values()

    def scoreboards():
        yield [each for day in by_day for each in day["events"]]
        for name in stages:
            yield capture(f"espn/world-cup-2026.{name}.json.gz")["events"]
        for path in timeline:
            yield capture(path)["events"]
        yield capture("espn/world-cup-2026.final.json.gz")["events"]

    for events in scoreboards():
        espn.events = [
            {**each, "date": (datetime.fromisoformat(each["date"]) + shift).isoformat()}
            for each in events
        ]
        run("follow", LEAGUE, "--window", "1200")
        run("predict")
        run("sync_fixtures")  # they are played before their shifted dates
        run("settle")

    with (SHARED / "espn/world-cup-2026.expected.csv").open(encoding="utf-8") as file:
        expected = {row["event_id"]: row for row in csv.DictReader(file)}
    found = {row["id"]: row for row in rows("matches", LEAGUE)}
    assert found.keys() == expected.keys()
    for id, want in expected.items():
        got = found[id]
        assert (got["home"], got["away"]) == (want["home"], want["away"])
        assert got["result_90"] == outcome(want["score_90"])
        assert (got[got["advanced"]] if got["advanced"] else "") == want["advanced"]
        assert "{home_score_90}-{away_score_90}".format(**got) == want["score_90"]
        assert "{home_score}-{away_score}".format(**got) == want["score_final"]
        assert datetime.fromisoformat(got["kickoff"]) - shift == datetime.fromisoformat(
            want["kickoff"]
        )

    scored = {entrant: row["n"] for entrant, row in by_entrant("standings", LEAGUE).items()}
    assert scored == {"market": 103} | {each.slug: 104 for each in roster.active()}
    assert len(openrouter.calls) == 1040


# Every other finished match in these files is a plain one, which its score settles.
SPECIAL = {
    "747597": (None, None),  # awarded
    "401858762": ("home", "home"),
    "401858763": ("draw", "home"),
    "401858765": ("home", "away"),  # 3-0 at 90 minutes, and out after extra time
    "401858769": ("home", "home"),
    "401862897": ("draw", "home"),  # the final, on penalties
    "401874277": ("draw", "home"),  # a drawn second leg
    "401841409": ("draw", None),  # a shoot-out in a group
}
SCOREBOARDS = [
    path
    for folder in ("leagues", "cups", "live")
    for path in sorted((SHARED / "espn" / folder).glob("*"))
    if "summary" not in path.name
]


@pytest.mark.parametrize("path", SCOREBOARDS, ids=lambda path: path.name)
def test_each_league_and_cup_settles_correctly_or_not_at_all(db, espn, path):
    espn.events = capture(path)["events"]
    run("follow", LEAGUE, "--months", *{each["date"][:7] for each in espn.events}, "2025-05")
    run("settle")

    expected = {}
    for each in espn.events:
        match = each["competitions"][0]
        score = {side["homeAway"]: side["score"] for side in match["competitors"]}
        finished = match["status"]["type"]["completed"]
        plain = outcome("{home}-{away}".format(**score)) if finished else None
        expected[each["id"]] = SPECIAL.get(each["id"], (plain, None))
    found = {row["id"]: (row["result_90"], row["advanced"]) for row in rows("matches", LEAGUE)}
    assert found == expected
