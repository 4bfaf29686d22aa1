"""The evidence behind a badge, recomputed from the stored bytes on every view."""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from brier_cup.chain.networks import MAINNET
from brier_cup.leaderboard.pages import cards
from brier_cup.leaderboard.pages.downloads import file_stem
from brier_cup.leaderboard.pages.page import page, reads, respond
from brier_cup.leaderboard.scope import BadParameter, Scope
from brier_cup.settlement.models import Proof
from brier_cup.settlement.receipts import receipt_for, what_was_proved


def explorers(address: str, network: str) -> dict[str, str]:
    cluster = "" if network == MAINNET.name else f"?cluster={network}"
    return {
        "Solscan": f"https://solscan.io/account/{address}{cluster}",
        "Solana Explorer": f"https://explorer.solana.com/address/{address}{cluster}",
    }


@page
@reads("file")
def receipt(request: HttpRequest, competition: str, match_id: str) -> HttpResponse:
    match = {
        "question__competition__slug": competition,
        "question__current_for__external_id": match_id,
    }
    proof = Proof.standing().filter(**match).last()
    if proof is None:
        raise Http404
    stem = file_stem(competition, match_id)
    if part := request.GET.get("file"):
        return _file(proof, part, stem)
    fixture, checked = proof.question.current_for, receipt_for(proof)
    [card] = cards.cards([fixture])
    context = {
        "match": card,
        "proof": proof,
        "stem": stem,
        "receipt": checked,
        "proved": what_was_proved(proof, checked),
        "first": fixture.home if proof.first_is_home else fixture.away,
        "explorers": explorers(checked.address, proof.network),
    }
    scope = Scope([fixture.competition], fixture.competition)
    return respond(request, "receipt", scope, context)


def _file(proof: Proof, part: str, stem: str) -> HttpResponse:
    files = {"proof": proof.response, "account": proof.account}
    if part not in files:
        raise BadParameter("file", "must be proof or account")
    disposition = content_disposition_header(True, f"{stem}-{part}.json") or ""
    return HttpResponse(
        files[part], "application/json", headers={"Content-Disposition": disposition}
    )
