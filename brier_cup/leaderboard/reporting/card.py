"""The data card: a README that says what the report is, and tells `datasets` how to load it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.resources import files

from brier_cup import __version__
from brier_cup.audit.models import Seal
from brier_cup.core.tables import iso
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard.reporting import escaping
from brier_cup.leaderboard.reporting.forecasts import Forecasts
from brier_cup.leaderboard.reporting.standings import Table
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths.closing import LEAST_SQUARES
from brier_cup.maths.record import MARKET
from brier_cup.settlement.record import with_setups

AUTHOR = "The Brier Cup contributors"
TERMS = {
    "football-data.co.uk": "Results and odds are from football-data.co.uk, compiled by Joseph "
    "Buchdahl.",
    "txodds": "TxODDS's terms require their consent before its prices are shown publicly.",
}
"""By a name within a line's source."""


def opening(competition: Competition) -> str:
    """By which a folder is known to hold its report."""
    return f"---\nbrier_cup_report: {escaping.yaml(competition.slug)}\n"


def _credits(scope: Scope, competition: Competition) -> Iterator[str]:
    board = scope.record.board
    quoted = Counter(each.source for each in board.headings(board.scores(MARKET)))
    if scope.credit:
        yield scope.credit
    if scope.words.sport and competition.kind == Competition.Kind.LIVE:
        yield "Fixtures and results are from ESPN."
    yield from (said for name, said in TERMS.items() if name in " ".join(quoted).lower())
    for source, count in sorted(quoted.items()):
        yield f"Prices of {scope.words.count(count)}: {source}."


def _entrants(table: Table) -> Iterator[str]:
    for row in table.standings:
        cells = (row["entrant"], row["name"], row["lab"], row["kind"], row["sees"])
        yield f"| {' | '.join(escaping.markdown(each or '') for each in cells)} |"


def _setups(scope: Scope, table: Table) -> Iterator[str]:
    archive = scope.competition if scope.record.archived else None
    slugs = [row["entrant"] for row in table.standings]
    for each in with_setups(Entrant.objects.filter(slug__in=slugs, archive=archive).order_by("pk")):
        if setup := each.setup:
            yield f"### Setup: {escaping.markdown(each.slug)}"
            yield f"The last day that its model can have seen: {setup.knows_until or 'not stated'}."
            yield escaping.fenced(setup.content, "toml")


def bibtex(head: Seal) -> str:
    key = re.sub(r"[^A-Za-z0-9]+", "-", f"brier-cup-{head.competition.slug}-{head.hash[:8]}")
    fields = {
        "title": f"{{Brier Cup: {escaping.latex(head.competition.name)}}}",
        "author": f"{{{AUTHOR}}}",
        "year": head.sealed_at.year,
        "note": f"Version {__version__}. Seal {head.number} of the record, {head.hash}",
    }
    listed = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{key},\n{listed}}}\n"


def parts(
    scope: Scope,
    competition: Competition,
    forecasts: Forecasts,
    table: Table,
    figures: Mapping[str, str],
) -> dict[str, str]:
    """All that is read from the facts. `figures` are captions, by file name."""
    features = (f"  - {{name: {name}, dtype: {type}}}" for name, type in forecasts.types.items())
    credits = (f"- {escaping.paragraph(each)}" for each in _credits(scope, competition))
    return {
        "pretty_name": escaping.yaml(f"Brier Cup: {competition.name}"),
        "features": "\n".join(features),
        "name": escaping.markdown(competition.name),
        "rows": f"{sum(row['n'] for row in table.standings):,}",
        "questions": scope.words.count(scope.record.board.count("settled")),
        "least_squares": str(LEAST_SQUARES),
        "standings": table.markdown().rstrip(),
        "figures": "\n\n".join(f"![{caption}]({name})" for name, caption in figures.items()),
        "entrants": "\n".join(_entrants(table)),
        "setups": "".join(f"{each}\n\n" for each in _setups(scope, table)),
        "columns": "\n".join(f"| `{each.name}` | {each.meaning} |" for each in forecasts.columns),
        "credits": "\n".join(credits) or "The record names no source.",
    }


def card(head: Seal, parts: Mapping[str, str]) -> str:
    sealed = {
        "slug": head.competition.slug,
        "seal": head.number,
        "sealed_at": iso(head.sealed_at),
        "head": head.hash,
        "version": __version__,
        "bibtex": escaping.fenced(bibtex(head), "bibtex"),
    }
    template = files("brier_cup").joinpath("templates/report/card.md").read_text(encoding="utf-8")
    return opening(head.competition) + template.format(**parts, **sealed)
