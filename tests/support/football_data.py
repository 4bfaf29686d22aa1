"""football-data.co.uk's files, and its site on loopback."""

import pytest

from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.fixtures_app.models import Competition, Fixture, Lock, Team
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import Line
from brier_cup.settlement.models import Result
from tests.support.helpers import rows, run

SEASON = """\
Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,FTR,AvgH,AvgD,AvgA,AvgCH,AvgCD,AvgCA
X1,17/08/2024,15:00,Avalon,Lyonésse,2,1,H,2.2,3.4,3.5,2,4,4
X1,01/02/2025,19:45,Lyonésse,Avalon,0,0,D,2.6,3.2,2.9,2.5,3.2,3.1
"""
EXTRA = "Country,League,Season,Date,Time,Home,Away,HG,AG,Res"
EXTRA_ROW = "Albion,First ,2019,20/07/2019,03:30,Avalon,Camelot,1,0,H"


def matches(slug="fd"):
    return [{**each, "competition": None} for each in rows("matches", slug)]


def stored():
    tables = Competition, Team, Fixture, Lock, Result, Line, Forecast
    return [table.objects.count() for table in tables]


def one_match(date, time="15:00", division="X1"):
    return f"Div,Date,Time,HomeTeam,AwayTeam\n{division},{date},{time},Avalon,Camelot\n"


FIRST, SECOND = "/mmz4281/2425/E0.csv", "/mmz4281/2526/E0.csv"
NEXT_SEASON = SEASON.replace("/2025", "/2026").replace("/2024", "/2025")
PAGE = b"\n<!DOCTYPE html><html><title>Football Betting</title></html>"


class Site(LoopbackServer):
    def __init__(self):
        super().__init__(self.answer)
        self.files, self.asked = {FIRST: SEASON.encode(), SECOND: NEXT_SEASON.encode()}, []

    def answer(self, request):
        self.asked.append(request.path)
        found = self.files.get(request.path, Response(PAGE, 404))
        return found if isinstance(found, Response) else Response(found)


@pytest.fixture
def site(settings):
    with Site() as site:
        settings.FOOTBALL_DATA_URL = site.url
        yield site


def download(*wanted):
    return run("import_football_data", "fd", "--download", *wanted, "--no-baselines")
