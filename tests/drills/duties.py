"""The work that a season owes, each as a function that lists what is still undone."""

from brier_cup.core.weeks import week_of
from tests.drills.outside import MODELS


def _short(season, table, wanted):
    """The matches with fewer rows in that table than they should have."""
    found = dict(
        season.rows(
            f"SELECT external_id, count(*) FROM {table} "
            "JOIN fixtures_app_fixture f ON f.question_id = t.question_id GROUP BY 1"
        )
    )
    return [each.id for each in season.matches if found.get(each.id, 0) < wanted(each)]


def forecasts(season):
    return _short(season, "forecasts_forecast t", lambda match: match.forecasts)


def in_play(season):
    table = "forecasts_moment t JOIN forecasts_inplayforecast ON moment_id = t.id"
    return _short(season, table, lambda match: len(MODELS) * (match.status == "FIRST_HALF"))


def results(season):
    return _short(season, "settlement_result t", lambda match: match.status == "FULL_TIME")


def proofs(season):
    return _short(season, "settlement_proof t", lambda match: match.status == "FULL_TIME")


def trades(season):
    traded = season.column(
        "SELECT e.slug FROM arena_trade t JOIN arena_decision d ON d.id = t.decision_id "
        "JOIN arena_round r ON r.id = d.round_id JOIN arena_agent a ON a.id = d.agent_id "
        "JOIN forecasts_entrant e ON e.id = a.entrant_id WHERE r.week = %s",
        week_of(season.clock.now()),
    )
    unfilled = "SELECT id FROM arena_decision EXCEPT SELECT decision_id FROM arena_execution"
    return [slug for slug in MODELS if slug not in traded] + season.column(unfilled)


def _uncovered(season, seals):
    return season.rows(
        "SELECT 'forecast', id FROM forecasts_forecast UNION SELECT 'trade', id FROM arena_trade "
        "UNION SELECT 'result', id FROM settlement_result EXCEPT "
        "SELECT kind, fact_id FROM audit_sealedfact f JOIN audit_seal s ON s.id = f.seal_id "
        f"WHERE s.number <= (SELECT max(number) FROM {seals} "
        "WHERE competition_id = s.competition_id)"
    )


def seals(season):
    return _uncovered(season, "audit_seal")


def timestamps(season):
    return _uncovered(season, "audit_seal x JOIN audit_timestamp ON seal_id = x.id")


DUTIES = {
    duty.__name__: duty for duty in (forecasts, in_play, results, proofs, trades, seals, timestamps)
}


def owed(season, names=()):
    """The first of those duties that is not done, and what it lacks."""
    for name in names or DUTIES:
        if undone := DUTIES[name](season):
            return name, undone
    return None
