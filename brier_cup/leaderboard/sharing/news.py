"""The feed's entries. None is stored: each takes its id and dates from the facts behind it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from uuid import NAMESPACE_URL, uuid5

from django.db.models import Count, F, Max, Min
from django.db.models.functions import Least
from django.urls import reverse

from brier_cup.core.text import counted
from brier_cup.leaderboard import marks, matches, rows
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import previews, telling
from brier_cup.leaderboard.templatetags.cup import signed
from brier_cup.maths import history
from brier_cup.settlement.models import Result

MOST_RESULTS = 60
RESULT, UPSET, VERDICT = "result", "upset", "verdict"


@dataclass(frozen=True)
class Entry:
    id: str
    kind: str
    title: str
    text: str
    path: str
    published: datetime
    updated: datetime


def urn(*parts: object) -> str:
    """The same under any host name, so a site can move without repeating its news."""
    return uuid5(NAMESPACE_URL, "/".join(map(str, ("brier-cup", *parts)))).urn


def _latest(scope: Scope) -> list[Row]:
    """The last questions to get a result, oldest first."""
    told = Min("recorded_at")
    # An archive's results all arrive at once, so each is dated by its match.
    dated = (
        Least(told, F("question__current_for__kickoff")) if scope.record.supplied_times else told
    )
    results = Result.objects.filter(question__current_for__in=scope.fixtures())
    found = results.values("question", match=F("question__current_for")).annotate(
        told=told, published=dated, last=Max("recorded_at"), rulings=Count("id"), first=Min("id")
    )
    return [dict(each) for each in found.order_by("-published", "-first")[:MOST_RESULTS]][::-1]


def entries(scope: Scope) -> list[Entry]:
    """Newest first."""
    latest = _latest(scope)
    fixtures = matches.by_id([each["match"] for each in latest])
    both = zip(latest, matches.match_rows(fixtures), strict=True)
    news = {each["question"]: [_result(scope, each, match)] for each, match in both}
    for question, entry in _verdicts(scope, {question: told[0] for question, told in news.items()}):
        news[question].append(entry)
    return [entry for told in news.values() for entry in told][::-1]


def _result(scope: Scope, facts: Row, match: Row) -> Entry:
    """A correction updates its match's entry."""
    corrected, upset = facts["rulings"] > 1, telling.is_upset(match)
    labels = "Corrected: " * corrected + "Void: " * match["void"] + "Upset: " * upset
    reason = f" {match['note']}" if match["note"] else ""
    return Entry(
        urn(match["competition"], match["id"], facts["told"].isoformat()),
        UPSET if upset else RESULT,
        labels + telling.scoreline(match),
        telling.story(match, scope.record) + reason,
        reverse("match", args=[match["competition"], match["id"]]),
        facts["published"],
        facts["last"] if corrected else facts["published"],
    )


def _verdicts(scope: Scope, results: dict[int, Entry]) -> Iterator[tuple[int, Entry]]:
    record, by_lab = scope.record, scope.by_lab
    home = previews.address(reverse("home"), scope)
    standings = {row["entrant"]: row for row in rows.brief_standings(record, by_lab=by_lab)}
    for change in history.verdict_changes(record.board, list(results), by_lab=by_lab):
        was, row = (
            {**standings[change.entrant], "official": asdict(then)}
            for then in (change.before, change.after)
        )
        cause, versus = results[change.question], row["official"]
        who = marks.named({**row, "name": telling.name(row, by_lab=by_lab)})
        yield (
            change.question,
            Entry(
                urn(cause.id, home, telling.name(row, by_lab=by_lab), versus["verdict"]),
                VERDICT,
                f"New verdict on {who}: {telling.verdict(row)}",
                f"Its gap to the market is {signed(versus['gap'], 3)} over "
                f"{counted(versus['n'], 'match', 'matches')}. The verdict was "
                f"{telling.verdict(was)} until this result: {cause.title}.",
                f"{home}#leaderboard",
                cause.published,
                cause.updated,
            ),
        )
