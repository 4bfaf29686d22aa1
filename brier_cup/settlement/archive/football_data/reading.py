"""One file, read into plain values. Nothing here touches the database."""

from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from brier_cup.core.errors import Refused
from brier_cup.maths.odds import check_odds
from brier_cup.maths.probabilities import outcome_of
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.football_data import quotes
from brier_cup.settlement.archive.football_data.calendar import Kickoffs, season_of
from brier_cup.settlement.archive.layouts import Goals, ResultRow
from brier_cup.settlement.archive.schedule import Listing
from brier_cup.settlement.archive.slips import BadRow, Slips
from brier_cup.settlement.archive.spreadsheet import Column, Row, Sheet, Source

# The main leagues' heading, then the extra leagues'. Some early seasons have HT and AT.
SIDES = ("HomeTeam", "Home", "HT"), ("AwayTeam", "Away", "AT")
SCORE = ("FTHG", "HG"), ("FTAG", "AG"), ("FTR", "Res")
DIVISION = "Div", "League"


@dataclass
class Download:
    file: str
    quoter: quotes.Quoter | None
    matches: list[ResultRow] = field(default_factory=list)
    odds: list[dict[str, Decimal] | None] = field(default_factory=list)
    """One for each of the matches."""
    broken_lines: list[str] = field(default_factory=list)
    split_season: bool = False
    slips: Slips = field(default_factory=Slips)
    earlier: dict[int, dict[str, Decimal]] = field(default_factory=dict)
    """By row, the same source's price from before its closing line."""


def read_download(path: Source, date_order: str | None = None) -> Download:
    optional: list[Column] = ["Time", "Season", DIVISION, *SCORE, *quotes.COLUMNS]
    sheet = Sheet(path, ["Date", *SIDES], optional, padded=True, forgiving=True)
    rows = list(sheet)
    if not rows:
        raise Refused(f"{path} has a header and no matches.")
    sheet.check_complete()
    home, away, division = map(sheet.heading, (*SIDES, DIVISION))
    home_goals, away_goals, result = map(sheet.heading, SCORE)
    kickoffs = Kickoffs(sheet, rows, date_order)

    scored = []
    for row in rows:
        with sheet.slips:
            scored.append((row, _score(row, home_goals, away_goals, result)))
    quoter = quotes.choose(
        [row for row, score in scored if score],
        [row for row, score in scored if not score],
        extra=(home, home_goals) == ("Home", "HG"),
    )
    download = Download(sheet.file, quoter, slips=sheet.slips)
    for row, score in scored:
        with sheet.slips:
            kickoff, time_known = kickoffs.of(row)
            season, split = season_of(row, kickoff)
            match = Listing(
                row.place, kickoff, time_known, cells.text(row, home), cells.text(row, away)
            )
            stage = cells.optional_text(row, division)
            download.matches.append(
                ResultRow(match, stage, score, None, None, "", frozenset(), season)
            )
            download.odds.append(_odds(row, download))
            # Without a closing line beside it, the earlier price would become The Market.
            with suppress(BadRow, ValueError):  # no score rests on it, so a slip is no bad row
                if download.odds[-1] and quoter and (earlier := _checked(row, quoter.earlier)):
                    download.earlier[row.place.row] = earlier
            download.split_season |= split
    return download


def _score(row: Row, home_goals: str, away_goals: str, result: str) -> Goals | None:
    score = cells.score(row, home_goals, away_goals)
    if not cells.is_blank(row, result):
        if score is None:
            raise row.place.refusal(f"it has a {result}, but no {home_goals} and {away_goals}.")
        if row[result][0].lower() != outcome_of(*score)[0]:
            raise cells.bad_cell(row, result, f"does not fit the score, {score[0]}-{score[1]}")
    return score


def _odds(row: Row, download: Download) -> dict[str, Decimal] | None:
    """A slip in the site's prices costs one line, and not the file."""
    try:
        return _checked(row, download.quoter)
    except BadRow as slip:
        download.slips.add(slip, "the line in row")
    except ValueError as error:
        download.broken_lines.append(f"row {row.place.row}: {error}")
    return None


def _checked(row: Row, quoter: quotes.Quoter | None) -> dict[str, Decimal] | None:
    if odds := quoter.odds(row) if quoter else None:
        check_odds(odds)
    return odds
