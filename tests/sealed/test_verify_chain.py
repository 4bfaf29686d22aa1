"""Forgeries whose hashes all agree, so that only a rule of the chain can catch them."""

import time

import pytest

from brier_cup.maths.record import MARKET
from brier_cup.sealed import format
from tests.support.cup import KICKOFF, LEAGUE, forecast, see
from tests.support.exports import exported, setting
from tests.support.helpers import in_hours, run


@pytest.fixture
def record(db, tmp_path):
    """Two seals: a forecast, and then its match's result."""
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    exported(LEAGUE, tmp_path)
    time.sleep(0.002)  # or the forecast would tie with the lock
    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    whole = exported(LEAGUE, tmp_path)
    assert (len(whole.read("seals")), whole.verdict()) == (2, "VERIFIED")
    return whole


def test_the_last_seal_cannot_be_rewritten_and_hashed_again(record):
    first, last = record.read("seals")
    for change, cause in (
        ({"number": 3}, "seal 3 stands where seal 2 belongs"),
        ({"previous": "0" * 64}, "does not continue the one before it"),
        ({"kind": "friendly"}, "cannot be of the kind 'friendly'"),
        ({"kind": "archive"}, "of another competition than the first"),
        ({"competition": "other.1"}, "of another competition than the first"),
        ({"facts": [["bribe", 1, "0" * 64]]}, "the format has no kind 'bribe'"),
        ({"facts": first["facts"]}, "is sealed twice"),
        ({"facts": last["facts"][::-1]}, "is listed out of order"),
    ):
        forged, copy = last | change, record.copy()
        copy.write("seals", [first, forged | {"hash": format.seal_hash(forged)}])
        verdict = copy.verdict()
        assert verdict.startswith("FAILED: seals.jsonl, line 2: ")
        assert cause in verdict


def test_facts_that_no_install_could_have_stored_are_refused(record):
    later, tomorrow = (format.time_text(in_hours(hours)) for hours in (1, 24))
    for name, change, cause in (
        ("lock", setting(0, locks_at=tomorrow), "the lock is later than its kickoff"),
        ("lock", setting(-1, locks_at=later), "cannot lock in the future"),
        ("entrant", setting(0, slug=MARKET), "cannot take The Market's slug"),
        ("forecast", setting(0, entrant=10**6), "the record has no entrant"),
        ("forecast", setting(0, probabilities={"home": "1"}), "does not price its market"),
        (
            "forecast",
            setting(0, probabilities={"home": "NaN", "draw": "0", "away": "0"}),
            "'NaN' is not a number",
        ),
    ):
        verdict = record.edited(name, change).resealed().verdict()
        assert verdict.startswith(f"FAILED: {name}.jsonl, line "), verdict
        assert cause in verdict
