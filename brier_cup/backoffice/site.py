"""The admin site: its dashboard, its menu and its error pages."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path

from brier_cup.backoffice import dashboard, once

# The menu follows the operator's tasks. Any model that is not named here is part of the record.
RECORD = "The record"
MENU = {
    "The Cup": ("Entrant", "Competition", "Fixture", "Team", "TeamAlias", "TxFixture"),
    "Open field": ("Bot", "Brief", "Origin"),
    "Arena": (
        *("Cohort", "Agent", "Round", "Decision", "Execution", "Position", "Trade", "Completion"),
        *("PolyMarket", "Terms", "Resolution", "Survey", "SurveyQuestion"),
    ),
    "Logs": ("JobRun", "ModelCall", "ListedModel"),
    RECORD: (),
    "Seals": ("Seal", "Timestamp", "SealedFact", "Note"),
    "Access": ("User", "Group", "AccessAttempt", "AccessLog"),
}


class Site(admin.AdminSite):
    site_header = site_title = "Brier Cup admin"
    index_title = "Dashboard"
    index_template = "backoffice/dashboard.html"
    enable_nav_sidebar = False  # the lists need its width, and the dashboard has the menu

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [path("run/", self.admin_view(dashboard.run_now), name="run"), *super().get_urls()]

    def index(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> TemplateResponse:
        return super().index(request, {**dashboard.context(request), **(extra_context or {})})

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        if app_label:
            return apps
        models = {model["object_name"]: model for app in apps for model in app["models"]}
        sections = {
            title: [models.pop(name) for name in names if name in models]
            for title, names in MENU.items()
        }
        sections[RECORD] = sorted(models.values(), key=lambda model: str(model["name"]))
        return [
            {
                "name": title,
                "app_label": f"menu{n}",
                "app_url": each[0]["admin_url"],
                "models": each,
            }
            for n, (title, each) in enumerate(sections.items())
            if each
        ]

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @wraps(view)
        def explained(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            try:
                _refuse_nuls(request)
                return once.marked(once.answer(request, partial(view, request, *args, **kwargs)))
            except once.StillRunning:
                text = "This form was sent twice, and the first is not done yet. Reload in a while."
                return self._problem(request, 409, "Still working", text)
            except BadRequest as error:
                return self._problem(request, 400, "Bad request", str(error))
            except PermissionDenied:
                text = "Your account lacks the permission, or nobody may do this."
                return self._problem(request, 403, "Not allowed", text)
            except Http404:
                return self._problem(request, 404, "Not found", "There is nothing at this address.")

        return super().admin_view(explained, cacheable)

    def _problem(self, request: HttpRequest, status: int, title: str, text: str) -> HttpResponse:
        context = {**self.each_context(request), "title": title, "text": text}
        return TemplateResponse(request, "backoffice/problem.html", context, status=status)


def _refuse_nuls(request: HttpRequest) -> None:
    """PostgreSQL cannot even compare text that holds one."""
    if "\0" in request.path:
        raise Http404
    for name, values in request.GET.lists():
        if "\0" in name + "".join(values):
            raise BadRequest(f"The parameter {name!r} holds a NUL character.")
