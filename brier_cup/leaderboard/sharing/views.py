from csp.decorators import csp_replace
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_exempt

from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard import matches, questions, rows
from brier_cup.leaderboard.pages.page import page, reads, respond
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import drawing, previews
from brier_cup.leaderboard.sharing.atom import News
from brier_cup.leaderboard.sharing.previews import address
from brier_cup.leaderboard.sharing.table import Table


@page
@reads("by")
def share(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    paths = {name: address(reverse(name), scope) for name in ("embed", "feed", "home-picture")}
    context = {
        "picture": paths["home-picture"],
        "embed": paths["embed"],
        "embed_url": request.build_absolute_uri(paths["embed"]),
        "feed_url": request.build_absolute_uri(paths["feed"]),
    }
    return respond(request, "sharing/share", scope, context)


# It has no form and never sees the session, so a frame around it can trick nobody into anything.
@xframe_options_exempt
@csp_replace({"frame-ancestors": ["*"]})
@page
@reads("by")
def embed(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    table = Table.of(scope)
    context = {
        "headline": table.headline,
        "standings": table.standings,
        "cautions": table.notes,
        **table.early_read,
        "home": address(reverse("home"), scope),
    }
    return respond(request, "sharing/embed", scope, context)


@page
@reads("by")
def feed(request: HttpRequest) -> HttpResponse:
    response = News(request, Scope.dated(request.GET))(request)
    del response["Last-Modified"]  # an import can add older news, so only the ETag is sure
    return response


def _picture(preview: previews.Preview) -> HttpResponse:
    return HttpResponse(drawing.png(preview), content_type="image/png")


@page
@reads("by")
def home_picture(request: HttpRequest) -> HttpResponse:
    return _picture(Table.of(Scope.dated(request.GET)).preview)


@page
def match_picture(request: HttpRequest, competition: str, match_id: str) -> HttpResponse:
    everything = matches.in_order(Fixture.objects.all())
    fixture = get_object_or_404(everything, competition__slug=competition, external_id=match_id)
    scope = Scope([fixture.competition], fixture.competition)
    return _picture(previews.of_match(scope, matches.match_rows([fixture])[0]))


@page
def question_picture(request: HttpRequest, question_id: int) -> HttpResponse:
    question = get_object_or_404(questions.everything(), pk=question_id)
    scope = Scope([question.competition], question.competition)
    return _picture(previews.of_question(scope, questions.question_rows([question.pk])[0]))


@page
@reads("by")
def model_picture(request: HttpRequest, slug: str) -> HttpResponse:
    return _entrant(request, slug, by_lab=False)


@page
@reads("by")
def lab_picture(request: HttpRequest, name: str) -> HttpResponse:
    return _entrant(request, name, by_lab=True)


def _entrant(request: HttpRequest, name: str, *, by_lab: bool) -> HttpResponse:
    scope, lookup = Scope.dated(request.GET), {"lab__name" if by_lab else "slug": name}
    if not scope.record.archived:
        scope.record.include(Entrant.objects.filter(archive=None, **lookup))
    for standing in scope.record.board.standings(by_lab=by_lab):
        if name == (standing.entrant.lab if by_lab else standing.entrant.slug):
            row = rows.standing(scope.record, standing, by_lab=by_lab)
            return _picture(previews.of_entrant(scope, row, by_lab=by_lab))
    raise Http404
