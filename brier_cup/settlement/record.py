"""The record of some competitions: who plays in it, and everything that follows from its facts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import product

from django.db.models import Q, QuerySet, prefetch_related_objects

from brier_cup.core.db import id_list
from brier_cup.core.facts import MADE_AT as MADE_AT
from brier_cup.core.periods import ALWAYS, Period
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.forecasts.models import Entrant, RosterChange
from brier_cup.maths import field, kelly, standings
from brier_cup.maths.board import Board, Field
from brier_cup.maths.cautions import ANONYMOUS, CAUTIONS, LEAK, SEEN, too_good_to_be_true
from brier_cup.maths.markets import WINNER
from brier_cup.maths.record import MARKET, QuestionRecord
from brier_cup.maths.scoring import Score, score_all
from brier_cup.maths.standings import THE_MARKET, Member, Standing
from brier_cup.settlement import sheets
from brier_cup.settlement.loading import load_questions as load_questions


def _member(entrant: Entrant) -> Member:
    member = Member(entrant.slug, entrant.name, entrant.lab.name, kind=entrant.kind)
    if not (setup := entrant.setup):
        return member
    unseen_from = setup.unseen_from if entrant.kind == field.REPLAY else None
    return replace(
        member, sight=entrant.sees, unseen_from=unseen_from, anonymous=setup.spec.anonymous
    )


def with_setups(entrants: QuerySet[Entrant]) -> list[Entrant]:
    """With one more query if any has a setup, and otherwise none."""
    found = list(entrants)
    set_up = [each for each in found if each.kind in (field.SETUP, field.REPLAY)]
    prefetch_related_objects(set_up, "setups")
    return found


def _members(
    competitions: Sequence[Competition],
    included: list[Member],
    first_forecast: Mapping[str, datetime],
    quoted: bool,
) -> dict[str, Member]:
    changes: dict[int, list[tuple[str, datetime]]] = {}
    stored = RosterChange.objects.order_by("id").values_list("entrant", "action", MADE_AT)
    for entrant_id, action, time in stored:
        changes.setdefault(entrant_id, []).append((action, time))

    listing = field.listing([each.slug for each in competitions])
    # A verifier knows the sport only by its questions, so without one nobody is left out.
    two_way = all(each.family in SPORTS and each.sport.two_way for each in competitions)
    asked = two_way and Question.objects.filter(competition__in=competitions).exists()
    members, archived = {}, Record(competitions).archived
    here = Q(archive__in=competitions) if archived else Q(archive=None)
    for each in with_setups(Entrant.objects.filter(here).select_related("lab")):
        stints = field.stints(changes.get(each.pk, ()))
        expected = each.active and stints and listing.expects(each.kind)
        able = not asked or field.plays(each.slug, WINNER)
        if (expected and able) or each.slug in first_forecast:
            # An archive has no seats, so an entrant takes its lab's with its first forecast.
            seated = [start for start, _ in stints] or [first_forecast[each.slug]]
            members[each.slug] = replace(_member(each), seated=seated, stints=stints)
    if listing.has_market(archived=archived, quoted=quoted):
        members[MARKET] = THE_MARKET
    return {each.slug: each for each in included} | members


@dataclass
class Record:
    """Readers use `board`, which is kept up to date. The rest folds every fact afresh."""

    competitions: Sequence[Competition]
    season: int | None = None
    period: Period = ALWAYS
    """Of the questions' locks, as those now stand."""
    only: Collection[int] | None = None
    """The ids of the questions to keep, such as one team's."""
    afresh: bool = False
    """Its board has a sheet of its own, and not the one that this process keeps."""

    def __post_init__(self) -> None:
        self._ranked: dict[bool, list[Standing[Sequence[Score]]]] = {}
        self._included: list[Member] = []
        if len({each.kind for each in self.competitions}) > 1 or (
            self.archived and len(self.competitions) > 1
        ):
            raise ValueError("An archive or a demo never mixes with another record.")

    @property
    def archived(self) -> bool:
        return any(each.kind == Competition.Kind.ARCHIVE for each in self.competitions)

    @property
    def supplied_times(self) -> bool:
        return any(each.kind != Competition.Kind.LIVE for each in self.competitions)

    def _chosen(self) -> QuerySet[Question]:
        rows = Question.objects.filter(competition__in=self.competitions)
        if self.only is not None:
            rows = rows.filter(pk__in=id_list(self.only))
        return rows if self.season is None else rows.filter(fixture__season=self.season)

    def question_rows(self) -> QuerySet[Question]:
        if not self.period:
            return self._chosen()
        rows = self._chosen().alias(lock=Lock.time_in_force())
        ends = {"lock__gte": self.period.since, "lock__lt": self.period.until}
        return rows.filter(**{lookup: end for lookup, end in ends.items() if end})

    @cached_property
    def _whole(self) -> Board:
        ids = [each.pk for each in self.competitions]
        return Board.of((sheets.afresh if self.afresh else sheets.current)(ids), ids, self._field)

    @cached_property
    def board(self) -> Board:
        board = self._whole
        if self.season is not None or self.only is not None:
            board = board.only(list(self._chosen().values_list("pk", flat=True)))
        return board.between(self.period.since, self.period.until) if self.period else board

    def cautions(self, group: Sequence[Member]) -> list[str]:
        """Of one member, or of a lab's. No choice of season or dates makes one go away.

        Only an archive has any: a live forecast is stamped before there is a result to know.
        """
        if not self.archived or group[-1].kind not in (field.IMPORTED, field.REPLAY):
            return []
        found = {
            ANONYMOUS if each.anonymous else SEEN
            for each in group
            if each.unseen_from and self._whole.forecast_before(each.slug, each.unseen_from)
        }
        records = product((self._whole, self.board), (group, *([each] for each in group)))
        gaps = (board.measure(members).vs_market for board, members in records)
        if any(gap and too_good_to_be_true(gap) for gap in gaps):
            found.add(LEAK)
        return [each for each in CAUTIONS if each in found]

    @cached_property
    def questions(self) -> dict[int, QuestionRecord]:
        return load_questions(self.question_rows())

    @cached_property
    def scores(self) -> dict[str, list[Score]]:
        return score_all(self.questions.values())

    @cached_property
    def members(self) -> dict[str, Member]:
        """Whoever has forecast here, the active roster, and The Market where it can play."""
        if self.period:
            return dict(self.board.members)
        first_forecast = field.first_forecasts(self.questions.values())
        return self._field(first_forecast, any(each.quotes for each in self.questions.values()))

    @property
    def _field(self) -> Field:
        """Not a method, which would tie record and board in a cycle that outlives the request."""
        return partial(_members, self.competitions, self._included)

    def include(self, entrants: QuerySet[Entrant]) -> None:
        """List these too, even if they have played no part here."""
        self._ranked.clear()
        for each in with_setups(entrants.select_related("lab")):
            member = _member(each)
            self._included.append(member)
            self.board.members.setdefault(each.slug, member)
        self.__dict__.pop("members", None)

    def standings(self, *, by_lab: bool = True) -> list[Standing[Sequence[Score]]]:
        if by_lab not in self._ranked:
            self._ranked[by_lab] = standings.rank(
                self.members.values(), self.scores, by_lab=by_lab, questions=self.questions.values()
            )
        return self._ranked[by_lab]

    @cached_property
    def ledgers(self) -> dict[str, list[tuple[Score, kelly.Bet]]]:
        bettors = sorted(self.members.keys() - {MARKET})
        return {slug: kelly.ledger(self.scores.get(slug, ())) for slug in bettors}
