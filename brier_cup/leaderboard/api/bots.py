"""For outside bots: the open questions, and posting forecasts."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponseBase
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.bots import batches, limits, questions
from brier_cup.bots.models import Bot
from brier_cup.bots.receipts import receipt
from brier_cup.fixtures_app.models import Fixture, Question
from brier_cup.leaderboard.api import bot_shapes, contents
from brier_cup.leaderboard.api.bot_access import BotView, batch_of, bot_of
from brier_cup.leaderboard.api.forecasts import ForecastList
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import Paged, text
from brier_cup.leaderboard.matches import in_order, match_rows
from brier_cup.leaderboard.rows import Row
from brier_cup.markets.models import Line
from brier_cup.maths.odds import devig
from brier_cup.maths.probabilities import AWAY, DRAW, HOME, OUTCOMES
from brier_cup.zero.models import Brief

ORIGIN_KEYS = "background", "closes_at", "url", "credit"


class QuestionQuery(Paged):
    competition = text("A competition's slug, or `brier-zero` for the operator's own questions.")


def _about_match(match: Row, outcomes: Sequence[str]) -> Row:
    labels = {HOME: match["home"], DRAW: "Draw", AWAY: match["away"]}
    return {
        "labels": {each: labels[each] for each in outcomes},
        "criteria": None,
        "match_id": match["id"],
        **{key: match[key] for key in ("stage", "home", "away", "line")},
    }


def _about_brief(brief: Brief) -> Row:
    return {
        "labels": brief.named,
        "criteria": brief.criteria,
        **dict.fromkeys(("match_id", "stage", "home", "away", "line")),
    }


def _about_origin(question: Question, line: Line | None) -> Row:
    origin = getattr(question, "origin", None)
    about = {key: getattr(origin, key, None) for key in ORIGIN_KEYS}
    return about | {"price": line and devig(line.prices, questions.market_for(question))}


def question_rows(bot: Bot, listed: list[Any]) -> list[Row]:
    """Takes questions from `still_open`."""
    fixtures = list(in_order(Fixture.objects.filter(questions__in=listed)))
    matches = {each.pk: row for each, row in zip(fixtures, match_rows(fixtures), strict=True)}
    said, rows = questions.said_by(bot, [each.pk for each in listed]), []
    quoted = Line.objects.filter(question__in=listed, question__origin__isnull=False)
    latest = Line.objects.filter(
        pk__in=quoted.values("question").annotate(last=Max("pk")).values("last")
    )
    lines = {each.question_id: each for each in latest}
    for question in listed:
        market, own = questions.market_for(question), said[question.pk]
        match = matches.get(question.fixture_id)
        rows.append(
            {
                "id": question.pk,
                "title": question.title,
                "competition": question.competition.slug,
                "market": market,
                "outcomes": OUTCOMES[market],
                "locks_at": question.locks_at,
                **(
                    _about_match(match, OUTCOMES[market]) if match else _about_brief(question.brief)
                ),
                **_about_origin(question, lines.get(question.pk)),
                "forecast": own.standing and receipt(own.standing),
                "forecasts_left": max(limits.FORECASTS_PER_QUESTION - own.count, 0),
            }
        )
    return rows


def fate_row(fate: batches.Fate) -> Row:
    return {
        "question": fate.question,
        "receipt": fate.forecast and receipt(fate.forecast),
        "error": fate.rejection and {"code": fate.rejection.code, "message": str(fate.rejection)},
    }


class QuestionList(BotView):
    @operation(
        "list_questions",
        bot_shapes.OpenQuestionPage,
        QuestionQuery,
        errors=[400, 401, 404, 429],
        tags=[contents.BOTS],
    )
    def get(self, request: Request) -> Response:
        """Open matches and other open questions, soonest lock first."""
        asked = QuestionQuery.of(request)
        found = questions.still_open().select_related("brief", "origin")
        slug = asked.get("competition", "all")
        if slug != "all":
            if not questions.may_play(slug):
                raise Http404("There is no such competition.")
            found = found.filter(competition__slug=slug)
        return paged(request, asked, found, partial(question_rows, bot_of(request)))


class Forecasts(ForecastList):
    """The public list, which never looks at a token, and a bot's POST at the same address."""

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        if request.method == "POST":
            self.authentication_classes = BotView.authentication_classes
            self.permission_classes = BotView.permission_classes
            self.throttle_classes = BotView.throttle_classes
            self.parser_classes = BotView.parser_classes

    def set_caching(self, response: HttpResponseBase) -> None:
        kind = BotView if self.request.method == "POST" else ForecastList
        kind.set_caching(self, response)

    @operation(
        "post_forecasts",
        bot_shapes.BatchResult,
        request=bot_shapes.PostedBatch,
        errors=[400, 401, 413, 415, 429],
        tags=[contents.BOTS],
        auth=[{"botToken": []}],
    )
    def post(self, request: Request) -> Response:
        """Store a batch. Each item gets a receipt or an error. The last before the lock counts."""
        bot = bot_of(request)
        try:
            fates = batches.store(bot, batch_of(request))
        except batches.Revoked as revoked:
            raise AuthenticationFailed(str(revoked)) from None
        refused = sum(each.forecast is None for each in fates)
        return Response(
            {
                "entrant": bot.slug,
                "accepted": len(fates) - refused,
                "refused": refused,
                "results": list(map(fate_row, fates)),
            }
        )
