"""The answer so far, in one plain sentence."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass

from brier_cup.core.text import counted
from brier_cup.maths.field import BASELINE, BOT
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


def _name(member: Member, *, by_lab: bool) -> str:
    """A twin's name already says that it saw the price."""
    name = member.lab if by_lab else member.name
    return f"{name} (outside bot)" if member.kind == BOT else name


def rivals(standings: Sequence[Standing[Sized]], *, by_lab: bool) -> list[Rival]:
    """Everyone who can be compared with The Market, best first."""
    field = [each for each in standings if each.vs_market and each.vs_market.n]
    # Baselines are yardsticks, and are the story only where nobody else has played.
    field = [each for each in field if each.entrant.kind != BASELINE] or field
    # With many entrants one is bound to look good by luck, so they share the 5% between them.
    compared = [
        (
            _name(each.entrant, by_lab=by_lab),
            at_level(each.vs_market, ALPHA / len(field)),
        )
        for each in field
        if each.vs_market
    ]
    # A newcomer's lucky first match should not be the story.
    compared.sort(key=lambda pair: (pair[1].n < FEWEST_FOR_A_VERDICT, pair[1].gap or 0))
    return compared


def headline(
    standings: Sequence[Standing[Sized]], *, by_lab: bool, compared: Sequence[Rival] | None = None
) -> Headline:
    """`compared` saves working out the `rivals` again."""
    compared = rivals(standings, by_lab=by_lab) if compared is None else compared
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
