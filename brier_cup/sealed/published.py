"""The published figures, worked out again and compared."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import partial
from math import isclose
from pathlib import Path
from typing import Any

from brier_cup.maths import kelly
from brier_cup.maths.record import MARKET, QuestionRecord
from brier_cup.maths.scoring import Score
from brier_cup.maths.standings import Standing, rank
from brier_cup.sealed import format, reading
from brier_cup.sealed.contents import Contents
from brier_cup.sealed.failure import Failed, Place
from brier_cup.sealed.reading import Row
from brier_cup.sealed.rebuilding import Rebuilt
from brier_cup.sealed.seals import Seal

PLACE = Place(format.PUBLISHED)
STANDINGS = "standings_by_lab", "standings_by_model"

# These take a logarithm, whose last digit depends on the platform.
INEXACT = (".low", ".high")
PRECISION = 1e-12


def recompute(
    folder: Path,
    head: Seal,
    contents: Contents,
    record: Rebuilt,
    scores: Mapping[str, Sequence[Score]],
) -> Row:
    for note in contents.notes["rules"].values():
        if (version := note.body["version"]) != format.RULES_VERSION:
            cause = f"the rules' version is {version!r}, not {format.RULES_VERSION}"
            raise Failed(note.place, cause)
    ranked = partial(rank, record.members.values(), scores, questions=record.questions.values())
    tables = ranked(by_lab=True), ranked(by_lab=False)
    cash = []
    for agent in contents.in_order("agent"):
        slug = contents.slug(agent.body["entrant"], agent.place)
        cash.append((agent.body["cohort"], agent.id, slug, record.portfolios[agent.id].cash))
    about = head.competition, head.kind, head.number, head.hash
    found = main_figures(about, tables, record.members.keys(), scores, cash)
    stamps = format.digest_of_list(row for _, row in reading.rows(folder, format.TIMESTAMPS))
    credits = {each.body["credit"] for each in contents.facts["origin"].values()}
    general = general_figures(credits, record.questions.values())
    return found | {"timestamps": stamps} | general | closing_values(*tables)


def main_figures(
    about: tuple[str, str, int, str],
    tables: Iterable[Sequence[Standing[Any]]],
    slugs: Set[str],
    scores: Mapping[str, Sequence[Score]],
    cash: Iterable[Sequence[object]],
) -> Row:
    """All of `PUBLISHED_FIELDS` but the last, `timestamps`, which follows from no fact."""
    standings = ([standing_row(row) for row in each] for each in tables)
    bankrolls = [bankroll_row(slug, scores.get(slug, ())) for slug in sorted(slugs - {MARKET})]
    held = [format.body_of(format.CASH_FIELDS, row) for row in cash]
    values = format.VERSION, *about, *standings, bankrolls, held
    return format.body_of(format.PUBLISHED_FIELDS[:-1], values)


def closing_values(by_lab: Sequence[Standing[Any]], by_model: Sequence[Standing[Any]]) -> Row:
    tables = ([_value_row(row) for row in each if row.closing_value] for each in (by_lab, by_model))
    return format.body_of(format.VALUE_TABLES, tables)


def _value_row(row: Standing[Any]) -> Row:
    values = (getattr(row.closing_value, name) for name in format.VALUE_FIELDS[1:])
    return format.body_of(format.VALUE_FIELDS, (row.entrant.slug, *values))


def general_figures(credits: Set[str], questions: Iterable[QuestionRecord]) -> Row:
    """`credits` are those of every origin, the empty one too."""
    if not credits:
        return {}
    earlier = sum(each.price_is_earlier() for each in questions if each.ruling)
    return format.body_of(format.GENERAL_FIELDS, (sorted(credits - {""}), earlier))


def compare(folder: Path, recomputed: Row) -> None:
    said = reading.document(folder, format.PUBLISHED)
    if isinstance(said, dict) and said.keys().isdisjoint(format.VALUE_TABLES):
        recomputed = {
            key: each for key, each in recomputed.items() if key not in format.VALUE_TABLES
        }
    try:
        _compare("", said, recomputed)
    except Failed as failure:
        # Earlier versions did not give a tie to The Market, and their exports are still true.
        earlier = {name: _by_skill_alone(recomputed[name]) for name in STANDINGS}
        try:
            _compare("", said, recomputed | earlier)
        except Failed:
            raise failure from None


def _by_skill_alone(rows: Sequence[Row]) -> list[Row]:
    ordered = sorted(
        rows, key=lambda row: (not row["n"], -float(row["skill"] or 0), row["entrant"])
    )
    return [row | {"rank": place} for place, row in enumerate(ordered, start=1)]


def standing_row(row: Standing[Any]) -> Row:
    gap = row.vs_market and {name: getattr(row.vs_market, name) for name in format.VS_MARKET_FIELDS}
    values = row.rank, row.entrant.slug, row.n, row.brier, row.skill, gap
    return format.body_of(format.STANDING_FIELDS, values)


def bankroll_row(slug: str, scores: Sequence[Score]) -> Row:
    bets = [bet for _, bet in kelly.ledger(scores)]
    left = bets[-1].bankroll_after if bets else kelly.STARTING_BANKROLL
    placed = sum(bet.pick is not None for bet in bets)
    return format.body_of(format.BANKROLL_FIELDS, (slug, placed, left))


def _compare(path: str, said: Any, found: Any) -> None:
    if isinstance(said, dict) and isinstance(found, dict):
        reading.check_fields(PLACE, said, found)
        for name in found:
            _compare(f"{path}.{name}".lstrip("."), said[name], found[name])
    elif isinstance(said, list) and isinstance(found, list):
        if len(said) != len(found):
            raise Failed(PLACE, f"{path} has {len(said)} rows, but the facts give {len(found)}")
        for index, pair in enumerate(zip(said, found, strict=True)):
            _compare(f"{path}[{index}]", *pair)
    elif (type(said), said) != (type(found), found) and not _close(path, said, found):
        if path == "timestamps":
            cause = f"a line was dropped, added or edited: it is not what {format.PUBLISHED} lists"
            raise Failed(Place(format.TIMESTAMPS), cause)
        raise Failed(PLACE, f"{path} is {said!r}, but the facts give {found!r}")


def _close(path: str, said: Any, found: Any) -> bool:
    if not (path.endswith(INEXACT) and isinstance(said, str) and isinstance(found, str)):
        return False
    try:
        return isclose(float(said), float(found), rel_tol=0, abs_tol=PRECISION)
    except ValueError:
        return False
