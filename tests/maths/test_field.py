"""Who plays: what each entrant could see, and what a bot's skipping costs it."""

import time

import pytest

from brier_cup.forecasts.models import RosterChange
from brier_cup.sealed.verify import verify
from tests.support.cup import KICKOFF, LEAGUE, MATCH, forecast, see
from tests.support.factories import EntrantFactory, LabFactory
from tests.support.helpers import by_entrant, in_hours, run, words

pytestmark = pytest.mark.django_db


def seat(kind, name):
    lab = LabFactory(name=name)
    entrant = EntrantFactory(slug=f"{kind}/{name}", name=name, lab=lab, kind=kind, active=True)
    RosterChange.objects.create(entrant=entrant, action="joined")
    return entrant


def finish(id, status="FULL_TIME"):
    time.sleep(0.002)  # SQLite's clock ticks in milliseconds, and the lock is strict
    see(KICKOFF, status, (1, 0), id=id)
    run("settle")
    time.sleep(0.002)


def test_a_bot_pays_only_for_settled_matches_that_it_could_have_priced(tmp_path):
    for id in ("before", "priced", "skipped", "void", "open", "after"):
        fixture = see(KICKOFF, id=id)
        if id == "priced":
            priced = fixture
    finish("before")
    bot = seat("bot", "picky")
    for by in ("bot/picky", "acme/one"):
        forecast(priced, 1, 0, 0, by=by)
    for id in ("priced", "skipped", "void"):
        finish(id)
    run("correct_result", LEAGUE, "void", "--void", "--reason", "Replayed.")
    see(in_hours(-30), "FULL_TIME", (1, 0), id="backfilled")
    RosterChange.objects.create(entrant=bot, action="retired")
    finish("after")

    for by in ("lab", "model"):
        found = by_entrant("standings", LEAGUE, "--by", by)
        picky, model = found["bot/picky"], found["acme/one"]
        assert (picky["n"], picky["skipped"], picky["brier"]) == (1, 1, 0)
        assert (picky["skill"], model["skill"], model["skipped"]) == (1 / 12, 1 / 11, 0)
    run("export_record", LEAGUE, tmp_path)
    assert repr(1 / 12) in (tmp_path / "published.json").read_text()
    assert verify(tmp_path).competition == LEAGUE


def test_every_entrant_is_labelled_by_what_it_could_see(client):
    fixture = see(KICKOFF)
    for kind, name in (("bot", "Botty"), ("twin", "Twinny"), ("baseline", "Flip")):
        forecast(fixture, 0.5, 0.3, 0.2, by=seat(kind, name).slug)
    forecast(fixture, 0.5, 0.3, 0.2)
    finish("1")

    assert {slug: row["sees"] for slug, row in by_entrant("standings", LEAGUE).items()} == {
        "acme/one": "blind",
        "baseline/Flip": "blind",
        "twin/Twinny": "price",
        "market": "price",
        "bot/Botty": "unrestricted",
    }
    for page in ("/", MATCH):
        shown = words(client.get(page))
        for label in ("Botty bot, unrestricted", "Twinny shown the price", "Flip baseline, blind"):
            assert label in shown
    assert client.get("/api/models/twin/Twinny").json()["sees"] == "price"


def test_a_baseline_is_neither_the_headline_nor_part_of_the_consensus(client):
    fixture = see(KICKOFF)
    forecast(fixture, 1, 0, 0, by=seat("baseline", "Sharp").slug)
    forecast(fixture, 0.2, 0.3, 0.5)
    finish("1")
    home = words(client.get("/"))
    assert "Acme ranks 3rd, and is" in home
    assert "That leaves out the baselines." in home
    assert "One forecast" in home
