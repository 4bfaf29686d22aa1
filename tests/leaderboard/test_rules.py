"""The rules are written once, and their numbers are the code's."""

import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.conf import settings

from brier_cup.arena import survey
from brier_cup.audit.readme import readme
from brier_cup.fixtures_app import sync
from brier_cup.maths import blend, cautions, copying, kelly, luck, record, scoring, trading, verdict
from brier_cup.maths.odds import devig, margin

SOURCE = (settings.PACKAGE_DIR / "RULES.md").read_text(encoding="utf-8")
RULES = " ".join(SOURCE.replace("−0", "-0").replace("**", "").split())
HOUR = timedelta(hours=1)
MONEY = trading.Rules()


@pytest.mark.parametrize(
    "words",
    [
        f"adds {scoring.PRIOR_MATCHES} matches of zero skill",
        f"Σ skill / (matches + skipped + {scoring.PRIOR_MATCHES})",
        f"a probability under {scoring.LEAST_PROBABILITY:f} as",
        f"needs {verdict.TIE} more shrunken skill",
        f"A gap under {verdict.TIE} either way",
        f"From {verdict.FEWEST_FOR_A_VERDICT} matches on",
        f"share one {verdict.ALPHA:.0%} chance",
        f"the {1 - verdict.ALPHA:.0%} range",
        f"beyond {verdict.HORIZON:,} we",
        f"each within {copying.ROUNDING} of it",
        f"than {copying.ENOUGH_TO_TELL} such forecasts the limit is {copying.CLOSE_ROUNDING},",
        f"a gap of {cautions.UNHEARD_OF_GAP:.3f} or better",
        f"at least {blend.RESULT_KNOWN_AFTER / HOUR:g} hours earlier",
        f"over {record.OUTDATED_AFTER / HOUR:g} hours older",
        f"starts on {kelly.STARTING_BANKROLL:,} virtual units",
        f"above {kelly.LEAST_EDGE:.0%},",
        f"A stake under {kelly.LEAST_STAKE} units",
        f"min({kelly.STAKE_CAP}, {kelly.KELLY_FRACTION} × edge",
        f"replays its bets {luck.RUNS:,} times",
        f"replays the same bets {luck.RUNS:,} times",
        f"the middle {luck.MARKS[-1] - luck.MARKS[0]:.0%}. Past {luck.MOST_REPLAYED} bets",
        f"gets ${MONEY.starting_cash:,} of",
        f"P/L / {MONEY.starting_cash:,} ",
        f"at least ${MONEY.least_bet} and at most {MONEY.most_bet_share:.0%} of",
        f"amount / ({MONEY.most_bet_share:.0%} of cash)",
        f"lock after {survey.OPEN_FOR / HOUR * 60:g} minutes",
        f"for {sync.LOOK_BACK.days} days after a match",
    ],
)
def test_the_rules_give_the_codes_number(words):
    assert words in RULES


def test_the_worked_example_is_what_the_code_works_out():
    said = {"home": Decimal("0.55"), "draw": Decimal("0.25"), "away": Decimal("0.20")}
    odds = {"home": Decimal("2.00"), "draw": Decimal("3.40"), "away": Decimal("4.00")}
    fair = devig(odds, "regulation")
    ours, theirs = scoring.brier(said, "home"), scoring.brier(fair, "home")
    bet = kelly.place(kelly.STARTING_BANKROLL, said, odds, "home")
    for words in (
        "says {home:.0%} home, {draw:.0%} draw and {away:.0%} away".format(**said),
        "The odds are {home}, {draw} and {away}.".format(**odds),
        f"a margin of {margin(odds):.1%}",
        "The Market says {home:.1%}, {draw:.1%} and {away:.1%}".format(**fair),
        f"= {ours:.3f}, a skill of {scoring.skill(ours, 3):.4f}.",
        f"Brier is {theirs:.3f}, so the gap is {ours - theirs:.3f}",
        f"= {bet.edge:.0%}. It stakes {bet.stake:.2f} and ends on {bet.bankroll_after:,.2f}",
    ):
        assert words in RULES


def test_the_page_and_the_export_are_made_from_the_rules(db, client):
    page = client.get("/methodology/").text
    assert readme().endswith(SOURCE)
    assert "Σ skill / (matches + skipped + 10)" in page
    slots = re.findall(r"<!-- (\w+) -->", SOURCE)
    assert slots
    assert not set(slots) & {line.strip() for line in page.splitlines()}, "a slot is not filled"

    templates = "".join(path.read_text() for path in settings.PACKAGE_DIR.rglob("*.html"))
    linked = re.findall(r"'methodology' %}#([\w-]+)", templates)
    linked += re.findall(r"\]\(#([\w-]+)\)", readme())
    assert set(linked) <= set(re.findall(r'id="([\w-]+)"', page))
