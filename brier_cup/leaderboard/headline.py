"""The answer so far, in one plain sentence."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass

from brier_cup.core.periods import ALWAYS, Period
from brier_cup.core.text import counted
from brier_cup.maths.cautions import ANONYMOUS, LEAK, in_doubt
from brier_cup.maths.field import BASELINE, BOT, REPLAY
from brier_cup.maths.standings import Member, Standing
from brier_cup.maths.verdict import (
    AHEAD,
    ALPHA,
    BEHIND,
    FEWEST_FOR_A_VERDICT,
    Comparison,
    at_level,
)


@dataclass(frozen=True)
class Headline:
    answer: str
    because: str


Rival = tuple[str, Comparison]
Cautions = Mapping[str, Sequence[str]]
"""By the slug of each standing's entrant."""

NO_CAUTIONS: Cautions = {}


def _name(member: Member, cautions: Cautions, *, by_lab: bool) -> str:
    """A twin's name already says that it saw the price."""
    if member.kind == REPLAY:
        weaker = ", anonymous" if ANONYMOUS in cautions.get(member.slug, ()) else ""
        return f"{member.name} (replay{weaker})"
    name = member.lab if by_lab else member.name
    return f"{name} (outside bot)" if member.kind == BOT else name


def rivals(
    standings: Sequence[Standing[Sized]], *, by_lab: bool, cautions: Cautions = NO_CAUTIONS
) -> list[Rival]:
    """Everyone who can be compared with The Market and is not in doubt, best first."""
    field = [each for each in standings if each.vs_market and each.vs_market.n]
    # Baselines are yardsticks, and are the story only where nobody else has played.
    field = [each for each in field if each.entrant.kind != BASELINE] or field
    field = [each for each in field if not in_doubt(cautions.get(each.entrant.slug, ()))]
    # With many entrants one is bound to look good by luck, so they share the 5% between them.
    compared = [
        (
            _name(each.entrant, cautions, by_lab=by_lab),
            at_level(each.vs_market, ALPHA / len(field)),
        )
        for each in field
        if each.vs_market
    ]
    # A newcomer's lucky first match should not be the story.
    compared.sort(key=lambda pair: (pair[1].n < FEWEST_FOR_A_VERDICT, pair[1].gap or 0))
    return compared


def headline(
    standings: Sequence[Standing[Sized]],
    *,
    by_lab: bool,
    compared: Sequence[Rival] | None = None,
    cautions: Cautions = NO_CAUTIONS,
    period: Period = ALWAYS,
) -> Headline:
    """`compared` saves working out the `rivals` again."""
    if compared is None:
        compared = rivals(standings, by_lab=by_lab, cautions=cautions)
    priced = (each.entrant for each in standings if each.vs_market and each.vs_market.n)
    doubted = [each for each in priced if in_doubt(cautions.get(each.slug, ()))]
    if doubted and not compared:
        found = _in_doubt(doubted, cautions, by_lab=by_lab)
    else:
        found = _answer(standings, compared)
        if doubted:
            left_out = counted(len(doubted), "entrant that is", "entrants that are")
            found = Headline(found.answer, f"{found.because} That leaves out {left_out} in doubt.")
    if not period:
        return found
    answer = found.answer.removesuffix(", so far")
    return Headline(f"{answer}, in this range", f"{found.because} The range is {period}.")


def _in_doubt(doubted: Sequence[Member], cautions: Cautions, *, by_lab: bool) -> Headline:
    if leak := next((each for each in doubted if LEAK in cautions[each.slug]), None):
        name = _name(leak, cautions, by_lab=by_lab)
        because = f"the record of {name} is a likely leak, and no sound one is left to judge by."
        return Headline("Too good to be true", because)
    return Headline("We can't say", "every model here may have seen results.")


def _answer(standings: Sequence[Standing[Sized]], compared: Sequence[Rival]) -> Headline:
    if not compared:
        if any(each.n and each.vs_market for each in standings):
            return Headline("We can't say", "no scored match has a market price to compare with.")
        return Headline("Too early to say", "no model's forecast has been settled yet.")

    if ahead := [(name, versus) for name, versus in compared if versus.verdict == AHEAD]:
        name, versus = ahead[0]
        others = f" (as {'has' if len(ahead) == 2 else 'have'} {counted(len(ahead) - 1, 'other')})"
        return Headline(
            "Yes, so far",
            f"over {versus.n:,} matches, {name} has beaten the market by more than luck can "
            f"explain{others if len(ahead) > 1 else ''}.",
        )
    if all(versus.verdict == BEHIND for _, versus in compared):
        return Headline("No", "every entrant is behind the market by more than luck can explain.")

    name, best = compared[0]
    shared = f"on the {counted(best.n, 'match', 'matches')} that both priced"
    if (best.gap or 0) < 0:
        because = f"{name} leads the market {shared}, but by no more than luck could explain."
    else:
        because = f"the market leads. {name} has the smallest gap to it, {shared}."
    return Headline("Too early to say" if best.n < FEWEST_FOR_A_VERDICT else "Not yet", because)
