"""What a caller may send. Each class both checks the input and describes it in the schema."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q
from rest_framework import serializers
from rest_framework.request import Request

from brier_cup.leaderboard.scope import BadParameter

PAGE_SIZE, LARGEST_PAGE = 50, 200


def text(about: str) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=200, help_text=about)


def choice(choices: list[str], about: str = "") -> serializers.ChoiceField:
    wrong = f"Use one of: {', '.join(choices)}."
    return serializers.ChoiceField(
        choices, required=False, help_text=about or None, error_messages={"invalid_choice": wrong}
    )


def moment(about: str) -> serializers.DateTimeField:
    wrong = "Use a date or time such as 2026-06-11 or 2026-06-11T19:00:00Z."
    return serializers.DateTimeField(
        required=False, help_text=about, error_messages={"invalid": wrong}
    )


class Parameters(serializers.Serializer[Any]):
    @classmethod
    def check(cls, data: object) -> dict[str, Any]:
        given = cls(data=data)
        if not given.is_valid():
            name, problems = next(iter(given.errors.items()))
            raise BadParameter(name, f"is not valid. {problems[0].removesuffix('.')}")
        return dict(given.validated_data)

    @classmethod
    def of(cls, request: Request) -> dict[str, Any]:
        """The query string. An empty value counts as absent, as a blank form field sends it."""
        return cls.check({name: value for name, value in request.query_params.items() if value})


class Scoped(Parameters):
    competition = text(
        "A competition's slug, or `all:FAMILY` for a family's that are not archives. `all` is "
        "football's, if there is any."
    )
    season = serializers.RegexField(
        r"^[0-9]{4}$",
        required=False,
        help_text="The year in which the season starts.",
        error_messages={"invalid": "Use the year in which a season starts, such as 2026."},
    )


class Ranged(Scoped):
    since = moment(
        "Only matches that lock from this time on. A date alone is its midnight, and no zone "
        "means UTC."
    )
    until = moment("Only matches that lock strictly before this time, which must follow `since`.")


class Paged(Parameters):
    page = serializers.IntegerField(default=1, min_value=1, max_value=10**9)
    page_size = serializers.IntegerField(default=PAGE_SIZE, min_value=1, max_value=LARGEST_PAGE)


class Dated(Parameters):
    since = moment("From this time on. A date alone is its midnight, and no zone means UTC.")
    until = moment("Strictly before this time.")


def matching(asked: Mapping[str, Any], **lookups: str) -> Q:
    """A filter of the parameters that were given, each under its lookup."""
    return Q(**{lookup: asked[name] for name, lookup in lookups.items() if name in asked})
