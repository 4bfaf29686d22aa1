"""The board that readers see, held to the fold that an export and its verifier make."""

import math
import random
import threading
import time
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest
from django.db import connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard import ledgers
from brier_cup.maths import blend, calibration, kelly, luck, verdict
from brier_cup.maths.board import Board, reliability
from brier_cup.maths.columns import briers, total
from brier_cup.maths.probabilities import OUTCOMES, normalise
from brier_cup.maths.record import MARKET, Entry, LockMove, QuestionRecord, Quote, Ruling
from brier_cup.maths.scoring import brier, score_all
from brier_cup.maths.sheet import Reading, Sheet
from brier_cup.maths.standings import THE_MARKET, Member, rank
from brier_cup.settlement import sheets
from brier_cup.settlement.record import Record
from tests.support.cup import KICKOFF, LEAGUE, forecast, model, see
from tests.support.helpers import run

START = datetime(2026, 1, 1, tzinfo=UTC)
DAY, HOUR = timedelta(days=1), timedelta(hours=1)
SOURCES = [
    *(f"Book, {when} (football-data.co.uk B)" for when in ("earlier price", "closing", "closing")),
    *("Book", "Book", "Book", "Book"),
]
MEMBERS = {
    each.slug: each
    for each in (
        Member("a/old", "Old", "A", [START - DAY, START + 60 * DAY]),
        Member("a/new", "New", "A", [START + 30 * DAY]),
        Member("bot/b", "B", "B", [START], "bot", [(START + 9 * DAY, START + 70 * DAY)]),
        Member("c/idle", "Idle", "C", [START]),
        THE_MARKET,
    )
}


def invented(pk, dice):
    market = dice.choice(["regulation"] * 6 + ["binary"])
    kickoff = START + dice.randrange(90) * DAY
    event = dice.choice(["", "x", "y"]) if market == "binary" else ""
    moves = [LockMove(kickoff, kickoff, kickoff - dice.choice([DAY, DAY, -DAY]))]
    question = QuestionRecord(pk, dice.choice("pqr"), moves=moves, market=market, event=event)
    for n in range(dice.randrange(4)):
        odds = {name: Decimal(dice.randrange(15, 60)) / 10 for name in OUTCOMES[market]}
        at = kickoff - dice.randrange(-2, 20) * HOUR
        flags = dice.random() < 0.8, dice.random() < 0.3
        source = SOURCES[(pk + n) % len(SOURCES)]
        question.quotes.append(Quote(pk * 10 + n, odds, source, at, *flags))
    for n in range(dice.randrange(7)):
        priced = dice.choice([market, market, "advance"]) if market == "regulation" else market
        cuts = [0, *sorted(dice.choices(range(21), k=len(OUTCOMES[priced]) - 1)), 20]
        stated = dict(zip(OUTCOMES[priced], map(Decimal, np.diff(cuts).tolist()), strict=True))
        said = normalise({name: p / 20 for name, p in stated.items()}, OUTCOMES[priced])
        who, at = dice.choice(list(MEMBERS)[:3]), kickoff - dice.randrange(-1, 20) * HOUR
        question.entries.append(Entry(pk * 10 + n, who, priced, said, at))
    if dice.random() < 0.9:
        advanced = dice.choice([None, None, "home", "away"]) if market == "regulation" else None
        question.ruling = Ruling(dice.choice(OUTCOMES[market]), advanced)
    return question


def reading(questions):
    return Reading(questions, {each.id: 1 for each in questions}, {})


