"""A slip costs its own row and is reported. A file that is wrong throughout is refused."""

import re

import pytest
from django.core.management import CommandError

from brier_cup.fixtures_app.models import Fixture, Team
from brier_cup.forecasts.models import Forecast
from tests.support.archives import file_options, forecast, line, result
from tests.support.helpers import by_entrant, rows, run

pytestmark = pytest.mark.django_db

HEADER = "Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,FTR,PSCH,PSCD,PSCA"
ODD_ONE = "X1,20/08/2024,15:00,Camelot,Dunwich,0,3,A,2,4,4"


def sound(n):
    return f"X1,17/08/2024,15:00,Home {n},Away {n},1,0,H,2,4,4"


@pytest.fixture
def download(tmp_path):
    def download(*lines, header=HEADER):
        path = tmp_path / "X1.csv"
        path.write_text("\n".join([header, *lines, ""]))
        return run("import_football_data", "fd", "--no-baselines", path)

    return download


@pytest.fixture
def load(tmp_path):
    return lambda *more, **files: run(
        "import_archive", "cup", *file_options(tmp_path, **files), *more
    )


def market():
    row = by_entrant("standings", "fd")["market"]
    return row["n"], row["brier"]


SLIPS = {
    "FTR is 'D', which does not fit the score, 0-3": ODD_ONE.replace(",A,", ",D,"),
    "FTAG is empty": ODD_ONE.replace("0,3", "0,"),
    "it has a FTR, but no FTHG": ODD_ONE.replace("0,3", ","),
    "Date is '31/02/2024'": ODD_ONE.replace("20/08", "31/02"),
    "Date is '08/20/2024'": ODD_ONE.replace("20/08", "08/20"),
    "Date is 'Source: the site'": "X1,Source: the site",
    "swapped its day and month": ODD_ONE.replace("20/08/2024", "2024-01-08"),
    "Time is '25:00'": ODD_ONE.replace("15:00", "25:00"),
    "AwayTeam is empty": ODD_ONE.replace("Dunwich", ""),
    "are one team": ODD_ONE.replace("Dunwich", "CAMELOT"),
    "a quotation mark": ODD_ONE.replace("Dunwich", '"Dunwich'),
    "it has 12 cells": ODD_ONE.replace("2,4,4", "2,5,3.2,3.1"),
    "Home 1 cannot play both": sound(1).replace("Away 1", "Dunwich"),
    "another result in row 2": sound(1).replace("1,0,H", "0,1,A"),
    "other odds in row 2": sound(1).replace("2,4,4", "4,4,2"),
}


@pytest.mark.parametrize("cause", SLIPS)
def test_a_slip_in_a_download_costs_only_its_row(download, cause):
    printed = download(sound(1), SLIPS[cause], sound(2))

    assert re.search(f"Left out row 3: .*{cause}", printed)
    assert market() == (2, 0.375)
    assert (Fixture.objects.count(), Team.objects.count()) == (2, 4)


def test_text_for_a_price_costs_only_the_line(download):
    printed = download(sound(1), ODD_ONE.replace("2,4,4", "#REF!,4,4"))

    assert "Left out the line in row 3: PSCH is '#REF!'" in printed
    assert [each["result_90"] for each in rows("matches", "fd")] == ["home", "away"]
    assert market() == (1, 0.375)


@pytest.mark.parametrize("note", [",,Camelot,Dunwich,1,1,,Abandoned", ",Abandoned"])
def test_notes_past_the_header_cost_nothing(download, note):
    printed = download(sound(1), ODD_ONE + note)

    assert re.search("In row 3, ignored the cells past the header: .*Abandoned", printed)
    assert market() == (2, 0.625)


def test_a_match_listed_again_with_its_score_is_settled(download):
    download(sound(1).replace("1,0,H", ",,"), sound(1))

    assert market() == (1, 0.375)


def test_the_sides_may_be_headed_ht_and_at(download):
    download(ODD_ONE, header=HEADER.replace("HomeTeam,AwayTeam", "HT,AT"))

    assert market() == (1, 0.875)


