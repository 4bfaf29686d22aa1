"""Methodology, About and the changelog."""

import re
from datetime import UTC, datetime

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt

from brier_cup import __version__
from brier_cup.arena import prompts as arena_prompts
from brier_cup.arena import survey
from brier_cup.fixtures_app.models import Competition, Fixture, Market, Phase, Team
from brier_cup.forecasts import prompts
from brier_cup.forecasts.models import Moment
from brier_cup.leaderboard.pages.page import page, respond


def _prompts() -> dict[str, str]:
    """Written by the code that sends them, about a match that is never saved."""

    def example(market: str, stage: str) -> Fixture:
        return Fixture(
            competition=Competition(name="Example Cup"),
            stage=stage,
            kickoff=datetime(2030, 6, 1, 19, tzinfo=UTC),
            venue="Example Park",
            home=Team(name="Northtown"),
            away=Team(name="Southport Rovers"),
            market=market,
        )

    group = example(Market.REGULATION, "Group A")
    goal = Moment(kind=Moment.Kind.GOAL, phase=Phase.SECOND_HALF, clock="63'")
    goal.home_score, goal.away_score, goal.home_red_cards, goal.away_red_cards = 1, 0, 0, 0
    return {
        "A league, group or first-leg match": prompts.before_kickoff(group),
        "A match that decides a tie": prompts.before_kickoff(example(Market.ADVANCE, "Final")),
        "In play": prompts.in_play(group, goal, group.market),
    }


def _arena_prompts() -> dict[str, str]:
    terms = arena_prompts.example_terms()
    return {
        "A weekly decision": arena_prompts.example(),
        "Stated probabilities": survey.write_prompt([terms], datetime(2027, 3, 7, tzinfo=UTC)),
    }


def _html(name: str) -> str:
    """One of the Markdown files that ship in the package."""
    return str(MarkdownIt().render((settings.PACKAGE_DIR / name).read_text(encoding="utf-8")))


@page
def methodology(request: HttpRequest) -> HttpResponse:
    context = {
        # The rules mark with a comment each place where the page adds what only the code knows.
        "parts": re.split(r"<!-- (\w+) -->", _html("RULES.md")),
        "prompts": _prompts(),
        "arena_prompts": _arena_prompts(),
        "deciding": settings.ARENA_DECIDING_COHORTS,
    }
    return respond(request, "methodology", None, context)


@page
def about(request: HttpRequest) -> HttpResponse:
    return respond(request, "about", None, {"version": __version__})


@page
def changelog(request: HttpRequest) -> HttpResponse:
    return respond(request, "changelog", None, {"body": mark_safe(_html("CHANGELOG.md"))})
