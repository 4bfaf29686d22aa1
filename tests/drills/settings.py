"""The product's settings at a drill's pace, and on the drills' calendar."""

import os
from pathlib import Path

from django.utils import timezone

from brier_cup.config.settings import *  # noqa: F403
from tests.drills.clock import Clock

SEED_DEFAULTS = False
_slower = float(os.environ["DRILL_SLOWER"])
POLL_SECONDS, SWEEP_SECONDS, LEASE_SECONDS = _slower, 3 * _slower, 8 * _slower
MODEL_DEADLINE_SECONDS, BACKOFF_SECONDS = 30 * _slower, 0.5 * _slower
ARENA_DECIDING_COHORTS = 1

timezone.now = Clock(Path(os.environ["DRILL_CLOCK"])).now
