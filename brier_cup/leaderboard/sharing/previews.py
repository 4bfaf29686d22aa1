"""What a shared link says of a page. It travels without the page, so it carries the cautions."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.humanize.templatetags.humanize import ordinal

from brier_cup.core.text import counted
from brier_cup.leaderboard import marks
from brier_cup.leaderboard.headline import Headline
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import question_telling, telling
from brier_cup.leaderboard.templatetags.cup import fixed, percent, side, signed
from brier_cup.maths.cautions import CAUTIONS
from brier_cup.maths.record import MARKET

QUESTION = "Can any AI beat the betting market?"
MOST_FIGURES = 4


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Preview:
    place: str
    title: str
    text: str
    figures: Sequence[Figure]
    cautions: Sequence[str]
    credit: str = ""

    @property
    def description(self) -> str:
        """The cautions come first, since those who show it cut it short."""
        return " ".join((*self.cautions, self.text, self.credit)).rstrip()


def address(path: str, scope: Scope) -> str:
    return f"{path}?{urlencode(scope.query | ({} if scope.by_lab else {'by': 'model'}))}"


def is_demo(scope: Scope) -> bool:
    return settings.DEMO_MODE or (scope.record.supplied_times and not scope.record.archived)


def cautions(scope: Scope, rows: Sequence[Row] = ()) -> list[str]:
    """A few words for each of the page's notices."""
    found = []
    if is_demo(scope):
        found.append("Demo: the teams, models and prices are invented.")
    elif scope.record.archived:
        found.append("Archive: no proof that the forecasts came first.")
    if scope.period:
        found.append("Chosen dates only.")
    if price := marks.all_against(row for row in rows if marks.verdict(row)):
        found.append(f"Verdicts are {price}.")
    for code, words in CAUTIONS.items():
        if having := sum(code in row["cautions"] for row in rows):
            who = f" ({counted(having, 'entrant')})" if len(rows) > 1 else ""
            found.append(f"{words.capitalize()}{who}.")
    return found


def whole_verdict(row: Row) -> str:
    return ", ".join(filter(None, (telling.verdict(row), marks.against(row))))


def of_home(scope: Scope, headline: Headline, standings: Sequence[Row]) -> Preview:
    """Its figures are the top of the table, and The Market wherever that stands."""
    scored = [row for row in standings if row["n"]]
    shown = sorted(scored, key=lambda row: row["entrant"] != MARKET)[:MOST_FIGURES]
    figures = [
        Figure(
            f"{row['rank']}. {telling.name(row, by_lab=scope.by_lab)}",
            fixed(row["skill"], 3),
            " · ".join(filter(None, ("Skill", telling.verdict(row), *marks.words(row)))),
        )
        for row in scored
        if row in shown
    ]
    text = f"{headline.answer}: {headline.because}"
    return Preview(scope.title, QUESTION, text, figures, cautions(scope, standings), scope.credit)


def of_match(scope: Scope, match: Row) -> Preview:
    figures = []
    if line := match["line"]:
        note = "The Market, on 90 minutes" if "draw" in line["probabilities"] else "The Market"
        for outcome, chance in line["probabilities"].items():
            figures.append(Figure(side(match, outcome), percent(chance), note))
    place = scope.competition.name if scope.competition else ""
    text = telling.story(match, scope.record)
    return Preview(place, telling.scoreline(match), text, figures, cautions(scope))


def of_question(scope: Scope, question: Row) -> Preview:
    figures = []
    if line := question["line"]:
        note = "The Market, an earlier price" if line["earlier"] else "The Market"
        likeliest = sorted(line["probabilities"].items(), key=lambda each: -each[1])
        for place, chance in likeliest[:MOST_FIGURES]:
            figures.append(Figure(question["labels"][place], percent(chance, 1), note))
    text = question_telling.story(question, scope.record)
    return Preview(
        scope.title, question["text"], text, figures, cautions(scope), question["credit"]
    )


def of_entrant(scope: Scope, row: Row, *, by_lab: bool) -> Preview:
    title = marks.named({**row, "name": telling.name(row, by_lab=by_lab), "cautions": ()})
    if not row["n"]:
        text = "Nothing has been scored here yet."
        return Preview(scope.title, title, text, (), cautions(scope, [row]), scope.credit)
    text = f"Ranked {ordinal(row['rank'])} after {scope.words.count(row['n'])}."
    figures = [
        Figure("Brier", fixed(row["brier"], 3), "lower wins"),
        Figure("Skill", fixed(row["skill"], 3), "sets rank"),
    ]
    if verdict := telling.verdict(row):
        gap = signed(row["official"]["gap"], 3)
        text += f" Its gap to the market is {gap}. Verdict: {whole_verdict(row)}."
        figures.append(Figure("Gap to market", gap, "negative wins"))
        figures.append(Figure("Verdict", verdict, marks.against(row)))
    return Preview(scope.title, title, text, figures, cautions(scope, [row]), scope.credit)
