"""The operator moves a lock earlier, and everything follows."""

import time
from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError

from brier_cup.core.db import database_now
from brier_cup.fixtures_app.models import Competition, Lock
from tests.support.admin import staff
from tests.support.api import archive
from tests.support.bots import BOLD, FAIR, Player, finish, item
from tests.support.cup import KICKOFF, LEAGUE, MATCH, counted, see
from tests.support.helpers import by_entrant, in_hours, run, words

pytestmark = pytest.mark.django_db

WHY = "The <b>broadcast</b> began then"


def move(to, reason=WHY, slug=LEAGUE, id="1"):
    text = to if isinstance(to, str) else to.isoformat()
    return run("move_lock", slug, id, "--to", text, "--reason", reason)


@pytest.fixture
def began():
    """A settled match, and the time between a bot's two forecasts."""
    match, ada = see(KICKOFF), Player()
    ada.results(item(match, FAIR))
    time.sleep(0.002)
    between = database_now()
    ada.results(item(match, BOLD))
    finish()
    return between


def test_scores_bankrolls_pages_and_the_export_follow(began, client, tmp_path):
    def figures():
        shown = client.get("/api/models/bot/ada").text
        brier = by_entrant("standings", LEAGUE)["bot/ada"]["brier"]
        bankroll = by_entrant("bankroll", LEAGUE)["bot/ada"]["bankroll"]
        return round(brier, 2), float(bankroll), shown

    before = figures()
    run("export_record", LEAGUE, tmp_path / "before")
    assert "moved earlier" not in words(client.get(MATCH)) + run(
        "verify_record", tmp_path / "before"
    )

    assert "makes 1 forecast late" in move(began)
    after = figures()
    assert (before[:2], after[:2], counted()) == ((0.06, 1100), (0.38, 995), [True, False])
    assert before[2] != after[2]
    page = words(client.get(MATCH))
    assert "The lock was moved earlier" in page
    assert "from the operator" in page
    assert WHY in page
    run("export_record", LEAGUE, tmp_path / "after")
    said = run("verify_record", tmp_path / "after")
    assert "VERIFIED" in said
    assert "1 lock moved earlier" in said

    finish()  # the feed cannot move it back
    assert "already locked" in move(began)
    assert Lock.objects.filter(reason__startswith="operator").count() == 1
    assert counted() == [True, False]


def test_it_locks_a_match_that_the_feed_still_calls_scheduled():
    match, ada = see(KICKOFF), Player()
    ada.results(item(match))
    move(in_hours(-1))
    see(KICKOFF)
    assert (ada.questions(), ada.codes(item(match, BOLD)), counted()) == ([], ["late"], [False])
    see(KICKOFF, away="Corve")
    assert Lock.objects.latest("id").locks_at < in_hours(-1)


def test_bad_moves_are_refused_and_store_nothing(began, tmp_path):
    see(KICKOFF, id="2")
    see(KICKOFF, id="3", home="Winner A")
    archive(tmp_path)
    old = Competition.objects.get(kind="archive")
    stored = Lock.objects.count()
    for cause, to, more in (
        ("can only move earlier", in_hours(0), {}),
        ("still to come", in_hours(1), {"id": "2"}),
        ("check the date", began - timedelta(days=365), {}),
        ("not a date and time", "2026-06-11", {}),
        ("not a date and time", "15:00", {}),
        ("Give a reason", began, {"reason": " \n"}),
        ("Give a reason", began, {"reason": "x" * 181}),
        ("has no match", began, {"id": "9"}),
        ("placeholder", began, {"id": "3"}),
        ("in an archive", began, {"slug": old.slug, "id": old.fixtures.first().external_id}),
    ):
        with pytest.raises(CommandError, match=cause):
            move(to, **more)
    assert Lock.objects.count() == stored


def test_the_admin_asks_for_both_permissions_and_moves_it_once(began):
    url = f"/admin/fixtures_app/fixture/{Lock.objects.first().question.fixture_id}/move-lock/"
    form = {"to": began.isoformat(), "reason": WHY}
    for lacking in (["add_lock"], ["add_result"]):
        assert staff("view_fixture", *lacking).post(url, form).status_code == 403
    operator = staff("view_fixture", "add_lock", "add_result")
    assert "can only move earlier" in words(operator.post(url, {**form, "to": str(KICKOFF)}))
    assert counted() == [False, True]
    assert "makes 1 forecast late" in words(operator.post(url, form, follow=True))
    assert "already locked" in words(operator.post(url, form, follow=True))
    assert (counted(), LogEntry.objects.count()) == ([True, False], 1)
