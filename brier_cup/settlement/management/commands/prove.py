from brier_cup.core.commands import JobCommand
from brier_cup.settlement.proofs import prove


class Command(JobCommand):
    help = "Fetch, check and store the Solana proof of each settled match that TxLINE covers."
    job = staticmethod(prove)
