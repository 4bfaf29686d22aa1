"""Readable names for football-data.co.uk's codes, which stay as they are in the sealed record."""

import re

from brier_cup.fixtures_app.models import Competition, Fixture

LEAGUES = {
    "E0": "English Premier League",
    "E1": "English Championship",
    "E2": "English League One",
    "E3": "English League Two",
    "EC": "English National League",
    "SC0": "Scottish Premiership",
    "SC1": "Scottish Championship",
    "SC2": "Scottish League One",
    "SC3": "Scottish League Two",
    "D1": "German Bundesliga",
    "D2": "German 2. Bundesliga",
    "I1": "Italian Serie A",
    "I2": "Italian Serie B",
    "SP1": "Spanish La Liga",
    "SP2": "Spanish Segunda División",
    "F1": "French Ligue 1",
    "F2": "French Ligue 2",
    "N1": "Dutch Eredivisie",
    "B1": "Belgian Pro League",
    "P1": "Portuguese Primeira Liga",
    "T1": "Turkish Süper Lig",
    "G1": "Greek Super League",
}

_COLUMNS = re.compile(r"(.+), (closing|earlier)(?: price)? \((football-data\.co\.uk) \S+\)")


def source_name(source: str) -> str:
    """Who quoted a line, without the headings of the columns that it came from."""
    if not (found := _COLUMNS.fullmatch(source)):
        return source
    who, when, site = found.groups()
    return f"{'Average' if who == 'Market average' else who} {when} odds ({site})"


def stage_name(fixture: Fixture) -> str:
    """Only those files give an archive split seasons. In any other, G1 may well be a group."""
    home = fixture.competition
    coded = home.kind == Competition.Kind.ARCHIVE and home.split_season
    return LEAGUES.get(fixture.stage, fixture.stage) if coded else fixture.stage
