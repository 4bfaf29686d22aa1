"""Which competitions have a chain."""

from django.db.models import Exists, OuterRef, Q

from brier_cup.arena import survey
from brier_cup.arena.models import Cohort
from brier_cup.audit.models import Seal
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.families import with_trait
from brier_cup.fixtures_app.models import Competition, Question


def _open_the_arena() -> bool:
    """It trades before its first survey would give it a competition."""
    return Cohort.objects.exists() and bool(survey.competition())


def every() -> list[Competition]:
    """Not those with nothing in them, so that one followed by mistake can still be deleted."""
    begun = Q(Exists(Question.objects.filter(competition=OuterRef("pk"))))
    begun |= Q(Exists(Seal.objects.filter(competition=OuterRef("pk"))))
    if _open_the_arena():
        begun |= Q(family__in=with_trait("trades"))
    return list(Competition.everything.filter(begun).order_by("slug"))


def named(slug: str) -> Competition:
    _open_the_arena()
    if found := Competition.everything.filter(slug=slug).first():
        return found
    known = ", ".join(Competition.everything.order_by("slug").values_list("slug", flat=True))
    raise Refused(
        f"There is no competition {slug!r}." + (f" Choose from {known}." if known else "")
    )
