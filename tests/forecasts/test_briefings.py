"""What `form`, `price` and `search` tell a model, and what `anonymous` keeps from it."""

import csv
import re
from collections import Counter
from datetime import datetime

import pytest

from brier_cup.forecasts import roster
from brier_cup.forecasts.models import ModelCall
from tests.support.cup import KICKOFF, LEAGUE, model, see, with_setup
from tests.support.helpers import SHARED, by_entrant, in_hours, needs_shared, run
from tests.support.replay_scene import FORM, SEASON, import_season, prompt_in, setup_file

BRILL_V_AVALON = """\
Table (played, points, goal difference):
1. Avalon 3, 6, +1
2. Cray 3, 4, +0
3. Brill 3, 4, +0
4. Dunwich 3, 2, -1

Form of Brill:
Latest first: drew 0-0 at home to Dunwich; won 3-1 at home to Cray; lost 0-2 at Avalon
At home this season: won 1, drew 1, lost 0, goals 3-1
Away this season: won 0, drew 0, lost 1, goals 0-2
Days since its last match in this competition: 7

Form of Avalon:
Latest first: lost 0-2 at home to Cray; won 1-0 at Dunwich; won 2-0 at home to Brill
At home this season: won 1, drew 0, lost 1, goals 2-2
Away this season: won 1, drew 0, lost 0, goals 1-0
Days since its last match in this competition: 7

Past meetings, latest first: Brill lost 0-2 at Avalon
"""


@pytest.fixture
def prompts(endpoint, tmp_path):
    def prompts(season, *options, text=FORM):
        if season:
            import_season(tmp_path, season)
        run("replay", "old", setup_file(tmp_path, text=text, server=endpoint), *options)
        return list(map(prompt_in, endpoint.calls))

    return prompts


def test_form_is_the_table_results_records_rest_and_meetings(prompts):
    sent = prompts(SEASON)
    assert BRILL_V_AVALON in sent[6]
    assert "Form of Avalon: no earlier result is known." in sent[0]
    assert "Table" not in sent[0] + sent[1]


def test_form_holds_no_match_that_was_still_being_played(prompts):
    season = [
        "10/01/2025,11:00,Avalon,Brill,7,0",
        "10/01/2025,14:00,Cray,Dunwich,8,0",  # under way a day before the last one's lock
        "10/01/2025,20:00,Elmet,Fife,9,0",
        "11/01/2025,15:00,Avalon,Cray,1,1",
    ]
    last = prompts(season)[-1]
    assert re.findall(r"^\d\. (.*)", last, re.MULTILINE) == ["Avalon 1, 3, +7", "Brill 1, 0, -7"]
    assert "Form of Cray: no earlier result is known." in last


def test_a_new_season_starts_a_new_table_and_remembers_results(prompts):
    later = ["16/08/2025,15:00,Cray,Avalon,4,0", "20/08/2025,15:00,Avalon,Brill,0,0"]
    (sent,) = prompts(SEASON + later, "--since", "2025-08-17")
    assert re.findall(r"^\d\. (.*)", sent, re.MULTILINE) == ["Cray 1, 3, +4", "Avalon 1, 0, -4"]
    assert "Latest first: lost 0-4 at Cray; won 2-1 at Brill;" in sent
    assert "At home this season" not in sent
    assert re.findall(r"Days since.*: (\d+)", sent) == ["4", "207"]
    assert "latest first: Avalon won 2-1 at Brill; won 2-0 at home to Brill\n" in sent


@needs_shared
def test_the_table_of_a_real_season_is_the_one_in_its_file(prompts):
    path = SHARED / "football-data" / "E0-2025-26.csv"
    played, points, difference = Counter(), Counter(), Counter()
    # Nothing was played from 25 to 31 March 2026, so the time of day does not matter.
    for row in csv.DictReader(path.read_text("utf-8-sig").splitlines()):
        if datetime.strptime(f"{row['Date']}Z", "%d/%m/%Y%z").date().isoformat() < "2026-03-28":
            margin = int(row["FTHG"]) - int(row["FTAG"])
            for team, by in ((row["HomeTeam"], margin), (row["AwayTeam"], -margin)):
                played[team] += 1
                points[team] += 3 * (by > 0) + (by == 0)
                difference[team] += by

    run("import_football_data", "old", path, "--no-baselines")
    (sent,) = prompts(None, "--since", "2026-03-28", "--limit", 1)
    found = re.findall(r"^\d+\. (.+) (\d+), (\d+), ([+-]\d+)$", sent, re.MULTILINE)
    table = {team: tuple(map(int, figures)) for team, *figures in found}
    assert table == {team: (played[team], points[team], difference[team]) for team in played}
    order = [figures[1:] for figures in table.values()]
    assert (len(order), order) == (20, sorted(order, reverse=True))
    assert [each.count(";") for each in re.findall("Latest first.*", sent)] == [4, 4]


