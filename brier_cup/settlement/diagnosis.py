from collections.abc import Iterator

from django.conf import settings

from brier_cup.chain.networks import NETWORKS
from brier_cup.core.diagnosis import Finding, check
from brier_cup.core.http import ServiceError
from brier_cup.settlement import solana_rpc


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
