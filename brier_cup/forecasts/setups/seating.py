"""Making a setup an entrant: live on the roster, or inside the archive that it replays."""

from datetime import date, datetime

from brier_cup.core.db import database_now, in_turn
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Entrant, ListedModel, ModelCall, Setup
from brier_cup.forecasts.setups.files import SetupFile
from brier_cup.forecasts.setups.spec import Spec

LABS = {Entrant.Kind.SETUP: "{} (setup)", Entrant.Kind.REPLAY: "{} (replay)"}
"""A lab's members fold into one record, so each setup has a lab of its own."""


@in_turn("roster")
def seat(file: SetupFile, *, at: datetime | None = None) -> Entrant:
    """Seat it live, or bring a seated one's address and key up to date. Safe to repeat."""
    entrant = _enter(file, None)
    if not entrant.active:
        roster.set_active(entrant, True, at=at)
    return entrant


@in_turn("roster")
def enter(file: SetupFile, archive: Competition) -> Entrant:
    """Its entrant in an archive, made on first use."""
    entrant = _enter(file, archive)
    if entrant.setup and entrant.setup.knows_until is None:
        unknown = "an endpoint does not" if file.endpoint else "OpenRouter's catalogue does not"
        raise file.refusal(
            "knows_until",
            f"a replay needs the last day that {file.spec.model} can have seen, and {unknown} "
            "say. Give it in a setup file, such as knows_until = 2024-06-30",
        )
    return entrant


def _enter(file: SetupFile, archive: Competition | None) -> Entrant:
    kind = Entrant.Kind.REPLAY if archive else Entrant.Kind.SETUP
    lab = roster.lab_named(LABS[kind].format(file.name))
    peers = Entrant.objects.filter(archive=archive)
    entrant = peers.filter(slug=file.name, kind=kind).first()
    if entrant is None:
        if other := (peers.filter(slug__iexact=file.name) | peers.filter(lab=lab)).first():
            holder = f"{other.slug} ({other.get_kind_display().lower()})"
            raise file.refusal("name", f"{file.name!r} is taken by {holder}. Give another name")
        entrant = Entrant(slug=file.name, name=file.name, lab=lab, kind=kind, archive=archive)
    before = entrant.base_url, entrant.key_variable
    entrant.endpoint_model = file.spec.model
    entrant.base_url = file.endpoint.base_url if file.endpoint else ""
    entrant.key_variable = file.endpoint.key_variable if file.endpoint else ""
    if entrant.pk and not archive and before != (entrant.base_url, entrant.key_variable):
        entrant.mended_at = database_now()
    entrant.save()
    _record(entrant, file)
    return entrant


def _record(entrant: Entrant, file: SetupFile) -> None:
    before, cutoff = entrant.setups.order_by("id").last(), _cutoff(file)
    answered = entrant.calls.filter(outcome=ModelCall.Outcome.ANSWERED).exists()
    if before and before.spec == file.spec and (answered or cutoff in (None, before.knows_until)):
        return
    if before and answered:
        changed = (k for k in Spec.model_fields if getattr(before.spec, k) != getattr(file.spec, k))
        raise file.refusal(
            "name",
            f"{file.name!r} has answered with other content ({', '.join(changed)}), and a record "
            "is one setup's. Give this one another name",
        )
    Setup.objects.create(entrant=entrant, content=file.spec.content, knows_until=cutoff)


def _cutoff(file: SetupFile) -> date | None:
    if file.spec.knows_until or file.endpoint:
        return file.spec.knows_until
    listing = ListedModel.objects.filter(slug=file.spec.model).first()
    return listing.knows_until or listing.listed_on if listing else None
