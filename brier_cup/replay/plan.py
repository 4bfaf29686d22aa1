"""Which questions each setup will be asked, and which the guards leave out."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction

from brier_cup.core.errors import Refused
from brier_cup.core.periods import ALWAYS, Period
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.families import Matches
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose, Setup
from brier_cup.forecasts.runner import closed_errands
from brier_cup.forecasts.setups import briefings, seating
from brier_cup.forecasts.setups.asking import Asker, keys_of, needs_a_match
from brier_cup.forecasts.setups.files import SetupFile
from brier_cup.replay import sources


@dataclass(frozen=True)
class Selection:
    period: Period = ALWAYS
    limit: int | None = None
    include_seen: bool = False
    priced: bool = False
    only: Collection[int] | None = None
    """Ids of questions."""

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise Refused("--limit must be 1 or more.")

    def covers(self, lock: datetime) -> bool:
        since, until = self.period.since, self.period.until
        return (since or lock) <= lock and (until is None or lock < until)


@dataclass(eq=False)
class Course:
    """One setup's part in a run."""

    entrant: Entrant
    setup: Setup
    closed: set[str]
    """Errands that are answered, or have failed for good."""
    questions: list[int] = field(default_factory=list)
    calls: int = 0
    seen: int = 0
    """How many of `questions` locked by its cutoff."""
    left_out: Counter[str] = field(default_factory=Counter)
    """By the reason, in words that follow a number."""
    given_up: bool = False


class Plan:
    def __init__(
        self, archive: Competition, files: Sequence[SetupFile], selection: Selection
    ) -> None:
        """It enters the setups in the archive, all or none."""
        _check(archive, files)
        self.archive, self.selection, self.asker = archive, selection, Asker()
        self.locks = {q: at for q, at in sources.locks(archive).items() if selection.covers(at)}
        if selection.only is not None:
            self.locks = {q: at for q, at in self.locks.items() if q in selection.only}
        self.priced = sources.priced(archive, self.locks) if selection.priced else self.locks.keys()
        with transaction.atomic():
            self.courses = [self._enter(file) for file in files]

    @transaction.atomic
    def _enter(self, file: SetupFile) -> Course:
        entrant = seating.enter(file, self.archive)
        assert entrant.setup
        course = self._course(entrant, entrant.setup)
        # With nothing to ask, it must not leave an empty row on the board.
        transaction.set_rollback(not course.questions)
        return course

    def _course(self, entrant: Entrant, setup: Setup) -> Course:
        course = Course(entrant, setup, closed_errands(entrant.calls.all()))
        answered = set(entrant.forecasts.values_list("question", flat=True))
        may_ask_seen = self.selection.include_seen or setup.spec.anonymous
        for question, lock in self.locks.items():
            if question in answered:
                course.left_out["already answered"] += 1
            elif question not in self.priced:
                course.left_out["without a price"] += 1
            elif not self._calls(course, question):
                course.left_out["tried before, with no valid reply"] += 1
            elif _is_seen(setup, lock) and not may_ask_seen:
                reason = f"from on or before its cutoff, {setup.knows_until} (see --include-seen)"
                course.left_out[reason] += 1
            else:
                course.questions.append(question)
        if any(each.needs for each in briefings.named(setup.spec.briefing)):
            course.questions = list(self._with_briefings(course))
        if (limit := self.selection.limit) and len(course.questions) > limit:
            course.left_out["past --limit"] = len(course.questions) - limit
            # A question that always fails must not fill the limit of every run.
            failed = entrant.calls.filter(outcome=ModelCall.Outcome.ERROR)
            last = set(failed.values_list("question", flat=True))
            chosen = set(sorted(course.questions, key=lambda each: each in last)[:limit])
            course.questions = [each for each in course.questions if each in chosen]
        course.calls = sum(self._calls(course, each) for each in course.questions)
        course.seen = sum(_is_seen(setup, self.locks[each]) for each in course.questions)
        return course

    def _calls(self, course: Course, question: int) -> int:
        keys = keys_of(course.entrant, Purpose.REPLAY, question)
        return sum(key not in course.closed for key in keys)

    def _with_briefings(self, course: Course) -> Iterator[int]:
        for subject in sources.as_they_stood(course.questions, self.locks):
            if lacking := self.asker.lacks(course.entrant, subject):
                course.left_out[f"without {lacking}, a day before the lock"] += 1
            else:
                yield subject.question.pk

    @property
    def playing(self) -> list[Course]:
        return [course for course in self.courses if course.questions]

    def errands(self, courses: Sequence[Course]) -> Iterator[Errand]:
        """In time order, with setups side by side, so that a halted run compares them fairly."""
        asked = {course: set(course.questions) for course in courses}
        questions = [pk for pk in self.locks if any(pk in each for each in asked.values())]
        for subject in sources.as_they_stood(questions, self.locks):
            for course in courses:
                if subject.question.pk in asked[course] and not course.given_up:
                    yield from self.asker.errands(
                        course.entrant,
                        subject,
                        purpose=Purpose.REPLAY,
                        wanted=lambda: True,  # an archive stands still
                        backdated=True,
                        closed=course.closed,
                    )

    def queues(self) -> dict[str, Iterator[Errand]]:
        by_address: dict[str, list[Course]] = {}
        for course in self.playing:
            by_address.setdefault(course.entrant.base_url, []).append(course)
        return {address: self.errands(courses) for address, courses in by_address.items()}


def _is_seen(setup: Setup, lock: datetime) -> bool:
    return setup.unseen_from is None or lock < setup.unseen_from


def _check(archive: Competition, files: Sequence[SetupFile]) -> None:
    if archive.kind != Competition.Kind.ARCHIVE:
        raise Refused(
            f"{archive.slug!r} is a {archive.kind} competition, and only an archive can be "
            "replayed. To play live, use `brier-cup roster seat FILE`."
        )
    for file in files:
        if not isinstance(archive.traits, Matches) and (misfit := needs_a_match(file.spec)):
            raise file.refusal(*misfit)
        for each in briefings.named(file.spec.briefing):
            if each.searches:
                cause = f"{each.name} would find the results, so it is for live play only"
                raise file.refusal("briefing", cause)
