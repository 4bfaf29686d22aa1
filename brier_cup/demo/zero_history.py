"""The operator's invented questions, put to the simulated models through the real errands."""

from datetime import timedelta
from decimal import Decimal

from brier_cup.core.jobs import Report
from brier_cup.demo.world import World
from brier_cup.forecasts import roster
from brier_cup.forecasts.runner import run_errands
from brier_cup.maths.probabilities import SECOND
from brier_cup.zero import questions
from brier_cup.zero.asking import errand_for


def replay(world: World) -> None:
    """Needs the world to be serving, and the roster to be seated."""
    now = world.opened_at
    posed_at = now - timedelta(hours=1)
    past = questions.pose(
        "How will today's rehearsal of the billing migration end?",
        ["It finishes cleanly", "It finishes with manual fixes", "It is rolled back"],
        "By the on-call engineer's report. Any change made by hand counts as a manual fix.",
        now - timedelta(minutes=45),
        claim=[Decimal("0.85"), Decimal("0.1"), Decimal("0.05")],
        claimant="The status dashboard",
        at=posed_at,
    )
    coming = questions.pose(
        "Will the Harbour app reach every customer this quarter?",
        ["Yes", "No"],
        "Yes if any customer can install it from both app stores by the quarter's last day, in "
        "UTC. A beta or a waiting list does not count.",
        now + timedelta(days=14),
        claim=[Decimal("0.95")],
        claimant="The roadmap",
        at=posed_at,
    )
    active = roster.active()
    errands = [errand_for(brief, each, posed_at) for brief in (past, coming) for each in active]
    with world.turned_back(posed_at):
        run_errands(errands, Report())
    questions.resolve(past, SECOND, reason="The report lists two invoices repaired by hand.")
