"""What must hold after any fault. It sets the product's word against the fakes' and raw SQL's."""

import json
from collections import Counter
from decimal import Decimal

from tests.drills.outside import MODELS
from tests.drills.season import LEAGUE


def check(season):
    season.has_done()
    said = read(season)
    for promise in PROMISES:
        promise(season, said)
    season.remember_facts()


def read(season):
    """Exports each chain, which must verify and extend the last export. Gives what is published."""
    while True:  # again if a market paid out meanwhile
        trades = season.rows("SELECT count(*) FROM arena_trade")
        said = json.loads(
            season.python("-m", "tests.drills.reading", LEAGUE, json.dumps(season.heads))
        )
        season.heads = said["heads"]
        board = season.serve.site.json(f"/api/state?competition={LEAGUE}&by=model")
        said["standings"] = board["leaderboard"]
        said["last_trade"] = season.column("SELECT max(id) FROM arena_trade")[0]
        if season.rows("SELECT count(*) FROM arena_trade") == trades:
            return said


def nothing_is_lost(season, said):
    assert not season.facts - season.stored_facts(), "a fact was lost or changed"
    assert not season.outside.answers - set(season.stored_answers()), "a paid answer was lost"
    assert {row["id"] for row in said["matches"]} == {each.id for each in season.matches}


def nothing_is_doubled(season, said):
    paid_twice = "SELECT errand FROM forecasts_modelcall WHERE cost > 0 GROUP BY 1"
    assert not season.rows(f"{paid_twice} HAVING count(*) > 1"), "an answer was bought twice"
    for table, key in (
        ("fixtures_app_lock", "question_id, locks_at, final"),
        ("forecasts_moment", "question_id, kind"),
        ("settlement_result", "question_id"),
        ("settlement_proof", "question_id"),
        ("arena_trade", "position_id, decision_id"),
    ):
        twice = season.rows(f"SELECT {key} FROM {table} GROUP BY {key} HAVING count(*) > 1")
        assert not twice, f"a row of {table} is doubled"
    settled = season.rows(
        "SELECT external_id, r.home_score, r.away_score "
        "FROM settlement_result r JOIN fixtures_app_fixture USING (question_id)"
    )
    finished = [each for each in season.matches if each.status == "FULL_TIME"]
    assert sorted(settled) == sorted((each.id, *each.final_score) for each in finished)


def nothing_late_counts(season, said):
    shown, scored = {row["id"]: row["forecasts"] for row in said["matches"]}, Counter()
    for match in season.matches:
        made = season.rows(
            "SELECT e.slug, t.recorded_at < %s FROM forecasts_forecast t "
            "JOIN forecasts_entrant e ON e.id = t.entrant_id "
            "JOIN fixtures_app_fixture f USING (question_id) WHERE f.external_id = %s",
            match.kickoff,
            match.id,
        )
        timely = [slug for slug, in_time in made if in_time]
        counted = [each["entrant"] for each in shown[match.id] if each["counted"]]
        assert sorted(set(counted) & set(MODELS)) == sorted(timely), "a late forecast counts"
        assert (len(made), len(timely)) == (match.forecasts, match.timely)
        scored.update(timely if match.status == "FULL_TIME" else ())
    ranked = {row["entrant"]: row["n"] for row in said["standings"] if row["entrant"] in MODELS}
    assert Counter(ranked) == scored, "the standings count other forecasts"


def cash_reconciles(season, said):
    summed = season.rows(
        "SELECT a.cohort_id, e.slug, 10000 + coalesce(sum(t.cash), 0) FROM arena_agent a "
        "JOIN forecasts_entrant e ON e.id = a.entrant_id "
        "LEFT JOIN arena_position p ON p.agent_id = a.id "
        "LEFT JOIN arena_trade t ON t.position_id = p.id AND t.id <= %s GROUP BY 1, 2",
        said["last_trade"],
    )
    shown = {
        (row["cohort"], agent["entrant"]): Decimal(str(agent["cash"]))
        for row in said["cohorts"]
        for agent in row["agents"]
    }
    for cohort, slug, cash in summed:
        assert cash >= 0
        assert abs(shown[cohort, slug] - cash) < Decimal("0.01"), "cash is off"
    half_done = season.rows(
        "SELECT d.id FROM arena_decision d JOIN arena_execution x ON x.decision_id = d.id "
        "WHERE jsonb_array_length(d.orders) <> jsonb_array_length(x.refusals) "
        "+ (SELECT count(*) FROM arena_trade WHERE decision_id = d.id)"
    )
    assert not half_done, "an order was neither filled once nor refused"


PROMISES = (nothing_is_lost, nothing_is_doubled, nothing_late_counts, cash_reconciles)
