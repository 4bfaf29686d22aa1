"""The four kinds of file, read into plain values. Nothing here touches the database."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from brier_cup.core.text import storable
from brier_cup.fixtures_app.names import Alias, name_key
from brier_cup.forecasts.answers import sum_if_rescaled
from brier_cup.maths.field import BASELINE_LABS, BASELINE_PREFIX
from brier_cup.maths.markets import AWAY, DRAW, HOME, MARKET_TYPES, MATCH_MARKETS, OUTCOMES
from brier_cup.maths.probabilities import normalise
from brier_cup.maths.proved import Goals as Goals
from brier_cup.maths.standings import THE_MARKET
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.listings import MATCH as MATCH
from brier_cup.settlement.archive.listings import THREE_WAY, Dialect, MatchSheet
from brier_cup.settlement.archive.odds_formats import DECIMAL, read_prices
from brier_cup.settlement.archive.schedule import Listing
from brier_cup.settlement.archive.spreadsheet import Place, Row, Sheet

GOALS_90 = ("home_goals_90", "away_goals_90")
GOALS_AET = ("home_goals_aet", "away_goals_aet")
PENS = ("home_pens", "away_pens")

UNSPECIFIED = "unspecified"
OR_ASSUME = "If these forecasts were all made before kickoff, pass --assume-in-time."

_PLAIN = Dialect()
_RESERVED = {name_key(THE_MARKET.slug), name_key(THE_MARKET.name)}

# Kept free even in an archive with no baselines, which may walk through it later.
_BASELINE_LABS = {name_key(lab) for lab in BASELINE_LABS.values()}


@dataclass(frozen=True, slots=True)
class ResultRow:
    match: Listing
    stage: str
    score_90: Goals | None
    score_aet: Goals | None
    shootout: Goals | None
    advanced: str
    """As written: home, away, a side's name, or nothing."""
    columns: frozenset[str]
    """A column that the file lacks says nothing, where an empty cell says "none"."""
    season: int | None = None
    winner: str = ""
    """Of a two-way game, as written. Its `score_90` is its final score."""
    neutral: bool | None = None


@dataclass(frozen=True, slots=True)
class OddsRow:
    match: Listing
    source: str
    odds: dict[str, Decimal]
    made_at: datetime
    nominal: bool = False
    """The file does not say when it was quoted."""


@dataclass(frozen=True, slots=True)
class ForecastRow:
    match: Listing
    entrant: str
    lab: str
    market: str
    probabilities: dict[str, Decimal]
    made_at: datetime | None
    time_known: bool
    """Whether `made_at` has a time of day."""
    rationale: str = ""
    rescaled_from: float | None = None

    @property
    def place(self) -> Place:
        return self.match.place


def read_aliases(path: Path) -> Iterator[Alias]:
    for row in Sheet(path, ["alias", "team"]):
        yield Alias(row.place, cells.text(row, "alias"), cells.text(row, "team"))


def read_results(
    path: Path, date_order: str | None, dialect: Dialect = _PLAIN
) -> Iterator[ResultRow]:
    optional = ["stage", *GOALS_AET, *PENS, "advanced"]
    sheet = MatchSheet(path, GOALS_90, optional, date_order, dialect)
    columns = frozenset(sheet.columns)
    for row in sheet:
        with sheet.slips:
            yield _result(row, sheet.listing(row), columns)


def _result(row: Row, match: Listing, columns: frozenset[str]) -> ResultRow:
    at_90, aet, shootout = (cells.score(row, *pair) for pair in (GOALS_90, GOALS_AET, PENS))
    advanced = cells.optional_text(row, "advanced")
    if not at_90 and (aet or shootout or advanced):
        raise row.place.refusal("it says how the match ended, but has no 90-minute score.")
    if at_90 and aet and (aet[0] < at_90[0] or aet[1] < at_90[1]):
        raise row.place.refusal("the score after extra time must include the first 90 minutes.")
    if shootout and shootout[0] == shootout[1]:
        raise row.place.refusal("a shoot-out cannot end level. With none, leave it empty.")
    stage = cells.optional_text(row, "stage")
    return ResultRow(match, stage, at_90, aet, shootout, advanced, columns)


