"""The one shape that every error takes."""

import logging
from typing import Any

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response

from brier_cup.core import disk
from brier_cup.leaderboard.scope import BadParameter

logger = logging.getLogger(__name__)


class Conflict(exceptions.APIException):
    status_code = 409


class Unavailable(exceptions.APIException):
    status_code = 503


def failure(status: int, code: str, message: str, **more: str) -> Response:
    return Response({"error": {"status": status, "code": code, "message": message, **more}}, status)


def handle(error: Exception, context: dict[str, Any]) -> Response:
    if disk.explains(error):  # whatever a view has made of it
        return failure(503, "disk_full", disk.FULL)
    match error:
        case BadParameter():
            return failure(400, "bad_parameter", str(error), parameter=error.name)
        case Http404():
            return failure(404, "not_found", str(error) or "There is nothing here.")
        case PermissionDenied():
            return handle(exceptions.PermissionDenied(), context)
        case SuspiciousOperation():
            return failure(400, "bad_request", "The request is too large or malformed.")
        case exceptions.APIException():
            code = getattr(error.detail, "code", error.default_code)
            response = failure(error.status_code, code, str(error.detail))
            if challenge := getattr(error, "auth_header", None):
                response["WWW-Authenticate"] = challenge
            if wait := getattr(error, "wait", None):
                response["Retry-After"] = str(wait)
            return response
    logger.error("The API failed on %r", context["request"].path, exc_info=error)
    return failure(500, "server_error", "The server failed. The cause is in its log.")
