"""Posing, closing and resolving the operator's questions in the admin."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.test import Client

from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.settlement.models import Result
from brier_cup.zero import questions
from brier_cup.zero.models import Brief
from tests.support.admin import staff, text, url
from tests.support.helpers import words
from tests.support.zero_scene import FORM, YEAR, pose

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("woken")]


@pytest.mark.parametrize(
    ("fields", "claimed"),
    [
        ({}, []),
        ({"claim": "0"}, ["0", "1"]),
        ({"claim": "90 %", "claimant": "The roadmap"}, ["0.9", "0.1"]),
        ({"claim": "70%, 0.2,.1", "labels": "A\nB\nC"}, ["0.7", "0.2", "0.1"]),
    ],
)
def test_posing_stores_the_question_and_wakes_the_job(admin_client, woken, fields, claimed):
    assert "Closing time (UTC)" in text(admin_client.get(url(Brief, "add")))
    assert "Posed" in text(admin_client.post(url(Brief, "add"), FORM | fields, follow=True))
    assert "already open" in text(admin_client.post(url(Brief, "add"), FORM | fields))
    assert Brief.objects.get().question.locks.get().locks_at == datetime(YEAR, 3, 4, 17, tzinfo=UTC)
    stored = [p for each in Forecast.objects.all() for p in each.chances.values()]
    assert stored == list(map(Decimal, claimed))
    assert woken == [("predict",)]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"title": "a\0"}, "Null characters"),
        ({"criteria": "x" * 5001}, "at most 5000"),
        ({"labels": "Yes"}, "2 to 8 outcomes, not 1"),
        ({"labels": "\n".join("ABCDEFGHI")}, "2 to 8 outcomes, not 9"),
        ({"labels": "Yes\n yes"}, "the same name"),
        ({"labels": "Yes\n" + "x" * 101}, "1 to 100 characters"),
        ({"closes_at": "2020-01-01T00:00"}, "must be in the future"),
        ({"closes_at": "9999-12-31T23:59-14:00"}, "within 50 years"),
        ({"closes_at": f"03/04/{YEAR} 17:00"}, "year first"),
        ({"claim": "90"}, "is 90, not 0 to 1"),
        ({"claim": "NaN"}, "as 0.9 or as 90%"),
        ({"claim": "0,1"}, "as 0.9 or as 90%"),
        ({"claim": "0.9 0.9"}, "sum to 1.8"),
        ({"claim": "0.9", "labels": "A\nB\nC"}, "each of the 3 outcomes"),
        ({"claimant": "The roadmap"}, "Give the claim's probability"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_question_is_refused_and_the_typing_kept(admin_client, woken, fields, error):
    page = text(admin_client.post(url(Brief, "add"), FORM | fields))
    assert error in page
    assert "Will it ship?" in page or "By the release notes." in page
    assert (Question.objects.count(), Entrant.objects.count(), woken) == (0, 0, [])


def test_closing_early_needs_a_post_and_happens_once(admin_client):
    brief = pose()
    admin_client.get(url(brief, "close"))
    assert questions.still_open().exists()
    assert "awaiting your ruling" in text(admin_client.post(url(brief, "close"), follow=True))
    assert "does not apply" in text(admin_client.post(url(brief, "close"), follow=True))
    assert "Closed early" in words(admin_client.get("/zero/"))


def test_resolving_locks_first_and_a_correction_needs_a_reason(admin_client):
    brief = pose()

    def post(step, **fields):
        return text(admin_client.post(url(brief, step), fields, follow=True))

    assert "valid choice" in post("resolve", outcome="third")
    assert "Resolved: Yes" in post("resolve", outcome="first")
    assert not questions.still_open().exists()
    assert "required" in post("resolve", outcome="second")
    assert "already this question's result" in post("resolve", outcome="first", reason="Again.")
    assert "required" in post("void")
    assert "Voided" in post("void", reason="Unclear.")
    assert "Resolved: No" in post("resolve", outcome="second", reason="It slipped.")
    assert [each.outcome for each in Result.objects.order_by("id")] == ["first", "", "second"]
    public = words(admin_client.get(f"/zero/{brief.question_id}/"))
    assert "corrected to No. It slipped." in public
    assert "voided. Unclear." in public


def test_each_step_needs_its_permissions():
    brief = pose()
    for page, needed in {
        url(Brief, "add"): {"add_brief"},
        url(brief, "close"): {"view_brief", "add_lock"},
        url(brief, "resolve"): {"view_brief", "add_result"},
        url(brief, "void"): {"view_brief", "add_result"},
    }.items():
        assert Client().post(page).url.startswith("/admin/login/")
        for lacking in needed:
            assert staff(*needed - {lacking}).post(page).status_code == 403, page
        assert staff(*needed).get(page).status_code == 200, page
