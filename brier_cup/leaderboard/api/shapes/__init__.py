"""What the API answers, for the schema. The rows are built elsewhere, and tests hold them to it."""

from brier_cup.leaderboard.api.shapes.bets import *  # noqa: F403
from brier_cup.leaderboard.api.shapes.common import *  # noqa: F403
from brier_cup.leaderboard.api.shapes.competitions import *  # noqa: F403
from brier_cup.leaderboard.api.shapes.entrants import *  # noqa: F403
from brier_cup.leaderboard.api.shapes.matches import *  # noqa: F403
from brier_cup.leaderboard.api.shapes.operations import *  # noqa: F403
from brier_cup.leaderboard.api.shapes.questions import *  # noqa: F403
from brier_cup.leaderboard.api.shapes.standings import *  # noqa: F403
