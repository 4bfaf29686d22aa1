"""The product's settings, with one more route and without its live competitions."""

from brier_cup.config.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.urls"
SEED_DEFAULTS = False
