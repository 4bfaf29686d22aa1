"""Entrants that need no key, and the backtests that they walk through."""
