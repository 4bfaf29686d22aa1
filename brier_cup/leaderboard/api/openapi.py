"""How a view describes itself in the schema."""

from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any, TypeVar

from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema

from brier_cup.leaderboard.api import contents, shapes
from brier_cup.leaderboard.api.authentication import BotToken, CronSecret, Session

Method = TypeVar("Method", bound=Callable[..., Any])


class SessionCookie(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = Session  # type: ignore[assignment]


class CronBearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = CronSecret
    name = "cronSecret"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "The setting `CRON_SECRET`."}


class BotBearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BotToken
    name = "botToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `brier-cup bot add`."}


def without_trailing_slashes(endpoints: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return [(path.removesuffix("/"), *rest) for path, *rest in endpoints]


def in_path(name: str, about: str, kind: type = str) -> OpenApiParameter:
    return OpenApiParameter(name, kind, "path", description=about)


def operation(
    name: str,
    answer: Any,
    *parameters: Any,
    status: int = 200,
    errors: Sequence[int] = (400, 404),
    staff: bool = False,
    **more: Any,
) -> Callable[[Method], Method]:
    responses = {status: OpenApiResponse(answer, HTTPStatus(status).phrase)}
    for each in sorted({*errors, *((401, 403) if staff else ())}):
        responses[each] = OpenApiResponse(shapes.Error, HTTPStatus(each).phrase)
    more.setdefault("tags", [contents.STAFF] if staff else None)
    describe = extend_schema(name, list(parameters), responses=responses, **more)
    queries = [each for each in parameters if not isinstance(each, OpenApiParameter)]

    def declare(method: Method) -> Method:
        # `addresses` drops any other.
        vars(method)["parameters"] = frozenset(name for each in queries for name in each().fields)
        return describe(method)

    return declare
