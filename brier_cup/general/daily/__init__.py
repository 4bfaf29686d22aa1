"""Polymarket's daily questions: a live competition of markets that end soon.

Only the demo's history passes `at`.
"""

from datetime import timedelta

SLUG, NAME = "polymarket", "Polymarket daily"
OPEN_FOR = timedelta(days=1)
