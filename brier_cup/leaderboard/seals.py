"""The head of each competition's sealed record, as plain rows."""

from dataclasses import asdict

from brier_cup.audit import heads as chains
from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard import sources
from brier_cup.leaderboard.rows import Row

COLUMNS = [
    *("competition", "name", "kind", "number", "hash", "sealed_at", "timestamped_at"),
    *("unstamped", "supplied_times", "credit"),
]


def heads() -> list[Row]:
    return [
        {
            "competition": each.slug,
            "name": each.name,
            "kind": each.kind,
            "supplied_times": each.kind != Competition.Kind.LIVE,
            "credit": sources.credit([each]),
            "head": head and asdict(head),
        }
        for each, head in chains.heads(Competition.everything.order_by("name", "slug"))
    ]


def flat(row: Row) -> Row:
    return {**row, **(row["head"] or {})}
