"""Whether each result follows from its own score, or from its market's resolution."""

from collections.abc import Mapping
from decimal import Decimal

from brier_cup.maths.markets import AWAY, FIRST, HOME, SECOND, MarketType, outcome_of, posed_by
from brier_cup.maths.proved import Goals, lost, written
from brier_cup.sealed import reading
from brier_cup.sealed.contents import Contents
from brier_cup.sealed.failure import Failed, blaming
from brier_cup.sealed.reading import Row
from brier_cup.sealed.seals import Fact

FEED = "feed"
BY_PAYOUT = {Decimal(1): FIRST, Decimal(0): SECOND, Decimal("0.5"): ""}


def check_outcomes(contents: Contents, standing: Mapping[int, Fact]) -> None:
    surveyed, payouts = contents.surveyed(), contents.payouts()
    for result in contents.in_order("result"):
        with blaming(result.place):
            _check_alone(
                result.body, posed_by(contents.referred(result, "question").body["outcomes"])
            )
            if (market := surveyed.get(result.body["question"])) is None:
                continue
            if market not in payouts:
                raise Failed(result.place, f"market {market} has not resolved")
            if result.body["outcome"] != BY_PAYOUT[payouts[market]]:
                said = result.body["outcome"] or "void"
                cause = f"the outcome is {said}, but market {market} paid {payouts[market]}"
                raise Failed(result.place, cause)

    # A feed can contradict itself in these ways, so a correction must be able to mend the record.
    ties = Ties(contents, standing)
    for question, result in standing.items():
        with blaming(result.place):
            body = result.body
            if final := _goals(body, "score"):
                if {HOME: final[0], AWAY: final[1]}.get(body["outcome"]) == 0:
                    raise Failed(result.place, f"the {body['outcome']} side won without a goal")
                if not _goals(body, "score_90"):
                    _check_went_on(body["outcome"], ties.lead(question))
                # An archive does not name its second legs, and an operator may know of an award.
                if body["advanced"] and body["source"] == FEED:
                    _check_advanced(body["advanced"], final, ties.lead(question))


def check_closes(contents: Contents) -> None:
    """An outcome that came early must have waited for its question's scheduled close."""
    origins: dict[int, Fact] = {}
    for origin in contents.in_order("origin"):
        with blaming(origin.place):
            if origins.setdefault(origin.body["question"], origin) is not origin:
                raise ValueError("a question has one origin")
            if not isinstance(origin.body["credit"], str):
                raise ValueError("a credit is text")
    for result in contents.in_order("result"):
        with blaming(result.place):
            own = origins.get(result.body["question"])
            close = own.body["closes_at"] if own and result.body["outcome"] else None
            if close and reading.time(result.body["recorded_at"]) < reading.time(close):
                raise ValueError(f"the outcome was recorded before its scheduled close, {close}")


def _check_alone(result: Row, market: MarketType) -> None:
    outcome, at_90, final = result["outcome"], _goals(result, "score_90"), _goals(result, "score")
    if outcome not in ("", *market.outcomes):
        raise ValueError(f"{outcome!r} is not an outcome of its question")
    tied = final and at_90 == final and not market.unless_void(outcome_of(*final))
    if market.on_match and tied and not (outcome or result["advanced"]):
        return  # a level score voids a market that has no draw
    if not (outcome and market.on_match):
        if at_90 or final or result["advanced"]:
            raise ValueError("only a match that is not void has a score, or a side that advanced")
        return
    if result["advanced"] not in ("", HOME, AWAY):
        raise ValueError("the side that advanced is home or away")
    if not market.may_go_on and (result["advanced"] or at_90 != final):
        raise ValueError(f"a {market.name} market settles on its final score alone")
    if not (final or market.may_go_on) and result["source"] == "archive":
        return  # a table of two-way games may name only the winner
    # After extra time, the feed may give the margin at 90 minutes but not the goals.
    if not final or not (at_90 or result["source"] == FEED):
        raise ValueError("the result lacks its score")
    if at_90 and outcome != outcome_of(*at_90):
        cause = f"the outcome is {outcome}, but the score after 90 minutes is {written(at_90)}"
        raise ValueError(cause)
    if at_90 and (final[0] < at_90[0] or final[1] < at_90[1]):
        raise ValueError(f"a score of {written(at_90)} cannot become {written(final)}")


def _check_went_on(outcome: str, lead: int | None) -> None:
    """Only a match that went to extra time lacks its 90-minute score, so the tie was level."""
    if lead is not None and outcome != (level := outcome_of(0, lead)):
        raise ValueError(f"the outcome is {outcome}, but extra time follows only from {level}")


def _check_advanced(advanced: str, final: Goals, lead: int | None) -> None:
    if lead is not None and lost(advanced, final, lead):
        how = "on aggregate" if lead else written(final)
        raise ValueError(f"the {advanced} side advanced, but it lost {how}")


class Ties:
    """Legs are not sealed. A line says whether a match starts level, and notes pair the legs."""

    def __init__(self, contents: Contents, standing: Mapping[int, Fact]) -> None:
        self._quotes, self._standing = contents.quotes, standing
        matches = [note.body for note in contents.notes["match"].values()]
        self._matches = {each["question"]: each for each in matches}
        self._meetings: dict[tuple[object, ...], list[Row]] = {}
        for each in matches:
            key = each["season"], each["stage"], each["home"], each["away"]
            self._meetings.setdefault(key, []).append(each)

    def lead(self, question: int) -> int | None:
        """The home side's at kickoff, or None if the record cannot tell."""
        level = {quote.prices_advance for quote in self._quotes[question]}
        if not level or not (match := self._matches.get(question)):
            return None
        reverse = match["season"], match["stage"], match["away"], match["home"]
        earlier = [m for m in self._meetings.get(reverse, ()) if m["kickoff"] < match["kickoff"]]
        if not earlier:
            return 0 if level == {True} else None
        legs = [self._standing.get(id) for id in (earlier[0]["question"], question)]
        played = [leg.body for leg in legs if leg and leg.body["source"] == FEED]
        if len(earlier) > 1 or len(played) < 2 or not (first := _goals(played[0], "score")):
            return None
        lead = first[1] - first[0]
        return lead if not lead or False in level else None


def _goals(result: Row, part: str) -> Goals | None:
    home, away = result[f"home_{part}"], result[f"away_{part}"]
    if home is None and away is None:
        return None
    if min(reading.integer(home), reading.integer(away)) < 0:
        raise ValueError("goals are 0 or more")
    return home, away
