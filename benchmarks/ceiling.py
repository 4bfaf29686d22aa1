"""The bare view that throughput is measured against, and a URLconf that has it."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import path

from brier_cup.config import urls
from brier_cup.fixtures_app.models import Competition

BARE, BEHIND_MIDDLEWARE = "/ceiling", "/ceiling/behind-middleware"

View = Callable[[HttpRequest], HttpResponse]


def one_query(request: HttpRequest) -> HttpResponse:
    return HttpResponse(str(Competition.everything.exists()), content_type="text/plain")


def bare(get_response: View) -> View:
    """A kept page skips the product's middleware, so a ceiling behind it would flatter the page."""
    return lambda request: (one_query if request.path_info == BARE else get_response)(request)


urlpatterns = [path(BEHIND_MIDDLEWARE[1:], one_query), *urls.urlpatterns]
handler400, handler404, handler500 = urls.handler400, urls.handler404, urls.handler500
