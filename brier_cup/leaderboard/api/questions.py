"""General questions, each with its price, forecasts and result."""

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.leaderboard import questions
from brier_cup.leaderboard.api import shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.openapi import in_path, operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import Dated, Paged, choice, matching, text
from brier_cup.leaderboard.scope import Scope


class GeneralQuery(Dated, Paged):
    q = text("Words that the question must all contain.")
    source = text("Such as `metaculus`.")  # type: ignore[assignment]
    source_id = text("Its id at that source.")
    state = choice(list(questions.STATES))
    priced = serializers.BooleanField(required=False)


class QuestionList(PublicView):
    @operation(
        "list_general_questions",
        shapes.GeneralQuestionPage,
        in_path("slug", "A competition's, or `all:general` for those that are not archives."),
        GeneralQuery,
    )
    def get(self, request: Request, slug: str) -> Response:
        """General questions, the last posed first. `since` and `until` apply to the lock."""
        asked = GeneralQuery.of(request)
        scope = Scope.dated({**asked, "competition": slug})
        found = questions.found(
            scope, asked.get("q", ""), asked.get("source", ""), asked.get("priced")
        )
        found = found.filter(matching(asked, source_id="origin__source_id"))
        if "state" in asked:
            found = found.filter(questions.in_state(asked["state"]))
        return paged(request, asked, found.values_list("pk", flat=True), questions.question_rows)


class QuestionDetail(PublicView):
    @operation(
        "general_question",
        shapes.GeneralQuestion,
        in_path("id", "The question's `id`.", int),
        errors=[404],
    )
    def get(self, request: Request, id: str) -> Response:
        """One general question."""
        if not questions.everything().filter(pk=int(id)).exists():
            raise Http404("There is no such general question.")
        return Response(questions.question_rows([int(id)])[0])
