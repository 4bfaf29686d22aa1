"""The sealed record: each chain's head, and its download."""

from typing import cast

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from brier_cup.audit.export import zip_file, zipped
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard import seals
from brier_cup.leaderboard.pages.errors import error_page
from brier_cup.leaderboard.pages.page import page, respond

STREAMED_FROM = 1024 * 1024


@page
def record(request: HttpRequest) -> HttpResponse:
    chains = seals.heads()
    context = {"chains": chains, "has_authority": bool(settings.TSA_URL)}
    return respond(
        request, "record", None, context, {"heads": (seals.COLUMNS, map(seals.flat, chains))}
    )


@page
def download(request: HttpRequest, slug: str) -> HttpResponse:
    sealed = Competition.everything.filter(seals__number=1)
    competition = get_object_or_404(sealed, slug=slug)
    try:
        path = zip_file(competition)
        body = zipped(competition) if path.stat().st_size < STREAMED_FROM else None
    except Refused as refusal:
        return error_page(request, 503, "The record could not be exported", str(refusal))
    disposition = content_disposition_header(True, f"brier-cup-{slug}.zip") or ""
    headers = {"Content-Type": "application/zip", "Content-Disposition": disposition}
    if body is not None:
        return HttpResponse(body, headers=headers)
    response = FileResponse(path.open("rb"))
    # Naming an encoding keeps the middleware from compressing it again.
    for name, value in (headers | {"Content-Encoding": "identity"}).items():
        response[name] = value
    return cast(HttpResponse, response)
