"""The check is worth nothing unless it can fail, so each promise is broken on purpose."""

from contextlib import contextmanager

import pytest

from tests.drills import check

pytestmark = pytest.mark.drill

UNGUARDED = "SET session_replication_role = replica"  # no triggers, for this session
DAMAGE = {
    "a fact was lost": "DELETE FROM markets_line WHERE id = (SELECT min(id) FROM markets_line)",
    "settlement_result is doubled": (
        "CREATE TEMP TABLE twin AS SELECT * FROM settlement_result; UPDATE twin SET id = -id; "
        "INSERT INTO settlement_result SELECT * FROM twin"
    ),
    "a late forecast counts": "UPDATE forecasts_forecast SET recorded_at = '2100-01-01'",
    "cash is off": "UPDATE arena_trade SET cash = cash - 1 WHERE kind = 'buy'",
}


@contextmanager
def damaged(season, statements):
    """Only the check's own session sees it."""
    season.rows(f"SELECT 1; BEGIN; {UNGUARDED}; {statements}")
    try:
        yield
    finally:
        season.disconnect()


def test_each_promise_fails_when_it_is_broken(season):
    season.play(season.next_week())
    check.check(season)
    said = check.read(season)
    for promise, (complaint, damage) in zip(check.PROMISES, DAMAGE.items(), strict=True):
        with damaged(season, damage), pytest.raises(AssertionError, match=complaint):
            promise(season, said)
    with (
        damaged(season, "DELETE FROM settlement_proof"),
        pytest.raises(AssertionError, match=r"did not resume.*proofs"),
    ):
        season.has_done(patience=0)

    # The export is made by another process, so this damage is committed, and then undone.
    first = "SELECT min(id) FROM forecasts_modelcall"
    shift = f"UPDATE forecasts_modelcall SET latency_ms = latency_ms + %s WHERE id = ({first})"
    with season.database.connect() as session:
        session.execute(UNGUARDED)
        session.execute(shift, [1])
        with pytest.raises(AssertionError, match="call"):
            check.read(season)
        session.execute(shift, [-1])
    check.check(season)
