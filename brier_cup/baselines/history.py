"""A competition's finished matches, as they stand."""

from brier_cup.fixtures_app.models import Competition
from brier_cup.maths.markets import outcome_of
from brier_cup.maths.played import Played
from brier_cup.settlement.models import Result
from brier_cup.settlement.verification import conflicts


def finished(competition: Competition) -> dict[int, Played]:
    """By fixture, in kickoff order, without void matches and those that a proof disputes.

    A match that `settle` has not reached yet is taken as the feed read it, so that seasons which
    were only just synced count at once.
    """
    score = "home_score_90", "away_score_90"
    results = Result.objects.filter(question__competition=competition).order_by("id")
    standing = {pk: ruled for pk, *ruled in results.values_list("question", "outcome", *score)}
    disputed = conflicts(competition.questions.all())

    # Ids depend on the order of imports, and Elo on the order of matches.
    fixtures = competition.fixtures.filter(question__isnull=False).values_list(
        "kickoff",
        "external_id",
        "pk",
        "question",
        "home",
        "away",
        "neutral",
        "outcome_90",
        *score,
    )
    matches = {}
    for kickoff, _, pk, question, home, away, neutral, *read in sorted(fixtures):
        outcome, scored, conceded = standing.get(question, read)
        goals = None if scored is None or conceded is None else (scored, conceded)
        outcome = outcome or (goals and outcome_of(*goals))  # a tie is void, but it was played
        if outcome and question not in disputed:
            matches[pk] = Played(kickoff, home, away, outcome, goals, neutral)
    return matches