def read_odds(path: Path, date_order: str | None, dialect: Dialect = _PLAIN) -> Iterator[OddsRow]:
    prices, stamp = {each: f"odds_{each}" for each in dialect.sport.posed.outcomes}, "observed_at"
    sheet = MatchSheet(path, [*prices.values(), stamp], ["source"], date_order, dialect, stamp)
    for row in sheet:
        with sheet.slips:
            match, odds = (
                sheet.listing(row),
                read_prices(row, prices, dialect.odds_format or DECIMAL),
            )
            source = cells.optional_text(row, "source") or dialect.credit or UNSPECIFIED
            yield OddsRow(match, source, odds, sheet.times.moment(row, stamp))


def read_forecasts(
    path: Path, date_order: str | None, *, assume_in_time: bool = False, dialect: Dialect = _PLAIN
) -> Iterator[ForecastRow]:
    required = ["entrant", "p_home", "p_away"]
    optional = ["lab", "market", "p_draw", "created_at", "rationale"]
    sheet = MatchSheet(path, required, optional, date_order, dialect, "created_at")
    if "created_at" not in sheet.columns and not assume_in_time:
        raise sheet.header_place.refusal(f"the header lacks created_at. {OR_ASSUME}")
    for row in sheet:
        with sheet.slips:
            yield _forecast(row, sheet, dialect.sport.posed.name)


def entrant_and_lab(row: Row) -> tuple[str, str]:
    entrant = cells.text(row, "entrant")
    lab = cells.optional_text(row, "lab") or entrant
    for column, name in (("entrant", entrant), ("lab", lab)):
        if name_key(name) in _RESERVED:
            raise cells.bad_cell(
                row, column, "is reserved for the line. Import that as --odds, or as a price"
            )
        if name_key(name) in _BASELINE_LABS or name_key(name).startswith(BASELINE_PREFIX):
            raise cells.bad_cell(row, column, "is reserved for the baselines. Rename it")
    return entrant, lab


def _forecast(row: Row, sheet: MatchSheet, posed: str) -> ForecastRow:
    match, times = sheet.listing(row), sheet.times
    entrant, lab = entrant_and_lab(row)
    market = cells.optional_text(row, "market").lower() or posed
    offered = [each for each in MATCH_MARKETS if MARKET_TYPES[each].posed.name == posed]
    if market not in offered:
        none = "neither" if offered[1:] else "not"
        raise cells.bad_cell(row, "market", f"is {none} {' nor '.join(offered)}")
    chances, total = _probabilities(row, market)
    undated = cells.is_blank(row, "created_at")
    made_at, time_known = (None, False) if undated else times.day_or_moment(row, "created_at")
    rationale = "" if cells.is_blank(row, "rationale") else storable(row["rationale"])
    return ForecastRow(match, entrant, lab, market, chances, made_at, time_known, rationale, total)


def _probabilities(row: Row, market: str) -> tuple[dict[str, Decimal], float | None]:
    stated = {
        outcome: cells.number(row, f"p_{outcome}", percent=True)
        for outcome in (HOME, DRAW, AWAY)
        if not cells.is_blank(row, f"p_{outcome}")
    }
    if DRAW not in OUTCOMES[market] and stated.get(DRAW):
        one = "an" if market[0] in "aeiou" else "a"
        raise cells.bad_cell(row, "p_draw", f"must be empty: {one} {market} forecast has no draw")
    if DRAW in OUTCOMES[market] and "p_draw" not in row.cells:
        raise row.place.refusal(f"a {market} forecast needs p_draw. {THREE_WAY}")
    try:
        return normalise(stated, OUTCOMES[market]), sum_if_rescaled(stated, OUTCOMES[market])
    except ValueError as error:
        raise row.place.refusal(f"{error}.") from None
