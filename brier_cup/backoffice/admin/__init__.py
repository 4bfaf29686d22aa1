"""Importing each module registers its pages."""

from brier_cup.backoffice.admin import (
    accounts,
    arena,
    bots,
    competitions,
    entrants,
    facts,
    general,
    logs,
    matches,
    seals,
    teams,
    txline,
    zero,
)

__all__ = [
    "accounts",
    "arena",
    "bots",
    "competitions",
    "entrants",
    "facts",
    "general",
    "logs",
    "matches",
    "seals",
    "teams",
    "txline",
    "zero",
]
