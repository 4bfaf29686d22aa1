from collections.abc import Iterator

from django.conf import settings
from django.utils import timezone

from brier_cup.chain.networks import NETWORKS
from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import Gone, ServiceError
from brier_cup.markets.models import TxFixture
from brier_cup.settlement import proof_replies, proofs, solana_rpc

MOST_TRIED = 3


@check
def _solana() -> Iterator[Finding]:
    if not settings.TXODDS_API_TOKEN:
        return
    network = settings.TXODDS_ENV
    try:
        program = solana_rpc.fetch_account(NETWORKS[network].program_id)
    except ServiceError as error:
        yield Finding(f"No score can be proved: {error}.", "Check SOLANA_RPC_URL and the network.")
        return
    if program:
        yield Finding(f"The Solana node has TxLINE's {network} program.")
    else:
        advice = f"Check that SOLANA_RPC_URL is a {network} node."
        yield Finding("The Solana node answers, but lacks TxLINE's program.", advice=advice)


@check
def _proofs() -> Iterator[Finding]:
    """It fetches and checks a recent match's proof as the job would, and stores nothing."""
    if not settings.TXODDS_API_TOKEN:
        return
    now, waiting = timezone.now(), "no match that TxLINE lists has ended in the last 14 days"
    since = now - proof_replies.SERVED_FOR
    settled = proofs.settled_fixtures().filter(start_time__gt=since)
    # Any finished match will do, so a new install is told before its own first result.
    listed = TxFixture.objects.filter(
        network=settings.TXODDS_ENV,
        cancelled=False,
        start_time__range=(since, now - proof_replies.LONGEST_MATCH),
    )
    for fixture in (settled if settled.exists() else listed).order_by("-start_time")[:MOST_TRIED]:
        try:
            proof = proofs.checked(fixture, proof_replies.ask(fixture))
        except (proof_replies.NotYet, proofs.NotProvable) as error:
            waiting = f"{fixture}: {str(error).rstrip('.')}"
            continue
        except ServiceError as error:
            fix = "Check TXODDS_ENV, TXODDS_API_ORIGIN and SOLANA_RPC_URL."
            if isinstance(error, Gone | proofs.Unverified):
                fix += " If they are right, update Brier Cup."
            yield Finding(f"Proofs fail, tried on {fixture}: {error}.", fix)
        else:
            found = "signed by TxODDS" if proof.signed_only else "proved against the chain"
            yield Finding(f"Proofs work: {fixture} is {found}.")
        return
    advice = "Run `brier-cup sync_odds`, and this again after a match."
    yield Finding(f"Proofs could not be tried ({waiting}).", advice=advice)
