"""The sealed record: each chain's head, and its downloads."""

from typing import cast

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import get_conditional_response
from django.utils.http import http_date

from brier_cup.audit import downloads, export, timestamps, zips
from brier_cup.core import disk
from brier_cup.core.changes import depend_on
from brier_cup.core.tables import iso
from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard import seals
from brier_cup.leaderboard.pages.errors import disk_full, error_page
from brier_cup.leaderboard.pages.page import page, respond
from brier_cup.leaderboard.reporting.writing import REPORT, reportable

STREAMED_FROM = 0  # every zip is sent from its file
RETRY_SECONDS = 5
CERTIFICATES = {"freetsa.org": "https://freetsa.org/files/cacert.pem"}


@page
def record(request: HttpRequest) -> HttpResponse:
    chains = seals.heads()
    every = list(Competition.everything.all())
    # Files, of which the cache of answers would otherwise know nothing.
    built = depend_on(lambda: {each.slug: zips.head_of(each) for each in every}, dict)
    context = {
        "chains": [{**each, "zipped": built.get(each["competition"])} for each in chains],
        "reported": set(reportable().values_list("slug", flat=True)),
        "has_authority": bool(settings.TSA_URL),
        "authority": timestamps.authority(),
        "certificate": CERTIFICATES.get(timestamps.authority().removeprefix("www.")),
    }
    return respond(
        request, "record", None, context, {"heads": (seals.COLUMNS, map(seals.flat, chains))}
    )


@page
def download(request: HttpRequest, slug: str) -> HttpResponse:
    sealed = Competition.everything.filter(seals__number=1)
    return _zip(request, get_object_or_404(sealed, slug=slug), zips.RECORD)


@page
def report(request: HttpRequest, slug: str) -> HttpResponse:
    return _zip(request, get_object_or_404(reportable(), slug=slug), REPORT)


def _zip(request: HttpRequest, competition: Competition, kind: zips.Kind) -> HttpResponse:
    found = zips.opened(competition, kind)
    if not (found and found.is_newer_than(export.REBUILD_SECONDS)):
        downloads.ask_for(competition, kind)
    if not (found or _is_browser(request)):  # a program expects the zip itself
        downloads.wait_for(competition, kind)
        found = zips.opened(competition, kind)
    if found:
        return _send(request, competition, found, kind)
    if disk.database_is_full():  # a build could not even note that it had failed
        return disk_full(request)
    if failure := downloads.failure(competition, kind):
        return error_page(request, 503, f"The {kind.name} could not be exported", failure)
    return _not_yet(request)


def _send(
    request: HttpRequest, competition: Competition, found: zips.Zip, kind: zips.Kind
) -> HttpResponse:
    about = {
        "ETag": f'"{found.edition}"',
        "Last-Modified": http_date(found.checked_at),
        "Record-Seal": str(found.head.number),
        "Record-Sealed-At": iso(found.head.sealed_at),
        "Record-Seals-Behind": str(competition.seals.filter(number__gt=found.head.number).count()),
    }
    whole = HttpResponse(headers=about)
    answer = get_conditional_response(request, about["ETag"], int(found.checked_at), whole)
    if answer is not None and answer is not whole:
        found.file.close()
        return answer
    response = FileResponse(
        found.file,
        as_attachment=True,
        filename=f"brier-cup-{competition.slug}{kind.suffix}.zip",
        content_type="application/zip",
        # Naming an encoding keeps the middleware from compressing it again.
        headers=about | {"Content-Encoding": "identity"},
    )
    return cast(HttpResponse, response)


def _is_browser(request: HttpRequest) -> bool:
    return "text/html" in request.headers.get("Accept", "")


def _not_yet(request: HttpRequest) -> HttpResponse:
    title = "The zip is being built"
    if _is_browser(request):
        advice = "This page tries again every few seconds, and the download starts by itself."
        response = error_page(request, 202, title, advice)
        response["Refresh"] = RETRY_SECONDS
    else:
        message = f"{title}. Ask again in {RETRY_SECONDS} seconds."
        response = JsonResponse({"status": "building", "message": message}, status=503)
    response["Retry-After"] = RETRY_SECONDS
    return response
