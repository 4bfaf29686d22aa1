"""A small invented season, setups to replay on it, and what their servers were sent."""

import re

import pytest

from tests.support.fakes import FakeEndpoint, completion
from tests.support.helpers import run

SEASON = [
    "04/01/2025,15:00,Avalon,Brill,2,0",
    "04/01/2025,17:30,Cray,Dunwich,1,1",
    "11/01/2025,15:00,Brill,Cray,3,1",
    "11/01/2025,17:30,Dunwich,Avalon,0,1",
    "18/01/2025,15:00,Avalon,Cray,0,2",
    "18/01/2025,17:30,Brill,Dunwich,0,0",
    "25/01/2025,15:00,Brill,Avalon,1,2",
    "25/01/2025,17:30,Dunwich,Cray,2,1",
]
MATCHES = [" v ".join(row.split(",")[2:4]) for row in SEASON]
CLOSING = "2.13,3.57,3.91"
CUTOFF = "knows_until = 2024-12-31\n"
FORM = f'{CUTOFF}briefing = ["form"]\n'


def import_season(folder, season=SEASON, slug="old"):
    lines = ["Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,AvgCH,AvgCD,AvgCA"]
    lines += [f"X1,{row},{CLOSING}" for row in season]
    (path := folder / f"{slug}.csv").write_text("\n".join(lines) + "\n")
    options = "--name", "Albion League", "--no-baselines", "--date-order", "dmy"
    run("import_football_data", slug, path, *options)


def setup_file(folder, name="mine", text=CUTOFF, server=None):
    """Of `acme/one`: at a `FakeEndpoint` if one is given, and else through OpenRouter."""
    place = f'base_url = "{server.base_url}"\n' if server else ""
    (path := folder / f"{name}.toml").write_text(f'model = "acme/one"\n{place}{text}')
    return path


def prompt_in(body):
    (message,) = body["messages"]
    return message["content"]


def match_in(body):
    return " v ".join(re.findall("^(?:Home|Away): (.*)", prompt_in(body), re.MULTILINE))


def asked(server):
    return list(map(match_in, server.calls))


def saying(home, draw, away, **how):
    said = {"home": home, "draw": draw, "away": away}
    return lambda body: completion(said, model=body["model"], **how)


@pytest.fixture
def one_at_a_time(settings):
    settings.MODEL_CONCURRENCY = settings.ENDPOINT_CONCURRENCY = 1


@pytest.fixture
def endpoint(committed_db, one_at_a_time):
    with FakeEndpoint() as server:
        yield server


@pytest.fixture
def season(committed_db, one_at_a_time, tmp_path):
    import_season(tmp_path)
