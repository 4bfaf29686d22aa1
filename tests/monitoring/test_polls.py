"""Live polls run when the queue is behind, and what they have missed is said."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F

from brier_cup.config import tasks
from brier_cup.core.changes import Reads
from brier_cup.core.jobs import delivery
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app import competitions, sync
from brier_cup.fixtures_app.models import Fixture
from brier_cup.monitoring import polls
from brier_cup.monitoring.models import Sighting
from tests.support.cup import KICKOFF, LEAGUE, see
from tests.support.fakes import event
from tests.support.helpers import in_hours


def expiry(job, sent_ago):
    life = timedelta(seconds=delivery(job)["expires"] - sent_ago)
    return (datetime.now(UTC) + life).isoformat()


@pytest.mark.parametrize("job", ["poll_feeds", "sync_fixtures", "predict_in_play"])
def test_a_poll_has_not_expired_however_late_it_arrives(job):
    assert datetime.fromisoformat(expiry(job, sent_ago=900)) > datetime.now(UTC)


def test_a_backlog_of_polls_is_thinned_but_never_stopped(monkeypatch, settings):
    runs = []
    monkeypatch.setattr(tasks.in_play, "predict_in_play", lambda: runs.append(1))

    def arrives(sent_ago):
        task = tasks.predict_in_play
        task.push_request(expires=expiry(task.name, sent_ago))
        with monkeypatch.context() as patch:
            patch.setattr("brier_cup.core.jobs.current_task", task)
            task.run()
        task.pop_request()
        return len(runs)

    settings.POLL_SECONDS = 3600
    assert [arrives(ago) for ago in (90, 78, 66)] == [1, 1, 1]
    assert arrives(0) == 2  # it may bring news that the last run began too early for
    settings.POLL_SECONDS = 0  # as if half an interval had passed
    assert arrives(54) == 3


def age(seconds):
    Sighting.objects.update(at=F("at") - timedelta(seconds=seconds))
    JobRun.objects.update(finished_at=F("finished_at") - timedelta(seconds=seconds))


def backlog(client):
    return client.get("/api/ready").json()["checks"]["backlog"]["detail"]


def test_readiness_names_polls_that_are_overdue_during_a_match(db, client, espn):
    espn.events = [event(KICKOFF)]
    competitions.follow(LEAGUE)
    sync.sweep(league := sync.followed().get())
    age(200)
    assert backlog(client) == "No work is overdue."
    Fixture.objects.update(kickoff=in_hours(0.245))  # it has only just come to be watched
    assert backlog(client) == "No work is overdue."
    Fixture.objects.update(kickoff=in_hours(-0.1))  # a kickoff that has passed unseen
    assert backlog(client) == f"Overdue: the live polls of {LEAGUE}."
    espn.events = [event(in_hours(-0.1), "FIRST_HALF", (0, 0))]
    sync.poll(league)
    assert backlog(client) == "No work is overdue."
    age(61)
    assert backlog(client) == f"Overdue: the live polls of {LEAGUE}."


def test_a_live_score_that_is_a_minute_old_says_so(db, client):
    kickoff = in_hours(-0.5)
    see(kickoff, "FIRST_HALF", (1, 0))

    def shown():
        (match,) = [m for m in client.get("/api/matches").json()["results"] if m["id"] == "1"]
        pages = [client.get(each).text for each in ("/", "/matches/", f"/matches/{LEAGUE}/1/")]
        tags = {("Live ·" in page, "Out of date ·" in page) for page in pages}
        return match["score_stale"], match["score_stale_since"], tags

    fresh = False, None, {(True, False)}
    age(30)
    assert shown() == fresh
    age(31)
    see(KICKOFF, id="2", home="Cole")  # the feed answers, but has dropped the first
    stale, since, tags = shown()
    assert (stale, tags) == (True, {(False, True)})
    assert abs(datetime.fromisoformat(since) - in_hours(-61 / 3600)) < timedelta(seconds=30)
    see(kickoff, "FIRST_HALF", (1, 0))
    assert shown() == fresh
    Sighting.objects.all().delete()  # as after an upgrade
    assert shown() == (True, None, {(False, True)})
    see(kickoff, "FULL_TIME", (1, 0))
    assert shown() == (False, None, {(False, False)})


def test_a_poll_changes_what_a_page_has_read_only_if_the_score_was_old(db):
    kickoff = in_hours(-0.5)
    match = see(kickoff, "FIRST_HALF")
    for seconds, unchanged in ((12, True), (61, False)):
        age(seconds)
        with (reads := Reads()).noting():
            polls.old_scores([match])
        see(kickoff, "FIRST_HALF")
        assert reads.are_unchanged() == unchanged
