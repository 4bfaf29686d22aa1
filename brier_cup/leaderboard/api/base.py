"""The two kinds of view: for staff, and for anyone."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpResponseBase
from django.utils.cache import add_never_cache_headers, patch_cache_control
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import AllowAny, BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView


class View(APIView):
    http_method_names = ["get", "head", "post", "delete"]

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        response = super().finalize_response(request, response, *args, **kwargs)
        try:
            # Django would render later, where a failure gets its HTML page instead of our shape.
            if isinstance(response, Response):
                response.render()
        except Exception as error:
            response = super().finalize_response(request, self.handle_exception(error))
        self.set_caching(response)
        return response

    def set_caching(self, response: HttpResponseBase) -> None:
        add_never_cache_headers(response)


class StaffView(View):
    permissions: tuple[str, ...] | None = None
    """Those that the admin asks for, to show or do the same."""


class PublicView(View):
    """Never looks at the session, so that everyone gets the same bytes and the same ETag."""

    authentication_classes: Sequence[type[BaseAuthentication]] = ()
    permission_classes: Sequence[type[BasePermission]] = (AllowAny,)

    def set_caching(self, response: HttpResponseBase) -> None:
        # A copy may be kept but must be revalidated, since a correction can change any number.
        patch_cache_control(response, no_cache=True)


class NoSuchRoute(PublicView):
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise Http404("There is no such route. They are listed at /api/docs.")
