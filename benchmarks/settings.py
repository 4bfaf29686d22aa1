"""The product's settings, with the ceiling and without its live competitions."""

from brier_cup.config import settings as product
from brier_cup.config.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.ceiling"
MIDDLEWARE = ["benchmarks.ceiling.bare", *product.MIDDLEWARE]
SEED_DEFAULTS = False
