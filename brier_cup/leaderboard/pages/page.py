"""What every page shares: its scope, its errors, its paging and its downloads."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from math import ceil
from typing import Any

from django.conf import settings
from django.core.paginator import InvalidPage, Page, Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template import Engine, RequestContext
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Status
from brier_cup.leaderboard import marks, notices, words
from brier_cup.leaderboard.drawings import Figure
from brier_cup.leaderboard.pages.downloads import SUPPLIED, download, picture
from brier_cup.leaderboard.pages.downloads import Table as Table
from brier_cup.leaderboard.pages.errors import error_page
from brier_cup.leaderboard.scope import BadParameter, Scope

PAGE_SIZE = 48
BUSY_REFRESH = 5
CARRIED = "competition", "season", "since", "until"

View = Callable[..., HttpResponse]


def reads(*names: str) -> Callable[[View], View]:
    """The parameters that a page reads beyond those of every page. `addresses` drops any other."""

    def declare(view: View) -> View:
        vars(view)["parameters"] = frozenset((*CARRIED, "csv", "svg", *names))
        return view

    return declare


def page(view: View) -> View:
    @require_safe
    @wraps(view)
    def checked(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if "\x00" in request.path:
            raise Http404
        try:
            response = view(request, **kwargs)
        except BadParameter as error:
            return error_page(request, 400, "That address is not quite right", str(error))
        patch_cache_control(response, no_cache=True)
        return response

    return checked if hasattr(view, "parameters") else reads()(checked)


def paged(request: HttpRequest, items: Any) -> Page[Any]:
    paginator = Paginator(items, PAGE_SIZE)
    try:
        return paginator.page(request.GET.get("page") or 1)
    except InvalidPage:
        raise BadParameter("page", f"must be a number from 1 to {paginator.num_pages}") from None


def later(columns: Sequence[str], added: Sequence[str] = marks.COLUMNS) -> list[str]:
    """Programs may read a download by position, so `added` follow every column that it had."""
    return [*columns, SUPPLIED, *added]


def is_download(request: HttpRequest) -> bool:
    return "csv" in request.GET


def respond(
    request: HttpRequest,
    template: str,
    scope: Scope | None,
    context: Mapping[str, Any],
    tables: Mapping[str, Table] | None = None,
    subject: str = "",
    figures: Mapping[str, Figure] | None = None,
) -> HttpResponse:
    """The page or, with `?csv=NAME`, one of its tables whole, or with `?svg=NAME` a chart.

    `subject` names that file where the page's path, being only an id, would not.
    """
    if is_download(request):
        return download(request, tables or {}, scope, subject)
    if "svg" in request.GET:
        return picture(request, figures or {}, scope, subject)
    # A page about no competition still passes the reader's on to the next.
    carried = {name: request.GET[name] for name in CARRIED if request.GET.get(name)}
    about: dict[str, Any] = {"scope": scope, "carried": carried}
    about["words"] = scope.words if scope else _words_for(carried.get("competition", ""))
    if scope:
        about["credit"] = scope.credit
        about["refresh_seconds"] = _refresh_seconds(scope)
        about["warnings"] = notices.warnings(scope.competitions, scope.record)
        about["provenance"] = scope.competition and notices.provenance(scope.competition)
    # Django's `render` leaves its values in a reference cycle, and ours hold megabytes of columns.
    with (values := RequestContext(request)).push(about, **context):
        found = Engine.get_default().get_template(f"leaderboard/{template}.html")
        return HttpResponse(found.render(values))


def _words_for(competition: str) -> words.Wording:
    with suppress(Http404):
        if competition:
            return Scope.from_query({"competition": competition}).words
    return words.FOOTBALL


def to_its_list(request: HttpRequest, scope: Scope) -> HttpResponse:
    """For a list of matches that was asked for questions, or the other way round."""
    route = scope.words.listing
    query = scope.query | ({"csv": route} if is_download(request) else {})
    return redirect(reverse(route, query=query))


def _refresh_seconds(scope: Scope) -> int:
    """Around a match it adds little to the feed's own delay. An unchanged page costs little."""
    now = timezone.now()
    near = Q(kickoff__range=(now - sync.WATCH_AFTER, now + sync.WATCH_BEFORE))
    busy = any(scope.fixtures().filter(each).exists() for each in (near, Q(status=Status.IN_PLAY)))
    return ceil(min(settings.POLL_SECONDS, BUSY_REFRESH) if busy else 5 * settings.POLL_SECONDS)
