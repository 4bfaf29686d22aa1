"""Posing and resolving general questions, and the operator's rulings."""

import time
from datetime import timedelta

import pytest
from django.core.management import CommandError

from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Question
from brier_cup.general import posing, resolving
from brier_cup.general.models import HeldResult
from brier_cup.markets import lines
from brier_cup.settlement.models import Result
from tests.support.admin import text, url
from tests.support.general_scene import LOCK, competition, draft, pose, price, resolve
from tests.support.helpers import in_hours
from tests.support.replay_scene import import_season

pytestmark = pytest.mark.django_db

DAY = timedelta(days=1)


def outcomes(question):
    return list(question.results.order_by("id").values_list("outcome", flat=True))


def test_a_repeat_adds_nothing_and_another_source_date_or_lock_is_another_question():
    drafts = [draft(), draft(source="b"), draft(resolution_date=LOCK.date()), draft()]
    drafts.append(draft(locks_at=LOCK + DAY))
    first, again = (posing.pose(competition(), drafts) for _ in range(2))
    assert (first.added, first.known, again.added, again.known) == (4, 1, 0, 5)
    assert first.ids == again.ids


def test_a_changed_text_is_refused_with_nothing_added():
    pose()
    with pytest.raises(Refused, match="row 3: its id and lock are those of 'Will 1"):
        posing.pose(competition(), [draft("2"), draft(title="Other?", place="q.csv, row 3")])
    assert Question.objects.count() == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": " "}, "needs an id and a text"),
        ({"labels": ["Yes"]}, "2 to 8 outcomes, not 1"),
        ({"labels": ["Yes", "YES"]}, "same name"),
        ({"labels": ["Luck", "Rationale"]}, "called rationale"),
        ({"price": price(1.2)}, "1.2, not 0 to 1"),
        ({"price": price(0.5), "labels": "ABC"}, "each of 3 outcomes"),
        ({"price": price(0.5, at=LOCK)}, "before the lock"),
        ({"event": "x" * 201}, "over 200 characters"),
    ],
)
def test_a_bad_draft_is_named_with_its_place(fields, cause):
    with pytest.raises(Refused, match=f"q.csv, row 3: .*{cause}"):
        draft(place="q.csv, row 3", **fields)


def test_only_a_price_that_moved_is_stored():
    question = pose(kind="live", price=price(0.3, at=None))
    for chance in (0.3, 0.4, 0.4):
        lines.reprice(question, price(chance, at=None), "polymarket")
    assert question.lines.count() == 2


def test_a_sets_early_outcome_waits_for_a_later_file_of_that_set():
    early = pose(closes_at=LOCK + 9 * DAY, question_set="a")
    assert resolve(early, as_of=LOCK + DAY).held == 1
    resolve(pose("2", question_set="b"), as_of=LOCK + 20 * DAY)
    assert (resolving.release(), outcomes(early)) == (0, [])
    assert resolve(early, as_of=LOCK + 9 * DAY).added == 1
    assert (outcomes(early), HeldResult.objects.count()) == (["first"], 0)


def test_a_live_early_outcome_closes_the_question_and_counts_once_its_close_has_passed(monkeypatch):
    question = pose(kind="live", closes_at=in_hours(48))
    time.sleep(0.002)
    resolve(question)
    assert not Question.still_open().exists()
    assert (resolving.release(), outcomes(question)) == (0, [])
    monkeypatch.setattr(resolving, "database_now", lambda: in_hours(49))
    assert (resolving.release(), resolving.release(), outcomes(question)) == (1, 0, ["first"])


@pytest.mark.parametrize("closes", [-1, 48])
def test_a_contradiction_is_refused_until_the_operator_has_ruled(closes):
    question = pose(closes_at=in_hours(closes))
    resolve(question)
    assert resolve(question).known == 1
    with pytest.raises(Refused, match="row 2: the result 'No' contradicts the stored one, 'Yes'"):
        resolve(question, "second")
    resolving.rule(question, "second", reason="The source was wrong.")
    assert len(resolve(question).overruled) == 1
    assert outcomes(question) == (["first", "second"] if closes < 0 else [])


def test_an_unknown_outcome_is_refused():
    with pytest.raises(Refused, match="row 2: the outcome 'third' is not one of its 2"):
        resolve(pose(), "third")


def test_the_admin_shows_corrects_and_voids_a_result(admin_client):
    resolve(question := pose(labels=["Rain", "Shine"]))
    page = url(question.origin, "change")
    assert "Resolved: Rain" in text(admin_client.get(page))
    admin_client.post(url(question.origin, "result"), {"outcome": "second"})
    assert outcomes(question) == ["first"], "it needs a reason"
    admin_client.post(url(question.origin, "result"), {"outcome": "second", "reason": "Misread."})
    assert "<b>Shine</b>. Misread." in text(admin_client.get(page))
    admin_client.post(url(question.origin, "void"), {"reason": "Unclear."})
    assert outcomes(question) == ["first", "second", ""]


def test_the_admin_voids_a_held_result_at_once(admin_client):
    resolve(question := pose(closes_at=in_hours(48)))
    listed = text(admin_client.get(url(type(question.origin), "changelist")))
    assert "Held for its scheduled close: Yes" in listed
    admin_client.post(url(question.origin, "void"), {"reason": "Unclear."})
    assert (outcomes(question), HeldResult.objects.count()) == ([""], 0)


def test_matches_and_general_questions_never_share_an_archive(tmp_path):
    pose()
    with pytest.raises(CommandError, match="'asked' holds general questions, not matches"):
        import_season(tmp_path, slug="asked")
    import_season(tmp_path)
    with pytest.raises(Refused, match="old holds soccer"):
        posing.pose(Result.objects.first().question.competition, [draft()])
