"""Error pages. They make no query, since the database may be what failed."""

import sys

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from brier_cup.core import disk
from brier_cup.leaderboard.api.errors import failure


def error_page(request: HttpRequest, status: int, title: str, advice: str) -> HttpResponse:
    return render(
        request, "leaderboard/error.html", {"title": title, "advice": advice}, status=status
    )


def disk_full(request: HttpRequest) -> HttpResponse:
    if request.path_info.startswith("/api/"):  # it failed around the view, as in saving a session
        return JsonResponse(failure(503, "disk_full", disk.FULL).data, status=503)
    return error_page(request, 503, "The disk is full", disk.FULL)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if disk.explains(exception):  # Django takes a session that it cannot save for a bad request
        return disk_full(request)
    advice = "The request could not be read. Check the address."
    if isinstance(exception, DisallowedHost):
        advice = (
            "This site does not answer to that host name. Its operator can add it to ALLOWED_HOSTS."
        )
    return error_page(request, 400, "That request was refused", advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "No competition, match, entrant or page has this address. Check it for a typing slip."
    return error_page(request, 404, "Nothing here", advice)


def server_error(request: HttpRequest) -> HttpResponse:
    if disk.explains(sys.exception()):
        return disk_full(request)
    advice = "Try again in a minute. If it goes on, the operator can run brier-cup doctor."
    return error_page(request, 500, "Something went wrong on our side", advice)
