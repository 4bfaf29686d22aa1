from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from django.core.paginator import Paginator
from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter

T = TypeVar("T")


def paged(
    request: Request,
    asked: Mapping[str, Any],
    items: Sequence[T] | QuerySet[Any, T],
    to_rows: Callable[[list[T]], list[Row]],
) -> Response:
    """One page of `items`. Rows are built for that page alone."""
    pages, number = Paginator(items, asked["page_size"]), asked["page"]
    if number > pages.num_pages:
        raise BadParameter("page", f"is past the last page, which is {pages.num_pages}")

    def link(to: int) -> str | None:
        here = request.build_absolute_uri()
        return replace_query_param(here, "page", to) if to in pages.page_range else None

    return Response(
        {
            "count": pages.count,
            "next": link(number + 1),
            "previous": link(number - 1),
            "results": to_rows(list(pages.page(number))),
        }
    )
