"""The answer so far, in plain words that agree with the table under them."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import ordinal

from brier_cup.core.periods import ALWAYS, Period
from brier_cup.core.text import counted
from brier_cup.leaderboard.words import FOOTBALL, Wording
from brier_cup.maths.cautions import ANONYMOUS, LEAK, in_doubt
from brier_cup.maths.field import BASELINE, BOT, REPLAY, SETUP
from brier_cup.maths.record import MARKET
from brier_cup.maths.standings import Member, Standing
from brier_cup.maths.verdict import AHEAD, BEHIND, FEWEST_FOR_A_VERDICT, UNDECIDED, Comparison


@dataclass(frozen=True)
class Headline:
    answer: str
    because: str


ONLY_ARCHIVES = Headline(
    "Choose an archive",
    "each has an answer of its own. They are never pooled, and no live match has been scored.",
)

Rival = tuple[str, Comparison]
Cautions = Mapping[str, Sequence[str]]
"""By the slug of each standing's entrant."""

NO_CAUTIONS: Cautions = {}


@dataclass(frozen=True)
class _Contender:
    name: str
    versus: Comparison
    standing: Standing[Sized]
    words: Wording

    @property
    def size(self) -> str:
        size = f"{abs(self.versus.gap or 0):.3f}"
        return f"{size if float(size) else 'less than 0.001'} of Brier"

    @property
    def shared(self) -> str:
        return f"on the {self.words.count(self.versus.n)} that both priced"

    @property
    def leads(self) -> bool:
        return not (self.standing.repeats_price or self.versus.level) and (self.versus.gap or 0) < 0

    @property
    def placed(self) -> str:
        """Rank counts all of an entrant's matches and the gap only some, so they can differ."""
        rank = self.standing.rank
        place = f"{self.name} {'tops the table' if rank == 1 else f'ranks {ordinal(rank)}'}"
        if self.standing.repeats_price:
            return f"{place}, but only repeats the price {self.shared}."
        if self.versus.level:
            return f"{place}, and is level with the market {self.shared}."
        link = "and" if (rank == 1) == self.leads else "but"
        side = "better" if self.leads else "worse"
        luck = ", which could be luck" * (self.versus.verdict == UNDECIDED)
        return f"{place}, {link} is {self.size} {side} than the market {self.shared}{luck}."


def _name(member: Member, cautions: Cautions, *, by_lab: bool) -> str:
    """As the table has it. A twin's name already says that it saw the price."""
    if member.kind == REPLAY:
        weaker = ", anonymous" if ANONYMOUS in cautions.get(member.slug, ()) else ""
        return f"{member.name} (replay{weaker})"
    if member.kind == SETUP:
        return f"{member.name} (setup)"
    name = member.lab if by_lab else member.name
    return f"{name} (outside bot)" if member.kind == BOT else name


def _contenders(
    standings: Sequence[Standing[Sized]],
    cautions: Cautions,
    *,
    by_lab: bool,
    words: Wording = FOOTBALL,
) -> list[_Contender]:
    field = [
        _Contender(_name(each.entrant, cautions, by_lab=by_lab), each.official, each, words)
        for each in standings
        if each.official and each.official.n
    ]
    # Baselines are yardsticks, and are the story only where nobody else has played.
    field = [each for each in field if each.standing.entrant.kind != BASELINE] or field
    return [each for each in field if not in_doubt(cautions.get(each.standing.entrant.slug, ()))]


def rivals(
    standings: Sequence[Standing[Sized]], *, by_lab: bool, cautions: Cautions = NO_CAUTIONS
) -> list[Rival]:
    """Everyone who can be compared with The Market and is not in doubt, in the table's order."""
    return [each[:2] for each in rival_standings(standings, by_lab=by_lab, cautions=cautions)]


def rival_standings(
    standings: Sequence[Standing[Sized]], *, by_lab: bool, cautions: Cautions = NO_CAUTIONS
) -> list[tuple[str, Comparison, str]]:
    """`rivals`, each with its entrant's slug."""
    field = _contenders(standings, cautions, by_lab=by_lab)
    return [(each.name, each.versus, each.standing.entrant.slug) for each in field]