def same(found, wanted):
    assert asdict(found) == pytest.approx(asdict(wanted), abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_sheet_kept_up_to_date_gives_what_a_fresh_fold_does(seed):
    dice = random.Random(seed)
    questions, sheet = {}, Sheet()
    for size in (300, 40, 1):  # later rounds add some questions and change others
        changed = [invented(pk, dice) for pk in dice.sample(range(1, 400), size)]
        sheet = sheet.updated([reading(changed[::2]), reading(changed[1::2])])
        questions |= {each.id: each for each in changed}
    chosen = [each for each in questions.values() if each.id % 5]
    within = np.isin(np.arange(len(sheet.asked)), [each.id for each in chosen])
    board, scores = Board(sheet, within, lambda *_: MEMBERS), score_all(chosen)

    for by_lab in (True, False):
        folded = rank(MEMBERS.values(), scores, by_lab=by_lab, questions=chosen)
        for found, wanted in zip(board.standings(by_lab=by_lab), folded, strict=True):
            alone = board.placing(found.members[0].slug, by_lab=by_lab)
            assert (alone.rank, alone.vs_market) == (found.rank, found.vs_market)
            exact = "members", "n", "brier", "skill", "skipped"
            assert [getattr(found, x) for x in exact] == [getattr(wanted, x) for x in exact]
            for name in ("log_score", "rps"):
                each = [getattr(score, name) for score in wanted.scores]
                assert sorted(found.scores[name]) == pytest.approx(sorted(each))
            if wanted.vs_market:
                same(found.vs_market, wanted.vs_market)
                assert found.vs_market.gap == wanted.vs_market.gap
                same(found.closing_value, wanted.closing_value)
                same(found.official_closing_value, wanted.official_closing_value)
                history = board.closing_history(found.scores, most=5)
                assert [each.high for each in history[-1:]] == (
                    [found.official_closing_value.high] if found.closing_value.n else []
                )
                then = verdict.compare_with_market_then(wanted.scores)
                same(board.compare(found.scores, "versus_then"), then)
                same(
                    board.blend(found.scores).vs_market, blend.walk_forward(wanted.scores).vs_market
                )
                assert reliability(found.scores) == calibration.reliability(wanted.scores)
    assert any(each.skipped for each in folded)
    assert any(each.closing_value and each.closing_value.untimed for each in folded)

    pair = verdict.head_to_head(scores["a/old"], scores["bot/b"])
    same(board.head_to_head(*board.shared("a/old", "bot/b")), pair)
    for slug in scores.keys() - {MARKET}:
        ledger, purse = kelly.ledger(scores[slug]), board.purse(slug)
        assert purse.stakes.tolist() == pytest.approx([float(bet.stake) for _, bet in ledger])
        assert purse.path[-1] == pytest.approx(float(ledger[-1][1].bankroll_after))
        assert list(ledgers.whole(board, [slug])) == [ledgers.ledger_row(*row) for row in ledger]
        assert asdict(purse.luck()) == pytest.approx(asdict(luck.bankroll_range(ledger)))


def test_sums_last_until_one_of_their_settled_questions_changes():
    dice = random.Random(0)
    questions = {pk: invented(pk, dice) for pk in range(1, 200)}

    def standings(sheet, members=MEMBERS, upto=300):
        board = Board(sheet, np.arange(len(sheet.asked)) < upto, lambda *_: members)
        return {each.entrant.lab: each for each in board.standings()}

    sheet = Sheet().updated([reading(questions.values())])
    before = standings(sheet)["A"]
    sheet = sheet.updated([reading([replace(invented(200, dice), ruling=None)])])
    assert standings(sheet)["A"].scores is before.scores
    assert standings(sheet, upto=100)["A"].n < before.n
    reseated = MEMBERS | {"a/new": replace(MEMBERS["a/new"], seated=[START + 61 * DAY])}
    assert standings(sheet, reseated)["A"].brier != before.brier
    settled = questions[int(before.scores["question"][0])]
    sheet = sheet.updated([reading([replace(settled, id=300)])])  # which is on another board
    assert standings(sheet)["A"].scores is before.scores
    voided = replace(settled, ruling=None)
    assert standings(sheet.updated([reading([voided])]))["A"].n == before.n - 1


def test_a_board_is_right_after_each_change_while_its_sheet_outgrows_its_room():
    dice = random.Random(0)
    questions, sheet, stores = {}, Sheet(), []
    for pk in dice.choices(range(1, 60), k=150):
        questions[pk] = invented(pk, dice)
        sheet = sheet.updated([reading([questions[pk]])])
        stores.append(sheet.scores.store)
        assert list(sheet.headings.values()) == sorted(sheet.headings.values())
        assert sheet.asked[pk]["settled"] == (pk in sheet.headings) == bool(questions[pk].ruling)
        chosen = [each for each in questions.values() if each.id % 2]
        within = np.isin(np.arange(len(sheet.asked)), [each.id for each in chosen])
        # Only now and then, so that some of what a board kept is older than the rest.
        members = {slug: each for slug, each in MEMBERS.items() if dice.random() < 0.6}
        board, scores = Board(sheet, within, lambda *_, now=members: now), score_all(chosen)
        folded = rank(members.values(), scores, by_lab=True, questions=chosen)
        assert [(each.brier, each.skill) for each in board.standings()] == [
            (each.brier, each.skill) for each in folded
        ]
        for slug in members:
            staked = [score.question.id for score in scores.get(slug, ())]
            assert board.scores(slug)["question"].tolist() == staked
    assert len(set(stores)) > 2


@given(st.lists(st.floats(-1e100, 1e100), max_size=60))
def test_a_total_is_correctly_rounded(values):
    assert total(np.array(values)) == math.fsum(values)


@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=8).filter(any))
def test_a_column_of_briers_is_that_of_the_formula(weights):
    chances = [each / sum(weights) for each in weights]
    assert briers(np.array([chances]), np.array([0]))[0] == brier(dict(enumerate(chances)), 0)


