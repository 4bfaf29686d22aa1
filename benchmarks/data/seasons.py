"""An invented league's seasons, as one of football-data.co.uk's files."""

import csv
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path
from random import Random

TEAMS, SEED = 20, 13
A_SEASON = TEAMS * (TEAMS - 1)
LAST_SEASON, MOST_SEASONS = 2024, 50
HEADER = "Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,AvgCH,AvgCD,AvgCA"


def _rounds() -> Iterator[list[tuple[int, int]]]:
    """Each side meets each other at home and away, by the circle method."""
    for number in range(2 * (TEAMS - 1)):
        ring = [TEAMS - 1, *((number + at) % (TEAMS - 1) for at in range(TEAMS - 1))]
        pairs = [(ring[at], ring[-1 - at]) for at in range(TEAMS // 2)]
        yield [(away, home) for home, away in pairs] if number % 2 else pairs


def _rows(first_season: int) -> Iterator[list[object]]:
    random = Random(SEED)
    for year in count(first_season):
        for week, pairs in enumerate(_rounds()):
            day = date(year, 8, 15) + timedelta(weeks=week)
            for home, away in pairs:
                edge = (home - away) / TEAMS / 4
                chances = 0.43 + edge, 0.26, 0.31 - edge
                goals = [sum(random.random() < each for _ in range(4)) for each in chances[::2]]
                odds = [f"{0.95 / each:.2f}" for each in chances]
                sides = f"Club {home + 1}", f"Club {away + 1}"
                yield ["X1", f"{day:%d/%m/%Y}", "15:00", *sides, *goals, *odds]


def write(path: Path, matches: int) -> date:
    """Gives a day before the first match."""
    first_season = LAST_SEASON - (matches - 1) // A_SEASON
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEADER.split(","), *islice(_rows(first_season), matches)])
    return date(first_season, 1, 1)