def test_live_form_comes_from_stored_results_and_not_from_the_feeds_records(openrouter):
    see(in_hours(-72), "FULL_TIME", (3, 1), id="1", home="Ayle", away="Cray")
    see(in_hours(-1), "SECOND_HALF", (5, 5), id="2", home="Brill", away="Dunwich")
    see(KICKOFF, id="3", sides=({"records": [{"summary": "17-2-1"}]}, {}))
    with_setup("mine", f'model = "acme/one"\n{FORM}')
    run("predict")
    (sent,) = map(prompt_in, openrouter.calls)
    assert "Form of Ayle:\nLatest first: won 3-1 at home to Cray\n" in sent
    assert "Form of Brill: no earlier result is known." in sent
    assert "17-2-1" not in sent


def test_the_twin_is_the_setup_with_just_the_price(openrouter):
    roster.twin(model().slug)
    with_setup("priced", 'model = "acme/one"\nbriefing = ["price"]')
    see(KICKOFF, odds=("+100", "+300", "+300"))
    run("predict")
    sent = {call.entrant.kind: call.prompt.full_text for call in ModelCall.objects.all()}
    assert sent["setup"] == sent["twin"]
    assert "margin removed: home 0.500, draw 0.250, away 0.250" in sent["setup"]
    assert "0.250" not in sent["model"]


def test_only_search_turns_on_the_web(openrouter):
    model()
    with_setup("browser", 'model = "acme/one"\nbriefing = ["search"]')
    see(KICKOFF)
    run("predict")
    stored = {each.entrant.slug: each.parameters.get("plugins") for each in ModelCall.objects.all()}
    assert stored == {"acme/one": None, "browser": [{"id": "web"}]}
    assert [each["plugins"] for each in openrouter.calls if "plugins" in each] == [[{"id": "web"}]]
    assert by_entrant("standings", LEAGUE)["browser"]["sees"] == "unrestricted"


def test_an_anonymous_replay_has_the_form_and_no_name_or_date(prompts):
    sent = prompts(SEASON, text=f"{FORM}anonymous = true")
    assert not re.search(r"Avalon|Brill|Cray|Dunwich|Albion|X1|20\d\d|Jan|\d:\d", "".join(sent))
    masked = BRILL_V_AVALON.replace("Brill", "the home side").replace("Avalon", "the away side")
    assert masked.replace("Cray", "side 2").replace("Dunwich", "side 4") in sent[6]


@pytest.mark.parametrize("prompt", ["", "{home} {away} {facts} {briefing} {task} {format}"])
def test_anonymous_hides_every_name_that_the_same_setup_would_be_told(openrouter, prompt):
    tie = {"stage": "semifinals", "venue": {"fullName": "The Oval"}}
    see(in_hours(-72), "FULL_TIME", (3, 1), home="Brill", away="Ayle", leg={"value": 1}, **tie)
    see(KICKOFF, id="2", leg={"value": 2}, **tie)
    see(KICKOFF, id="3", home="Cray", **tie | {"stage": "regular-season"})
    for name, anonymous in (("named", "false"), ("masked", "true")):
        text = f'briefing = ["form"]\nanonymous = {anonymous}\nprompt = "{prompt}"'
        with_setup(name, f'model = "acme/one"\n{text}')
        with_setup(f"{name}-priced", f'model = "acme/one"\n{text.replace("form", "price", 1)}')
    run("predict")

    def told(name):
        calls = ModelCall.objects.filter(entrant__slug__startswith=name)
        return "\n".join(call.prompt.full_text for call in calls)

    league = ModelCall.objects.first().question.competition.name
    for word in ("Ayle", "Brill", "Oval", "emifinal", "Test Book", league, f"{KICKOFF:%Y}"):
        assert word in told("named")
        assert word not in told("masked")
    assert "First leg: the away side 3-1 the home side" in told("masked")
    assert "home 2.000, draw 3.500, away 4.000" in told("masked")
