"""Each outside service hangs, refuses and sends rubbish. The rest of the work must go on."""

from datetime import timedelta

import pytest

from tests.drills.check import check

pytestmark = [
    pytest.mark.drill,
    pytest.mark.parametrize("fault", ["hanging", "refusing", "sending_rubbish"]),
]


def complains(season, job):
    """Wait for the job log to show a failure in the present week."""
    failed = "SELECT 1 FROM core_jobrun WHERE job = %s AND NOT ok AND finished_at > %s"
    since = season.clock.now() - timedelta(days=1)
    season.until(lambda: season.rows(failed, job, since))


def test_espn(season, fault):
    with getattr(season.outside["espn"], fault)():
        match = season.next_week()
        complains(season, "sync_fixtures")
        season.has_done("trades", "timestamps")
    season.play(match)
    check(season)


def test_openrouter(season, fault):
    # Long enough for all but a hanging call to use up its tries.
    tries = 1 if fault == "hanging" else 8
    failed = (
        "SELECT 1 FROM forecasts_modelcall JOIN fixtures_app_fixture USING (question_id) "
        "WHERE external_id = %s GROUP BY errand "
        "HAVING count(*) >= %s OR count(*) FILTER (WHERE cost IS NULL) >= 6"
    )
    with getattr(season.outside["openrouter"], fault)():
        match = season.next_week()
        season.until(lambda: season.rows(failed, match.id, tries))
        season.has_done("timestamps")
    season.move_to(season.clock.now() + timedelta(minutes=61))
    season.has_done("forecasts", "trades")
    season.write_off_unheard_answers()
    season.play(match)
    check(season)


@pytest.mark.parametrize(
    ("service", "job", "unaffected"),
    [
        ("txline", "sync_odds", ("trades", "timestamps")),
        ("solana", "prove", ("trades", "timestamps")),
        ("gamma", "run_decisions", ("proofs", "timestamps")),
        ("clob", "run_decisions", ("proofs", "timestamps")),
        ("tsa", "seal", ("trades", "proofs", "seals")),
    ],
    ids=["txline", "solana", "gamma", "clob", "tsa"],
)
def test_a_match_is_played_without(season, fault, service, job, unaffected):
    with getattr(season.outside[service], fault)():
        match = season.next_week()
        if job != "prove":  # first, so that stuck runs have had the time to pile up
            complains(season, job)
        season.play(match)
        complains(season, job)
        season.has_done(*unaffected)
    check(season)
