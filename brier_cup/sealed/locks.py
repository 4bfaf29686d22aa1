"""The promises about locks and results that the site's database keeps, checked without it."""

from collections import defaultdict

from brier_cup.maths.record import BY_OPERATOR, LockMove
from brier_cup.sealed import reading
from brier_cup.sealed.contents import Contents
from brier_cup.sealed.failure import Failed, blaming
from brier_cup.sealed.seals import CLOCK_TOLERANCE, LIVE, Fact


def check_locks(contents: Contents) -> tuple[dict[int, list[LockMove]], set[int]]:
    """Each question's locks, and the questions that are locked for good."""
    locks = contents.in_order("lock")
    first = {each.body["question"]: each for each in reversed(locks) if each.body["final"]}
    finals: dict[int, Fact] = {}
    moves: defaultdict[int, list[LockMove]] = defaultdict(list)
    for lock in locks:
        with blaming(lock.place):
            question = lock.body["question"]
            times = (lock.body[name] for name in ("scheduled_at", "locks_at", "recorded_at"))
            scheduled_at, locks_at, recorded_at = map(reading.time, times)
            move = LockMove(scheduled_at, locks_at, recorded_at, lock.body["reason"])
            if final := finals.get(question):
                allowed = (
                    lock.body["final"]
                    and locks_at < moves[question][-1].locks_at
                    and lock.seal.number >= final.seal.number
                )
            else:
                allowed = lock.seal.number <= first.get(question, lock).seal.number
            if not allowed:
                raise Failed(lock.place, f"question {question}'s lock moves after its final one")
            if final and not move.reason.strip(" "):
                raise Failed(lock.place, "moving a final lock earlier needs a reason")
            if move.locks_at > move.scheduled_at:
                raise Failed(lock.place, "the lock is later than its kickoff")
            ahead = move.locks_at - move.recorded_at
            if lock.body["final"] and lock.seal.kind == LIVE and ahead > CLOCK_TOLERANCE:
                raise Failed(lock.place, "a match that has started cannot lock in the future")
            moves[question].append(move)
            if lock.body["final"]:
                finals[question] = lock
    return moves, set(finals)


def moved_earlier(contents: Contents) -> int:
    """How many questions' locks moved when already final, or on the operator's word."""
    final: set[int] = set()
    moved: set[int] = set()
    for lock in contents.in_order("lock"):
        question = lock.body["question"]
        if question in final or lock.body["reason"].startswith(BY_OPERATOR):
            moved.add(question)
        if lock.body["final"]:
            final.add(question)
    return len(moved)


def check_results(contents: Contents, final: set[int]) -> dict[int, Fact]:
    """The result that stands, by question."""
    standing: dict[int, Fact] = {}
    for result in contents.in_order("result"):
        with blaming(result.place):
            question = result.body["question"]
            if question not in final:
                raise Failed(result.place, f"question {question} has a result but no final lock")
            if question in standing and not result.body["reason"]:
                raise Failed(result.place, "a correction needs a reason")
            standing[question] = result
    return standing
