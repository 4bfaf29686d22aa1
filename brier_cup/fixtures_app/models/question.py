from datetime import datetime

from django.db import models

from brier_cup.core.db import database_now
from brier_cup.core.facts import Fact, Guard
from brier_cup.fixtures_app.models.competition import Competition, Team
from brier_cup.fixtures_app.models.fixture import Fixture, Status
from brier_cup.maths.record import CLOSED, LockMove

_MAY_YET_START = [
    each for each in Status if each not in (Status.FINISHED, Status.AWARDED, Status.CANCELLED)
]

_IS_LIVE = (
    "NOT EXISTS (SELECT 1 FROM fixtures_app_question q JOIN fixtures_app_competition c "
    "ON c.id = q.competition_id WHERE q.id = NEW.question_id AND c.kind <> 'live')"
)

NO_SUPPLIED_TIME_WHEN_LIVE = Guard(
    "live_time",
    "INSERT",
    f"NEW.supplied_at IS NOT NULL AND {_IS_LIVE}",
    "in a live competition no caller can supply a time",
)

NO_SUPPLIED_TIME_BESIDE_LIVE = Guard(
    "live_time",
    "INSERT",
    "NEW.supplied_at IS NOT NULL AND "
    "EXISTS (SELECT 1 FROM fixtures_app_competition WHERE kind = 'live')",
    "beside a live competition no caller can supply a time",
)


def _unless_earlier(earlier: str) -> str:
    return (
        "EXISTS (SELECT 1 FROM fixtures_app_lock WHERE question_id = NEW.question_id AND final "
        f"AND (NEW.final AND trim(NEW.reason) <> '' AND {earlier}) IS NOT TRUE)"
    )


class Question(Fact):
    """A list of outcomes and, through its locks, a time at which it closes.

    A match's question names its two sides. If the feed changes a side, the match gets a new
    question, so no forecast can score against other teams than it priced.
    """

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="questions")
    title = models.TextField()
    outcomes = models.JSONField()
    event = models.CharField(
        max_length=200, blank=True, db_default="", help_text="Shared by questions about one event."
    )
    fixture = models.ForeignKey(Fixture, models.PROTECT, null=True, related_name="questions")
    home = models.ForeignKey(Team, models.PROTECT, null=True, related_name="+")
    away = models.ForeignKey(Team, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="question_once", fields=["fixture", "home", "away"]),
            models.CheckConstraint(
                name="match_question_names_its_sides",
                condition=models.Q(fixture__isnull=True, home__isnull=True, away__isnull=True)
                | models.Q(fixture__isnull=False, home__isnull=False, away__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def moves(self) -> list[LockMove]:
        return [LockMove(*row) for row in self.locks.order_by("id").values_list(*Lock.MOVE)]

    @classmethod
    def still_open(cls) -> models.QuerySet["Question"]:
        """Those that take forecasts now, of any family. A match's row must agree with its lock."""
        now = database_now()
        offered = Lock.pending(now).exclude(reason__startswith=CLOSED)
        on_schedule = models.Q(
            competition__following=True,
            current_for__status=Status.SCHEDULED,
            current_for__started=False,
            current_for__time_known=True,  # a postponed match's date is often a dummy
            current_for__kickoff__gt=now,
        )
        return cls.objects.filter(
            models.Q(fixture=None) | on_schedule, pk__in=offered.values("question")
        ).exclude(competition__kind=Competition.Kind.ARCHIVE)


class Lock(Fact):
    """Where a question's lock was put. The latest row is in force.

    Once one is final, only an earlier final one with a reason can follow.
    """

    MOVE = ("scheduled_at", "locks_at", "recorded_at", "reason")
    """The columns of a `LockMove`."""

    guards = (
        Guard(
            "final",
            "INSERT",
            _unless_earlier("NEW.locks_at < locks_at AND NEW.id > id"),
            "the match has started, so its lock cannot move, except earlier and with a reason",
            # SQLite keeps a time as whatever text it is given, and an id to come is -1.
            when_on_sqlite=_unless_earlier(
                "julianday(NEW.locks_at) < julianday(locks_at) AND (NEW.id = -1 OR NEW.id > id)"
            ),
        ),
        Guard(
            "future",
            "INSERT",
            f"NEW.final AND NEW.locks_at > clock_timestamp() AND {_IS_LIVE}",
            "a match that has started cannot lock in the future",
            when_on_sqlite=(
                f"NEW.final AND julianday(NEW.locks_at) > julianday('now') AND {_IS_LIVE}"
            ),
        ),
    )

    question = models.ForeignKey(Question, models.PROTECT, related_name="locks")
    scheduled_at = models.DateTimeField(help_text="The kickoff, as it was then known.")
    locks_at = models.DateTimeField()
    final = models.BooleanField(default=False)
    reason = models.CharField(max_length=200)

    class Meta:
        indexes = [models.Index(fields=["locks_at"], name="lock_by_time")]
        constraints = [
            models.CheckConstraint(
                name="lock_by_kickoff", condition=models.Q(locks_at__lte=models.F("scheduled_at"))
            )
        ]

    def __str__(self) -> str:
        return f"{self.locks_at:%Y-%m-%d %H:%M:%S} UTC ({self.reason})"

    def offers(self, now: datetime) -> bool:
        """Taken as the lock in force, does it have the question open to forecasts?"""
        return not (self.final or self.reason.startswith(CLOSED)) and now < self.locks_at

    @classmethod
    def time_in_force(cls) -> models.Subquery:
        """To annotate questions with."""
        own = cls.objects.filter(question=models.OuterRef("pk"))
        return models.Subquery(own.order_by("-id").values("locks_at")[:1])

    @classmethod
    def movable(cls) -> models.QuerySet["Lock"]:
        """The lock in force of each question that is not locked for good."""
        later = {"question": models.OuterRef("question"), "pk__gt": models.OuterRef("pk")}
        return cls.objects.filter(~models.Exists(cls.objects.filter(**later)), final=False)

    @classmethod
    def pending(cls, now: datetime | models.Func) -> models.QuerySet["Lock"]:
        """The lock in force of each question whose time is not yet up."""
        return cls.movable().filter(locks_at__gt=now)

    @classmethod
    def to_come(cls, now: datetime | models.Func) -> models.QuerySet["Lock"]:
        """`pending`, and those of matches that have yet to start, whatever their date says."""
        ahead = cls.objects.filter(locks_at__gt=now).values("pk")
        unstarted = cls.objects.filter(
            question__fixture__status__in=_MAY_YET_START, question__fixture__started=False
        ).values("pk")
        # With OR in place of the union, no index could be used.
        return cls.movable().filter(pk__in=ahead.union(unstarted, all=True))
