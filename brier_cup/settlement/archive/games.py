"""Two-way results and odds: a plain table of games, or nflverse's as it is published."""

import re
from collections.abc import Iterator
from pathlib import Path

from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.sports.american_football import AMERICAN_FOOTBALL
from brier_cup.maths.markets import AWAY, HOME, MOST_POINTS
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.layouts import GOALS_90, UNSPECIFIED, OddsRow, ResultRow
from brier_cup.settlement.archive.listings import Dialect, MatchSheet
from brier_cup.settlement.archive.odds_formats import AMERICAN, proven_format, read_prices
from brier_cup.settlement.archive.spreadsheet import Column, Row
from brier_cup.settlement.archive.times import FIRST_YEAR, LAST_YEAR

NFLVERSE_CREDIT = "Lee Sharpe and nflverse (CC BY 4.0)"
_ROUNDS = {
    "REG": "",
    "WC": "Wild Card",
    "DIV": "Divisional Round",
    "CON": "Conference Championship",
    "SB": "Super Bowl",
}
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


def _headings(side: str, *words: str) -> tuple[str, ...]:
    return tuple(name for word in words for name in (f"{side}_{word}", f"{word}_{side}"))


_SCORES = [_headings(side, "score", "points", "goals", "runs") for side in (HOME, AWAY)]
_PRICES = {side: _headings(side, "odds", "moneyline", "ml") for side in (HOME, AWAY)}
_DRAW_PRICE = _headings("draw", "odds", "moneyline", "ml")
_QUOTE: list[Column] = [*_PRICES.values(), _DRAW_PRICE, "observed_at", "source"]
_RESULT: list[Column] = [*_SCORES, *GOALS_90, "winner", "season", "stage", "neutral", "location"]


def read_games(
    path: Path, date_order: str | None, dialect: Dialect, *, priced: bool
) -> tuple[list[ResultRow], list[OddsRow] | None]:
    """Its games and, if `priced`, any odds that are beside them."""
    sheet = _checked(MatchSheet(path, [], [*_RESULT, *_QUOTE], date_order, dialect, "observed_at"))
    sheet.refuse_three_way(*GOALS_90)
    scores = [sheet.heading(each) for each in _SCORES]
    if not (_has_both(sheet, scores) or "winner" in sheet.columns):
        raise sheet.header_place.refusal(
            "the header lacks home_score and away_score, or else winner."
        )
    games = []
    for row in sheet:
        with sheet.slips:
            games.append(_game(sheet, row, *scores))
    if not (priced and _has_both(sheet, [sheet.heading(each) for each in _PRICES.values()])):
        return games, None
    return games, list(_lines(sheet))


def read_game_odds(path: Path, date_order: str | None, dialect: Dialect) -> list[OddsRow]:
    sheet = MatchSheet(path, list(_PRICES.values()), _QUOTE, date_order, dialect, "observed_at")
    return list(_lines(_checked(sheet)))


def _checked(sheet: MatchSheet) -> MatchSheet:
    if sheet.is_nflverse:
        if (sport := sheet.dialect.sport) is not AMERICAN_FOOTBALL:
            raise Refused(f"{sheet.file} is nflverse's table of NFL games, not {sport.label}.")
        sheet.check_complete()
    return sheet


def _lines(sheet: MatchSheet) -> Iterator[OddsRow]:
    sheet.refuse_three_way(*_DRAW_PRICE)
    columns = {side: sheet.heading(names) for side, names in _PRICES.items()}
    dialect = sheet.dialect
    form = AMERICAN if sheet.is_nflverse else dialect.odds_format or proven_format(sheet, columns)
    credit = dialect.credit or (NFLVERSE_CREDIT if sheet.is_nflverse else UNSPECIFIED)
    timed, left_out = "observed_at" in sheet.columns, set(sheet.slips.found)
    for row in sheet:
        if row.place.row in left_out or all(cells.is_blank(row, c) for c in columns.values()):
            continue
        with sheet.slips:
            match, odds = sheet.listing(row), read_prices(row, columns, form)
            at = sheet.times.moment(row, "observed_at") if timed else match.kickoff
            source = cells.optional_text(row, "source") or credit
            yield OddsRow(match, source, odds, at, nominal=not timed)


def _has_both(sheet: MatchSheet, pair: list[str]) -> bool:
    lacking = [each for each in pair if each not in sheet.columns]
    if len(lacking) == 1:
        raise sheet.header_place.refusal(f"the header has one side's column, but not {lacking[0]}.")
    return not lacking


def _game(sheet: MatchSheet, row: Row, home_score: str, away_score: str) -> ResultRow:
    stage = cells.optional_text(row, "game_type" if sheet.is_nflverse else "stage")
    return ResultRow(
        sheet.listing(row),
        _ROUNDS.get(stage, stage) if sheet.is_nflverse else stage,
        cells.score(row, home_score, away_score, most=MOST_POINTS),
        score_aet=None,
        shootout=None,
        advanced="",
        columns=frozenset(),
        season=_season(row),
        winner=cells.optional_text(row, "winner"),
        neutral=_neutral(row),
    )


def _season(row: Row) -> int | None:
    if cells.is_blank(row, "season"):
        return None
    found = re.fullmatch(r"(\d{4})(?:\.0+|[-–/]?\d\d(?:\d\d)?)?", row["season"])
    if not (found and FIRST_YEAR <= int(found[1]) <= LAST_YEAR):
        raise cells.bad_cell(row, "season", "is not a season such as 2024 or 2024-25")
    return int(found[1])


def _neutral(row: Row) -> bool | None:
    if cells.is_blank(row, "neutral"):
        return {"neutral": True, "home": False}.get(row["location"].lower())
    if row["neutral"].lower() not in (*_YES, *_NO):
        raise cells.bad_cell(row, "neutral", "is neither yes nor no")
    return row["neutral"].lower() in _YES
