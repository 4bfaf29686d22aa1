"""The feed's entries. None is stored: each takes its id and dates from the facts behind it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from uuid import NAMESPACE_URL, uuid5

from django.db.models import Count, Exists, F, Func, Max, Min, OuterRef
from django.db.models.functions import Least
from django.urls import reverse

from brier_cup.leaderboard import marks, matches, questions, rows
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import previews, question_telling, telling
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
    told, asked = Min("recorded_at"), OuterRef("question")
    rulings = Result.objects.filter(question=asked)
    dated: Func = told
    if scope.words.sport and scope.record.supplied_times:
        # An archive's results all arrive at once, so each is dated by its match.
        played = scope.fixtures().filter(Exists(rulings)).order_by("-kickoff", "-question")
        last = list(played.values_list("question", flat=True)[:MOST_RESULTS])
        dated = Least(told, F("question__current_for__kickoff"))
    else:
        own = scope.fixtures().filter(question=asked)
        here = Exists(own if scope.words.sport else questions.of(scope).filter(pk=asked))
        firsts = Result.objects.filter(here, ~Exists(rulings.filter(id__lt=OuterRef("id"))))
        last = list(firsts.order_by("-id").values_list("question", flat=True)[:MOST_RESULTS])
    results = Result.objects.filter(question__in=last)
    found = results.values("question", match=F("question__current_for")).annotate(
        told=told, published=dated, last=Max("recorded_at"), rulings=Count("id"), first=Min("id")
    )
    return [dict(each) for each in found.order_by("published", "first")]


def entries(scope: Scope) -> list[Entry]:
    """Newest first."""
    latest = _latest(scope)
    if scope.words.sport:
        listed = matches.match_rows(matches.by_id([each["match"] for each in latest]))
    else:
        listed = questions.question_rows([each["question"] for each in latest])
    both = zip(latest, listed, strict=True)
    news = {each["question"]: [_result(scope, each, row)] for each, row in both}
    for question, entry in _verdicts(scope, {question: told[0] for question, told in news.items()}):
        news[question].append(entry)
    return [entry for told in news.values() for entry in told][::-1]


def _result(scope: Scope, facts: Row, row: Row) -> Entry:
    """Of a match or a question. A correction updates its entry."""
    if scope.words.sport:
        title, story = telling.scoreline(row), telling.story(row, scope.record)
        upset, path = telling.is_upset(row), reverse("match", args=[row["competition"], row["id"]])
    else:
        title, story = question_telling.title(row), question_telling.story(row, scope.record)
        upset, path = question_telling.is_upset(row), reverse("question", args=[row["id"]])
    corrected = facts["rulings"] > 1
    labels = "Corrected: " * corrected + "Void: " * row["void"] + "Upset: " * upset
    return Entry(
        urn(row["competition"], row["id"], facts["told"].isoformat()),
        UPSET if upset else RESULT,
        labels + title,
        f"{story} {row['note']}" if row["note"] else story,
        path,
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
                f"New verdict on {who}: {previews.whole_verdict(row)}",
                f"Its gap to the market is {signed(versus['gap'], 3)} over "
                f"{scope.words.count(versus['n'])}. The verdict was "
                f"{telling.verdict(was)} until this result: {cause.title}.",
                f"{home}#leaderboard",
                cause.published,
                cause.updated,
            ),
        )