def headline(
    standings: Sequence[Standing[Sized]],
    *,
    by_lab: bool,
    compared: Sequence[Rival] | None = None,
    cautions: Cautions = NO_CAUTIONS,
    period: Period = ALWAYS,
    words: Wording = FOOTBALL,
    against: Mapping[str, str] | None = None,
) -> Headline:
    """`compared` is not needed, as the standings hold each verdict.

    `against` has, by slug, the words for each verdict that is against an earlier price.
    """
    field = _contenders(standings, cautions, by_lab=by_lab, words=words)
    priced = (each.entrant for each in standings if each.official and each.official.n)
    doubted = [each for each in priced if in_doubt(cautions.get(each.slug, ()))]
    if field:
        found = _answer(standings, field)
        if left_out := _left_out(standings, field, len(doubted)):
            found = Headline(found.answer, f"{found.because} That leaves out {left_out}.")
        if price := _price(field, against or {}):
            found = Headline(f"{found.answer.removesuffix(', so far')}, {price}", found.because)
    elif doubted:
        found = _in_doubt(doubted, cautions, by_lab=by_lab)
    elif any(each.n and each.official for each in standings):
        because = f"no scored {words.one} has a market price to compare with."
        found = Headline("We can't say", because)
    else:
        found = Headline("Too early to say", "no model's forecast has been settled yet.")
    if not period:
        return found
    answer = found.answer.removesuffix(", so far")
    return Headline(f"{answer}, in this range", f"{found.because} The range is {period}.")


def _price(field: Sequence[_Contender], against: Mapping[str, str]) -> str:
    """That of the entrant whom the answer names or, failing that, of any that it covers."""
    ahead = [each for each in field if each.versus.verdict == AHEAD]
    told = (against.get(each.standing.entrant.slug) for each in ahead or (_best(field), *field))
    return next(filter(None, told), "")


def _best(field: Sequence[_Contender]) -> _Contender:
    """A newcomer's lucky first match should not be the story."""
    return next((each for each in field if each.versus.n >= FEWEST_FOR_A_VERDICT), field[0])


def _left_out(
    standings: Sequence[Standing[Sized]], field: Sequence[_Contender], doubted: int
) -> str:
    """The rows of the table that would otherwise seem to contradict the answer."""
    best, verdicts = _best(field).standing, {each.versus.verdict for each in field}
    # The verdicts that a row can have without telling against the answer.
    expected = {BEHIND} if verdicts == {BEHIND} else verdicts | {BEHIND, UNDECIDED}
    baselines = best.entrant.kind != BASELINE and any(
        each.rank < best.rank or each.official.verdict not in expected
        for each in standings
        if each.entrant.kind == BASELINE and each.official and each.official.n
    )
    unpriced = sum(
        each.rank < best.rank or verdicts == {BEHIND}
        for each in standings
        if each.n and each.official and not each.official.n
    )
    new = 0 if AHEAD in verdicts else sum(each.standing.rank < best.rank for each in field)
    parts = (
        baselines and "the baselines",
        doubted and f"{counted(doubted, 'entrant that is', 'entrants that are')} in doubt",
        new and f"{counted(new, 'entrant')} with under {FEWEST_FOR_A_VERDICT} priced matches",
        unpriced and f"{counted(unpriced, 'entrant')} with no priced match",
    )
    return field[0].words.say(" and ".join(each for each in parts if each))


def _in_doubt(doubted: Sequence[Member], cautions: Cautions, *, by_lab: bool) -> Headline:
    if leak := next((each for each in doubted if LEAK in cautions[each.slug]), None):
        name = _name(leak, cautions, by_lab=by_lab)
        because = f"the record of {name} is a likely leak, and no sound one is left to judge by."
        return Headline("Too good to be true", because)
    return Headline("We can't say", "every model here may have seen results.")


def _answer(standings: Sequence[Standing[Sized]], field: Sequence[_Contender]) -> Headline:
    if ahead := [each for each in field if each.versus.verdict == AHEAD]:
        return Headline("Yes, so far", _beaten(ahead[0], others=len(ahead) - 1))
    best = _best(field)
    if all(each.versus.verdict == BEHIND for each in field):
        behind = "every entrant is behind the market by more than luck can explain."
        return Headline("No", f"{behind} {best.placed}")

    because = best.placed
    if standings[0].entrant.slug == MARKET:
        because = f"the market {'tops the table' if best.leads else 'leads'}. {because}"
    elif best.standing.rank == 1 and best.leads:
        because = (
            f"{best.name} leads the market {best.shared}, by {best.size}, but that could be luck."
        )
    early = best.versus.n < FEWEST_FOR_A_VERDICT
    return Headline("Too early to say" if early else "Not yet", because)


def _beaten(winner: _Contender, others: int) -> str:
    also = f" (as {'has' if others == 1 else 'have'} {counted(others, 'other')})" if others else ""
    rank = winner.standing.rank
    place = f" It ranks {ordinal(rank)}, since rank is not by the gap alone." if rank > 1 else ""
    return (
        f"over {winner.words.count(winner.versus.n)}, {winner.name} has beaten the market{also}. "
        f"Its lead of {winner.size} is more than luck can explain.{place}"
    )
