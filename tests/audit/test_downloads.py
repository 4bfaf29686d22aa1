"""The record's zip: built by a job, and handed out only while it is fit."""

import json
import os
import threading
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.db import connection

from brier_cup.audit import downloads, export, zips
from brier_cup.audit.sealing import newest, seal_new
from brier_cup.audit.snapshot import Snapshot
from brier_cup.backoffice import health
from brier_cup.config import tasks
from brier_cup.core import triggers
from brier_cup.core.tables import iso
from brier_cup.forecasts.models import Forecast
from tests.support.cup import KICKOFF, LEAGUE, forecast, see
from tests.support.factories import LockFactory
from tests.support.helpers import in_hours

ADDRESS = f"/record/{LEAGUE}.zip"
EVEN = 0.4, 0.3, 0.3


@pytest.fixture
def woken(monkeypatch):
    """The messages, which no worker takes."""
    messages = []
    monkeypatch.setattr(downloads, "wake", lambda *message: messages.append(message))
    monkeypatch.setattr(downloads, "WORKERS_FIRST_SECONDS", 0)
    return messages


@pytest.fixture
def match(committed_db, settings, tmp_path, woken):
    settings.DATA_DIR = tmp_path
    match = see(KICKOFF)
    forecast(match, *EVEN)
    seal_new(match.competition)
    yield match
    finish()


def finish():
    for thread in threading.enumerate():
        if thread.name == downloads.JOB:
            thread.join()


def rows_in(response, kind):
    assert response.status_code == 200
    with ZipFile(BytesIO(response.getvalue())) as archive:
        return [json.loads(line) for line in archive.read(f"{kind}.jsonl").splitlines()]


def test_requests_that_cannot_wait_are_told_so_and_cause_one_build(
    match, client, woken, monkeypatch
):
    monkeypatch.setattr(downloads, "_places", threading.Semaphore(0))
    take, builders, answered = Snapshot.take, [], threading.Event()

    def slowly(competition):
        builders.append(threading.current_thread())
        answered.wait(10)
        return take(competition)

    monkeypatch.setattr(Snapshot, "take", slowly)
    programs = [client.get(ADDRESS) for _ in range(9)]
    browser = client.get(ADDRESS, headers={"Accept": "text/html,*/*"})
    answered.set()
    finish()
    assert {(each.status_code, each["Retry-After"]) for each in programs} == {(503, "5")}
    assert browser.status_code == 202
    assert programs[0].json()["status"] == "building"
    assert (browser["Refresh"], "being built" in browser.text) == ("5", True)
    assert woken == [("build_zips", match.competition.pk, "record")]
    tasks.build_zips(match.competition.pk)  # a worker that comes late
    assert len(builders) == 1
    assert builders != [threading.current_thread()]
    assert rows_in(client.get(ADDRESS), "seals")[-1]["hash"] == newest(match.competition).hash


def test_it_is_built_with_the_broker_down(match, client, monkeypatch):
    monkeypatch.setattr(downloads, "wake", lambda *_: 1 / 0)
    assert len(rows_in(client.get(ADDRESS), "forecast")) == 1


def test_the_schedule_builds_ahead(match, client, woken, monkeypatch):
    monkeypatch.setattr(tasks, "wake", lambda job: tasks.app.tasks[job]())
    for by, count in (("brill/two", 2), ("cole/three", 3), ("dale/four", 4)):
        forecast(match, *EVEN, by=by)
        tasks.seal()
        response = client.get(ADDRESS)
        assert (len(rows_in(response, "forecast")), response["Record-Seals-Behind"]) == (count, "0")
        assert not zips.is_behind(match.competition)
        os.utime(zips.path_of(match.competition), (0, 0))
    assert woken == []
    assert len(list(zips.path_of(match.competition).parent.glob("*.json"))) == 2


def test_an_old_zip_says_its_age_and_is_served_while_the_next_is_built(match, client):
    os.utime(export.zip_file(match.competition), (86_400, 86_400))
    first = newest(match.competition)
    forecast(match, *EVEN, by="brill/two")
    seal_new(match.competition)
    assert "It ends at seal 1, made" in client.get("/record/").text
    old = client.get(ADDRESS)
    finish()  # so the file has been replaced before it is read
    assert len(rows_in(old, "forecast")) == 1
    assert old["Last-Modified"] == "Fri, 02 Jan 1970 00:00:00 GMT"
    age = [old[f"Record-{name}"] for name in ("Seal", "Sealed-At", "Seals-Behind")]
    assert age == ["1", iso(first.sealed_at), "1"]
    new = client.get(ADDRESS, headers={"If-None-Match": old["ETag"]})
    assert len(rows_in(new, "forecast")) == 2
    assert new["Content-Disposition"] == f'attachment; filename="brier-cup-{LEAGUE}.zip"'
    for held in ({"If-Modified-Since": new["Last-Modified"]}, {"If-None-Match": new["ETag"]}):
        assert client.get(ADDRESS, headers=held).status_code == 304
    assert "It ends at seal" not in client.get("/record/").text


def test_a_zip_is_withdrawn_when_a_question_that_it_shows_opens_again(match, client):
    def move_lock(to):
        LockFactory(question=match.question, locks_at=to, reason="moved")

    move_lock(in_hours(0))
    downloads.build_zips()
    assert rows_in(client.get(ADDRESS), "forecast")[0]["salt"]
    move_lock(in_hours(48))
    assert rows_in(client.get(ADDRESS), "forecast")[0]["salt"] is None


@pytest.mark.parametrize("fault", ["another chain's", "without its note", "cut short"])
def test_a_zip_that_cannot_be_vouched_for_is_built_again(match, client, fault):
    path = export.zip_file(match.competition)
    (note,) = path.parent.glob("*.json")
    if fault == "another chain's":
        note.write_text(note.read_text().replace(newest(match.competition).hash, "0" * 64))
    elif fault == "without its note":
        note.unlink()
    else:
        path.write_bytes(path.read_bytes()[:100])
    assert not zips.opened(match.competition)
    assert len(rows_in(client.get(ADDRESS), "forecast")) == 1


def test_a_build_that_is_refused_says_why_and_stops_no_other(match, client):
    other = see(KICKOFF, league="test.2").competition
    seal_new(other)
    triggers.remove(connection)
    Forecast.objects.update(asking=3)
    downloads.build_zips()
    refused = client.get(ADDRESS)
    assert (refused.status_code, "no longer has its hash" in refused.text) == (503, True)
    assert zips.kept(other)
    assert ("build_zips", LEAGUE) in [(j.job, j.subject) for j in health.of_jobs() if j.failed]


def test_a_crash_is_not_quoted(match, client, monkeypatch):
    monkeypatch.setattr(Snapshot, "take", lambda _: {}["/srv/private"])
    downloads.build_zips()
    failed = client.get(ADDRESS)
    assert (failed.status_code, "private" in failed.text) == (503, False)
