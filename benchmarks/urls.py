"""The product's routes, and the ceiling that they are measured against."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from brier_cup.config import urls
from brier_cup.fixtures_app.models import Competition


def ceiling(request: HttpRequest) -> HttpResponse:
    return HttpResponse(str(Competition.everything.exists()), content_type="text/plain")


urlpatterns = [path("ceiling", ceiling, name="ceiling"), *urls.urlpatterns]
handler400, handler404, handler500 = urls.handler400, urls.handler404, urls.handler500
