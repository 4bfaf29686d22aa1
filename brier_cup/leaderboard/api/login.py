"""Signing staff in and out."""

from axes.helpers import get_cool_off
from django.contrib import auth
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.views.decorators.debug import sensitive_variables
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.leaderboard.api import contents, shapes
from brier_cup.leaderboard.api.base import StaffView
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.parameters import (
    Parameters,
)


class Credentials(Parameters):
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(max_length=4096, trim_whitespace=False)


def refuse_if_locked_out(request: HttpRequest) -> None:
    if getattr(request, "axes_locked_out", False):
        # Left set, axes' middleware would swap our answer for its own page.
        request.axes_locked_out = False  # type: ignore[attr-defined]
        pause = get_cool_off(request)
        raise Throttled(pause.total_seconds() if pause else None, "Too many failed logins.")


class Login(StaffView):
    permissions = ()

    def perform_authentication(self, request: Request) -> None:
        """Left until a permission asks, so that an old session cannot block a new login."""

    def check_permissions(self, request: Request) -> None:
        if request.method == "DELETE":
            super().check_permissions(request)

    @operation(
        "login",
        shapes.Session,
        request=Credentials,
        errors=[400, 401, 413, 415, 429],
        auth=[],
        tags=[contents.STAFF],
    )
    @sensitive_variables()
    def post(self, request: Request) -> Response:
        """Start a staff session. Sets the session and CSRF cookies."""
        plain = request._request  # axes marks the request it is given, and watches this one
        user = auth.authenticate(plain, **Credentials.check(request.data))
        refuse_if_locked_out(plain)
        if user is None or not user.is_staff:
            raise AuthenticationFailed("No staff account has that username and password.")
        auth.login(plain, user)
        return Response({"username": user.get_username(), "csrf_token": get_token(plain)})

    @operation("logout", None, status=204, errors=(), staff=True)
    def delete(self, request: Request) -> Response:
        """End the session."""
        auth.logout(request._request)
        return Response(status=204)
