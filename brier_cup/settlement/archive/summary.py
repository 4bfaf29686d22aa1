"""What an import did, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts.answers import LONGEST_RATIONALE
from brier_cup.settlement.archive.outcomes import ResultsTally
from brier_cup.settlement.archive.prices import Tally
from brier_cup.settlement.archive.schedule import NEARBY_HOURS, described

MOST_LISTED = 10


@dataclass
class Summary:
    slug: str
    created: bool
    matches_added: int = 0
    matches_known: int = 0
    aliases: int | None = None
    results: ResultsTally | None = None
    odds: Tally | None = None
    forecasts: Tally | None = None
    notes: list[str] = field(default_factory=list)
    unsettled: list[Fixture] = field(default_factory=list)
    undecided: list[Fixture] = field(default_factory=list)
    """Played, with `advance` forecasts, but nobody is known to have advanced."""
    twice_in_a_day: list[str] = field(default_factory=list)
    earlier: Tally | None = None
    """The prices that were stored beside closing lines."""

    def lines(self) -> Iterator[str]:
        yield f"{'Created' if self.created else 'Imported into'} the archive {self.slug}."
        yield from self.notes
        if self.aliases is not None:
            yield f"Aliases: {self.aliases:,} added."
        yield added("Matches", self.matches_added, self.matches_known)
        for each in self.twice_in_a_day[:MOST_LISTED]:
            yield f"  {each} on one date. Both are kept, so check the spelling."
        if len(self.twice_in_a_day) > MOST_LISTED:
            yield f"  And so for {len(self.twice_in_a_day) - MOST_LISTED:,} more."
        if results := self.results:
            yield added("Results", results.added, results.known)
            if results.ties:
                yield f"  {counted(results.ties, 'tie')}: void, and never scored."
            yield from (f"  Corrected: {each}." for each in results.corrected)
            yield from (f"  The operator's ruling stands: {each}." for each in results.overruled)
        for label, tally in (("Odds", self.odds), ("Forecasts", self.forecasts)):
            if tally:
                yield from tallied(label, tally)
        if self.earlier:
            yield added("Earlier prices", self.earlier.added, self.earlier.known)
            yield (
                "  They have no true time, so the early read flatters a forecast that was made "
                "after they were collected."
            )
        yield from _listed(self.unsettled, "still without a result")
        yield from _listed(self.undecided, "where advance forecasts wait to hear who advanced")


def added(label: str, new: int, known: int) -> str:
    return f"{label}: {new:,} added, {known:,} already there."


def tallied(label: str, tally: Tally, lock: str = "kickoff") -> Iterator[str]:
    yield added(label, tally.added, tally.known)
    if tally.taken_as_closing:
        yield "  They have no observed_at, so they count as closing lines."
    if tally.repeated:
        yield f"  Skipped {counted(tally.repeated, 'repeated row')}."
    if tally.superseded:
        most = tally.superseded.most_common(MOST_LISTED)
        who = ", ".join(f"{name} ({number:,})" for name, number in most)
        more = " and others" if len(tally.superseded) > MOST_LISTED else ""
        yield (
            f"  {counted(tally.superseded.total(), 'forecast')} will not score, since only an "
            f"entrant's last before {lock} does: {who}{more}. To score each run or version, give "
            "it an entrant of its own."
        )
    if tally.rationales_cut:
        cut = counted(tally.rationales_cut, "rationale")
        yield f"  Cut {cut} to {LONGEST_RATIONALE:,} characters."
    if tally.late:
        yield f"  {counted(tally.late, 'late row')}, at or after {lock}: kept, and never scored."
    if tally.late_by_nominal_kickoff:
        yield (
            f"  {tally.late_by_nominal_kickoff:,} of them fell on the day of a match whose time "
            "is not known, after its nominal kickoff. `brier-cup matches` shows the kickoffs."
        )
    if tally.assumed_in_time:
        yield (
            f"  Assumed {counted(tally.assumed_in_time, 'row')} with no time to be in time, "
            f"a minute before {lock}."
        )
    if tally.other_kickoff:
        yield (
            f"  Joined {counted(tally.other_kickoff, 'row')} with another kickoff to the match "
            f"within {NEARBY_HOURS} hours. The archive's kickoff decides what is late."
        )


def _listed(fixtures: Sequence[Fixture], state: str) -> Iterator[str]:
    if fixtures:
        yield f"{counted(len(fixtures), 'match', 'matches')} {state}:"
        yield from (f"  {described(each)}" for each in fixtures[:MOST_LISTED])
    if len(fixtures) > MOST_LISTED:
        yield f"  and {len(fixtures) - MOST_LISTED:,} more"