@pytest.mark.parametrize(("total", "few"), [(1, 0), (4, 2), (20, 5), (80, 8)])
def test_more_than_a_few_slips_refuse_the_file(download, total, few):
    def season(slips):
        return [sound(n).replace(",H,", ",A," if n < slips else ",H,") for n in range(total)]

    with pytest.raises(CommandError, match="row 2: FTR is 'A'"):
        download(*season(few + 1))
    assert not Fixture.objects.exists()

    assert download(*season(few)).count("Left out row") == few
    assert market() == (total - few, 0.375)


def test_a_side_may_play_twice_on_a_bare_date(load):
    day = {"kickoff": "2025-03-14"}
    files = {
        "results": [result("1,0", **day), result("1,1", sides="Avalon,Camelot", **day)],
        "forecasts": [forecast(**day), forecast(sides="Avalon,Camelot", **day)],
    }

    assert "row 3: Avalon plays both Avalon v Camelot and Avalon v Brigadoon" in load(**files)

    assert "Matches: 0 added, 2 already there" in load(**files)
    assert sorted(each["result_90"] for each in rows("matches", "cup")) == ["draw", "home"]
    assert by_entrant("standings", "cup")["Owl"]["brier"] == pytest.approx((0.38 + 0.78) / 2)
    with pytest.raises(CommandError, match="the same way round"):
        load(results=[result(sides="Brigadoon,Avalon", **day)])


@pytest.mark.parametrize(
    ("kind", "bad"),
    [
        ("results", result("x,1", sides="Camelot,Dunwich")),
        ("results", result("0,0")),
        ("results", result(sides="Avalon,Camelot")),
        ("odds", line("1,1,1")),
        ("odds", line("3,3.2,2.5")),
        ("forecasts", forecast("regulation,0.9,0.9,0.9")),
        ("forecasts", forecast("regulation,0.2,0.3,0.5")),
        ("forecasts", forecast(sides="Avalon,Nowhere", who="Lark,")),
    ],
)
def test_other_files_lose_a_row_only_when_asked(load, kind, bad):
    files = {"results": [result()], "odds": [line()], "forecasts": [forecast()]}
    files[kind].append(bad)

    with pytest.raises(CommandError, match=rf"{kind}\.csv, row 3"):
        load(**files)
    assert f"{kind}.csv:\n  Left out row 3" in load("--skip-bad-rows", **files)

    board = by_entrant("standings", "cup")
    assert (set(board), board["Owl"]["brier"]) == ({"Owl", "market"}, pytest.approx(0.38))


def test_it_says_whose_earlier_forecasts_will_not_score(load):
    times = "2025-03-12T10:00Z", "2025-03-12T11:00Z", "2025-03-15T11:00Z"
    first = [forecast(at=each) for each in times] + [forecast(who="Lark,")] * 2

    assert re.search(r"1 forecast will not score.*: Owl \(1\)\.", load(forecasts=first))
    assert re.search(r"2 forecasts will not score.*: Owl \(2\)\.", load(forecasts=[forecast()]))
    assert "will not score" not in load(forecasts=[forecast(who="Lark,")])


def test_a_rationale_is_kept(tmp_path):
    path = tmp_path / "reasons.csv"
    reasons = {"Owl": '"Home form,\n<b>mostly</b>"', "Lark": "NA", "Jay": "x" * 4001}
    lines = [f"{forecast(who=f'{who},')},{why}" for who, why in reasons.items()]
    header = "kickoff,home,away,entrant,lab,market,p_home,p_draw,p_away,created_at,Rationale"
    path.write_text("\n".join([header, *lines]))

    assert "Cut 1 rationale to 4,000" in run("import_archive", "cup", "--forecasts", path)

    stored = Forecast.objects.order_by("id").values_list("rationale", flat=True)
    assert list(stored) == ["Home form,\n<b>mostly</b>", "", "x" * 4000]
