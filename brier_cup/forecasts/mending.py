"""Putting right a seat that does not answer. Nothing here touches a valid answer or a fact."""

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.errors import Refused
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Entrant, RosterChange


@in_turn("roster")
def retry(slug: str) -> Entrant:
    """Give a model and its twin their tries back, after a repair made outside Brier Cup."""
    model = roster.seated(slug, twins=True).called
    model.mended_at = database_now()
    model.save(update_fields=["mended_at"])
    return model


@in_turn("roster")
def correct(slug: str, new: str, *, name: str = "") -> Entrant:
    """Respell a model that has never answered. Whatever was taken from its slug follows."""
    entrant = _unanswered(slug, "Substitute it instead")
    roster.check_slug(new, on_openrouter=entrant.on_openrouter)
    if Entrant.objects.filter(slug=new, archive=None).exclude(pk=entrant.pk).exists():
        raise Refused(
            f"{new!r} already has a record of its own. Withdraw {slug}, or substitute it."
        )
    if len(name) > roster.LONGEST_NAME:
        raise Refused(f"A model's name is at most {roster.LONGEST_NAME} characters.")
    twins = [(each, each.name == roster.twin_names(entrant)[1]) for each in entrant.twins.all()]
    if entrant.name == roster.default_name(slug):
        entrant.name = roster.default_name(new)
    if entrant.endpoint_model == slug:
        entrant.endpoint_model = new
    if new != slug:
        entrant.mended_at = database_now()
    entrant.slug, entrant.name = new, name or entrant.name
    entrant.save()
    for twin, named_by_default in twins:
        twin.slug, usual = roster.twin_names(entrant)
        twin.name = usual if named_by_default else twin.name
        twin.save()
    return entrant


@in_turn("roster")
def withdraw(slug: str) -> Entrant | None:
    """Unseat a model that has never answered. Returns whom it replaced, who has the seat again."""
    entrant = _unanswered(slug, "Retire or substitute it instead")
    leaving = [entrant, *entrant.twins.filter(active=True)]
    returning = [predecessor(each) for each in leaving]
    roster.retire(slug)
    Entrant.objects.filter(pk__in=[each.pk for each in leaving]).update(withdrawn_at=database_now())
    for gone, back in zip(leaving, returning, strict=True):
        if back and back.called == returning[0]:
            roster.take_seat(back, "", gone, None)
    return returning[0]


def told_withdrawn(slug: str, back: Entrant | None) -> str:
    return f"Withdrew {slug}. " + (
        f"{back.slug} has its seat again." if back else "Its seat is empty."
    )


def predecessor(entrant: Entrant) -> Entrant | None:
    """Who gave up the seat to it, leaving aside any that have been withdrawn since."""
    joinings = entrant.roster_changes.filter(
        action=RosterChange.Action.JOINED, replaces__withdrawn_at=None
    )
    last = joinings.order_by("id").last()
    return last.replaces if last else None


def _unanswered(slug: str, instead: str) -> Entrant:
    roster.refuse_setup(slug, "Seat the corrected file, or retire it")
    entrant = roster.seated(slug)
    # Holds back a first answer until this is saved.
    for pk in entrant.pk, *entrant.twins.values_list("pk", flat=True):
        Entrant.objects.select_for_update().get(pk=pk)
    if entrant.has_answered:
        raise Refused(f"{slug!r} has answered, so its record stands. {instead}.")
    return entrant
