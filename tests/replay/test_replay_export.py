"""A replay's export verifies offline, setups included, and so do those of released versions."""

import tomllib
from zipfile import ZipFile

import pytest
from django.db import connection

from brier_cup.audit import sealing
from brier_cup.core import triggers
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Entrant
from tests.support.cup import KICKOFF, LEAGUE, see, with_setup
from tests.support.exports import Export, exported
from tests.support.fakes import FakeEndpoint
from tests.support.helpers import SHARED, run
from tests.support.raw_sql import sql
from tests.support.replay_scene import CUTOFF, FORM, setup_file

RELEASED = sorted(SHARED.glob("released/*/export-*.zip"))
KEY = "a-secret-key-0123"


@pytest.fixture
def record(season, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY_MINE", KEY)
    text = f'{FORM}samples = 2\nkey_env = "MODEL_KEY_MINE"'
    with FakeEndpoint(KEY) as server:
        run("replay", "old", setup_file(tmp_path, text=text, server=server), "--limit", 3)
    return exported("old", tmp_path)


def test_it_verifies_with_the_setup_and_every_call_but_no_address_or_key(record):
    assert record.verdict() == "VERIFIED"
    (setup,) = (each["body"] for each in record.read("setup"))
    assert setup["knows_until"] == "2024-12-31"
    assert tomllib.loads(setup["content"]) == tomllib.loads(
        f'model = "acme/one"\n{FORM}samples = 2'
    )
    assert [each["body"]["entrant"] for each in record.read("forecast")] == [setup["entrant"]] * 3
    assert len(record.read("call")) == 6
    everything = "".join(each.read_text() for each in record.folder.iterdir() if each.is_file())
    for private in (KEY, "MODEL_KEY_MINE", Entrant.objects.get().base_url):
        assert private not in everything


def test_an_altered_or_missing_setup_fails(record):
    changes = [
        lambda rows: rows[0]["body"].update(knows_until="2020-01-01"),
        lambda rows: rows[0]["body"].update(content='model = "acme/one"\n'),
        lambda rows: rows[0].update(salt=None, body=None),
        lambda rows: rows.append(rows[0] | {"id": 99}),
        list.clear,
    ]
    for change in changes:
        assert record.edited("setup", change).verdict().startswith("FAILED: setup.jsonl")
    (record.folder / "setup.jsonl").unlink()
    assert record.verdict().startswith("FAILED: setup.jsonl")


def test_a_rewritten_setup_cannot_extend_the_published_head(record):
    head = record.read("seals")[-1]["hash"]
    forged = record.edited("setup", lambda rows: rows[0]["body"].update(knows_until="2020-01-01"))
    assert "does not extend" in forged.resealed().verdict("--extends", head)


def test_a_setup_slipped_in_after_sealed_forecasts_fails_though_backdated(record, tmp_path):
    triggers.remove(connection)
    try:
        sql(
            "INSERT INTO forecasts_setup (entrant_id, content, recorded_at, knows_until) "
            "SELECT entrant_id, content, recorded_at, '2020-01-01' FROM forecasts_setup"
        )
    finally:
        triggers.install(connection)
    verdict = exported("old", tmp_path).verdict()
    assert verdict.startswith("FAILED: setup.jsonl")
    assert "an entrant with forecasts keeps its setup" in verdict


@pytest.mark.parametrize("most_in_a_seal", [1, 5000])
def test_a_setup_mended_before_its_first_answer_verifies(
    endpoint, season, tmp_path, monkeypatch, most_in_a_seal
):
    with_setup("mine", f'model = "acme/one"\n{CUTOFF}', Competition.objects.get())
    exported("old", tmp_path)
    monkeypatch.setattr(sealing, "MOST_FACTS", most_in_a_seal)
    run("replay", "old", setup_file(tmp_path, text=FORM, server=endpoint), "--limit", 1)
    record = exported("old", tmp_path)
    assert (len(record.read("setup")), len(record.read("forecast"))) == (2, 1)
    assert record.verdict() == "VERIFIED"


def test_live_and_replayed_setups_are_each_sealed_where_they_play(record, openrouter, tmp_path):
    with_setup("mine")
    see(KICKOFF)
    run("predict")
    for slug, briefed in ((LEAGUE, False), ("old", True)):
        export = exported(slug, tmp_path / slug)
        assert ["form" in each["body"]["content"] for each in export.read("setup")] == [briefed]
        assert export.verdict() == "VERIFIED"


@pytest.mark.skipif(not RELEASED, reason="needs the released exports in ../shared")
@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_export_still_verifies(path, tmp_path):
    with ZipFile(path) as archive:
        archive.extractall(tmp_path / "record")
    assert Export(tmp_path / "record", path.with_name("tsa-root.pem")).verdict() == "VERIFIED"