def test_an_edge_of_exactly_two_percent_and_a_tie_go_as_in_decimals():
    chances, odds = (
        np.array([[0.34, 0.33, 0.33], [0.1, 0.3, 0.6]]),
        np.array([[3, 3, 3], [11, 3, 11 / 6]]),
    )
    picks, shares, _ = kelly.shares(chances, odds)
    assert (shares[0], picks[1]) == (0, 0)


def test_a_bankroll_too_small_to_stake_stands_still():
    path = kelly.bankrolls(np.full(60, 0.1), np.full(60, 2.0), np.zeros(60, bool))
    assert 4.5 <= path[-1] == path[-5] < 5


def test_the_luck_of_many_bets_is_what_replaying_them_gives(monkeypatch):
    dice = np.random.default_rng(1)
    chance = dice.uniform(0.08, 0.6, 201)
    bets = chance, dice.uniform(0.002, 0.04, 201), 0.95 / chance, dice.random(201) < chance, 1.0
    worked_out = luck.range_of(*bets)
    monkeypatch.setattr(luck, "MOST_REPLAYED", 201)
    monkeypatch.setattr(luck, "RUNS", 40_000)
    assert asdict(worked_out) == pytest.approx(asdict(luck.range_of(*bets)), rel=0.02, abs=0.01)


def scored():
    board = Record([Competition.objects.get(slug=LEAGUE)]).board
    return {each.entrant.slug: each.n for each in board.standings() if each.n}


def finish(id):
    time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
    see(KICKOFF, "FULL_TIME", (1, 0), id=id, odds=None)
    run("settle")


def test_only_the_questions_that_changed_are_read_again(db, monkeypatch):
    for id in "123":
        last = forecast(see(KICKOFF, id=id, odds=None), 1, 0, 0)
    finish("1")
    assert scored() == {"acme/one": 1}
    read, load = [], sheets.load_questions
    monkeypatch.setattr(sheets, "load_questions", lambda some: read.extend(some) or load(some))
    assert (scored(), read) == ({"acme/one": 1}, [])
    finish("3")
    assert (scored(), read) == ({"acme/one": 2}, [last.question])


def test_a_database_that_went_back_is_read_afresh(db):
    forecast(see(KICKOFF, odds=None), 1, 0, 0)
    with transaction.atomic():
        finish("1")
        assert scored() == {"acme/one": 1}
        transaction.set_rollback(True)
    assert scored() == {}


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite commits ids in order")
@pytest.mark.parametrize("looked_before", [True, False])
def test_a_fact_that_commits_after_a_later_one_is_not_missed(committed_db, looked_before):
    slow, quick = (see(KICKOFF, id=id, odds=None) for id in "12")
    stored, release = threading.Event(), threading.Event()
    model("slow/one")
    run("roster", "retire", "slow/one")  # so it is listed only by its forecast

    def dawdle():
        with transaction.atomic():
            forecast(slow, 1, 0, 0, by="slow/one")
            stored.set()
            release.wait(60)
        connection.close()

    def members():
        return set(Record([slow.competition]).board.members)

    if looked_before:
        assert members() == {MARKET}
    (writer := threading.Thread(target=dawdle)).start()
    stored.wait(60)
    forecast(quick, 1, 0, 0)
    assert members() == {MARKET, "acme/one"}
    release.set()
    writer.join()
    assert members() == {MARKET, "acme/one", "slow/one"}
