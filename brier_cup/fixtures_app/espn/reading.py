"""Soccer's reading of an event, under the names that it was released with."""

from brier_cup.fixtures_app.espn.reader import Finish as Finish
from brier_cup.fixtures_app.sports import soccer

NINETY_MINUTES, minute = soccer.NINETY_MINUTES, soccer.minute
status, has_started, phase = soccer.SOCCER.status, soccer.SOCCER.has_started, soccer.SOCCER.phase
market, stage = soccer.SOCCER.market, soccer.SOCCER.stage
incidents, finish = soccer.SOCCER.incidents, soccer.SOCCER.finish
