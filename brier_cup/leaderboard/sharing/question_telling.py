"""A general question in plain words, for where there is no page around it."""

from brier_cup.leaderboard import marks
from brier_cup.leaderboard.questions import OPEN
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.sharing.telling import UPSET_BELOW
from brier_cup.leaderboard.templatetags.cup import percent
from brier_cup.settlement.record import Record


def title(question: Row) -> str:
    return " ".join(filter(None, (question["text"], question["result"])))


def is_upset(question: Row) -> bool:
    line, outcome = question["line"], question["outcome"]
    return bool(line and outcome and line["probabilities"][outcome] < UPSET_BELOW)


def story(question: Row, record: Record) -> str:
    """Takes one of `question_rows`, which hold no forecast that is still hidden."""
    if question["void"]:
        return "This question is void, and nobody is scored on it."
    if not (outcome := question["outcome"]):
        state = "Open" if question["state"] == OPEN else "Closed, and awaiting its result"
        return f"{state}. See what the models and the market expect."
    said = [f"It resolved to “{question['result']}”."]
    if line := question["line"]:
        chance = percent(line["probabilities"][outcome], 1)
        when = ", at an earlier price" * line["earlier"]
        said.append(f"The market had {chance} on that{when}.")
    if scored := [each for each in question["forecasts"] if each["brier"] is not None]:
        best = min(scored, key=lambda each: each["brier"])
        who = marks.named({**best, **marks.of(record, best["entrant"])})
        said.append(f"The best forecast was by {who}: {percent(best['probabilities'][outcome])}.")
    return " ".join(said)
