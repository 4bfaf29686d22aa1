"""Importing each module registers its pages."""

from brier_cup.backoffice.admin import (  # noqa: F401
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
