"""What is past a limit is refused without being held, and the product stays within each."""

import os
import tracemalloc

import pytest

from brier_cup.arena.replies import read_choice
from brier_cup.core.http import LARGEST_BODY
from brier_cup.forecasts.openrouter import LONGEST_STORED
from brier_cup.sealed import format, reading
from tests.support.cup import KICKOFF, LEAGUE, forecast, see
from tests.support.exports import exported, setting


@pytest.mark.slow
def test_a_3_gb_line_or_file_is_refused_in_a_few_megabytes(db, tmp_path):
    see(KICKOFF)
    record, huge = exported(LEAGUE, tmp_path), tmp_path / "huge.pem"
    huge.touch()
    os.truncate(huge, 3 * 10**9)  # sparse
    assert "larger than the limit of 4 MiB" in record.verdict("--tsa-cert", huge)
    for name, cause in (
        ("lock.jsonl", ", line 2: the line is longer than the limit of 64 MiB"),
        ("timestamps.jsonl", ", line 1: the line is longer than the limit of 64 MiB"),
        ("seals.jsonl", ", line 2: the line is longer than the limit of 256 MiB"),
        ("published.json", ": the file is larger than the limit of 64 MiB"),
    ):
        os.truncate((copy := record.copy()).folder / name, 3 * 10**9)
        tracemalloc.start()
        try:
            verdict, (_, peak) = copy.verdict(), tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert verdict == f"FAILED: {name}{cause}"
        assert peak < 8 * reading.MIB


def test_a_long_line_within_the_limit_is_read_whole(db, tmp_path):
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    record = exported(LEAGUE, tmp_path)
    bare = len(format.canonical(record.edited("team", setting(0, name="")).read("team")[0]))
    for length in (reading.MIB - 1, reading.MIB, 2 * reading.MIB - 1, 3 * reading.MIB + 7):
        long = record.edited("team", setting(0, name="x" * (length - bare)))
        assert long.resealed().verdict() == "VERIFIED"


def test_the_limits_are_above_the_most_that_is_stored():
    orders = read_choice('{"action": "BET", "bets": [1]}').orders
    refusal = {"order": orders[0], "reason": "Its cohort was complete before it could be filled."}
    refusals = (len(format.canonical(refusal)) + 1) * (LONGEST_STORED // len("1,"))
    call = len(format.canonical("\x01" * LONGEST_STORED)) * len(
        ("reply", "response", "error", "served_model", "provider", "generation_id")
    )
    token = LARGEST_BODY * 4 // 3
    assert max(refusals, call, token) + reading.MIB < reading.LONGEST_LINE
    escaped_replies = 3 * 2 * LARGEST_BODY
    assert escaped_replies + reading.MIB < reading.LONGER_LINES["proof.jsonl"]
