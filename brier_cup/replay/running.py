"""A replay from start to end."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from decimal import Decimal
from hashlib import sha256

from django.db import transaction

from brier_cup.core.claims import LEASE, Claimant
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Report
from brier_cup.core.models import Claim
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts import keys, roster
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import ModelCall
from brier_cup.forecasts.runner import run_queues
from brier_cup.forecasts.setups.files import SetupFile
from brier_cup.replay import preview
from brier_cup.replay.plan import Course, Plan, Selection
from brier_cup.replay.steward import Account, ReplaySteward, dollars

CAUSES_SHOWN = 3


def dry_run(
    archive: Competition, files: Sequence[SetupFile], selection: Selection, report: Report
) -> None:
    """Nothing is asked, and nothing of the setups is stored."""
    _prepare(files, report)
    with transaction.atomic():
        lines = list(preview.estimates(Plan(archive, files, selection)))
        transaction.set_rollback(True)
    for line in lines:
        report.progress(line)


def replay(
    archive: Competition,
    files: Sequence[SetupFile],
    selection: Selection,
    limit: Decimal,
    report: Report,
) -> None:
    """Ask what has not been asked yet, spending `limit` dollars at most. Ctrl-C loses nothing."""
    _check_keys(files)
    _prepare(files, report)
    with Claimant() as claimant, ExitStack() as stack:
        claims = [_claim(stack, claimant, archive, file, report) for file in files]
        plan = Plan(archive, files, selection)
        for course in plan.courses:
            for line in preview.summary(course):
                report.progress(line)
        if any(each.entrant.on_openrouter for each in plan.playing):
            report.progress(f"This run halts at {dollars(limit)}.")
        steward = ReplaySteward(claimant, report, plan, claims[0], limit)
        try:
            run_queues(plan.queues(), steward)
        except KeyboardInterrupt:
            report.fail("Interrupted. Run the same command to go on.")
    for account in steward.accounts.values():
        for line in _outcome(account):
            report.progress(line)
        if errors := account.outcomes[ModelCall.Outcome.ERROR]:
            failed = f"{account.course.entrant.slug}: {counted(errors, 'call')} failed"
            report.fail(f"{failed}. What was answered is kept, and the same command goes on.")
    for course in plan.courses:
        if _never_valid(course):
            report.fail(
                f"{course.entrant.slug} has given no valid reply. If its numbers do not sum to 1, "
                'set answer = "weights". After any change to its content, it is asked afresh.'
            )


def _never_valid(course: Course) -> bool:
    own = ModelCall.objects.filter(  # by name, since one with nothing to ask may not be stored
        entrant__archive=course.entrant.archive_id,
        entrant__slug=course.entrant.slug,
        recorded_at__gte=course.setup.recorded_at,
    )
    outcomes = set(own.values_list("outcome", flat=True).distinct())
    return outcomes - {ModelCall.Outcome.ERROR} == {ModelCall.Outcome.MALFORMED}


def _prepare(files: Sequence[SetupFile], report: Report) -> None:
    names: dict[str, SetupFile] = {}
    for file in files:
        if (other := names.setdefault(file.name.lower(), file)) is not file:
            raise file.refusal("name", f"{other.source} is called {other.name!r} too")
    if listed := [file for file in files if file.endpoint is None]:
        catalogue = Catalogue.current(report)  # it has the cutoffs and the prices
        for file in listed:
            own, listing = file.spec.knows_until, catalogue.listing(file.spec.model)
            if not own and not listing:
                raise _no_cutoff(file, catalogue)
            if own and listing and listing.knows_until and listing.knows_until > own:
                report.progress(
                    f"Warning: {file.source} says that its model knows until {own}, but "
                    f"OpenRouter says {listing.knows_until}. It may remember results in between."
                )


def _no_cutoff(file: SetupFile, catalogue: Catalogue) -> Refused:
    if catalogue.lists(file.spec.model) is False:
        return file.refusal("model", f"OpenRouter does not list {file.spec.model}")
    cause = "OpenRouter's catalogue, which has the model's cutoff, could not be read"
    return file.refusal("knows_until", f"{cause}. Try again, or give the day in a setup file")


def _check_keys(files: Sequence[SetupFile]) -> None:
    for file in files:
        if file.endpoint:
            try:
                keys.read(file.endpoint.key_variable)
            except Refused as refusal:
                raise file.refusal("key_env", refusal) from None
        elif obstacle := roster.openrouter_obstacle():
            raise Refused(f"{file.source}: it is asked through OpenRouter, and {obstacle}.")


def _claim(
    stack: ExitStack, claimant: Claimant, archive: Competition, file: SetupFile, report: Report
) -> Claim:
    """So that two runs never pay for the same answer. A killed run's claim soon lapses."""
    key = f"replay:{archive.pk}:{sha256(file.name.encode()).hexdigest()[:32]}"
    if claim := stack.enter_context(claimant.claim(key)):
        return claim
    lease = LEASE.total_seconds()
    report.progress(f"Another run has {file.name}, or was killed. Waiting up to {lease:.0f} s.")
    if claim := stack.enter_context(claimant.claim(key, wait=lease + 1)):
        return claim
    raise Refused(f"Another run is replaying {file.name} on {archive.slug}.")


def _outcome(account: Account) -> Iterator[str]:
    entrant, asked = account.course.entrant, account.outcomes.total()
    if not asked:
        return
    cost = dollars(account.charged) if entrant.on_openrouter else "a cost that is not stated"
    valid = account.outcomes[ModelCall.Outcome.ANSWERED]
    yield f"{entrant.slug}: {valid:,} valid of {asked:,} asked, at {cost}."
    for cause, count in account.causes.most_common(CAUSES_SHOWN):
        yield f"  {count:,} × {' '.join(cause.split())}"
