"""The export: what it holds, what it withholds, and where it agrees to write."""

import json
from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.management import CommandError
from django.db import connection

from brier_cup.arena import survey
from brier_cup.audit import export
from brier_cup.core import triggers
from brier_cup.forecasts.models import Entrant, Forecast, Prompt
from brier_cup.forecasts.predict import predict
from brier_cup.markets.models import PolyMarket
from brier_cup.sealed import format
from tests.support import arena_scene
from tests.support.cup import KICKOFF, LEAGUE, forecast, model, play, see
from tests.support.exports import contents
from tests.support.factories import ModelCallFactory
from tests.support.helpers import in_hours, rows, run

pytestmark = pytest.mark.django_db

EVEN = 0.4, 0.3, 0.3


def exported(folder, slug=LEAGUE):
    run("export_record", slug, folder)
    return contents(folder)


def lines(files, kind):
    return [json.loads(line) for line in files[f"{kind}.jsonl"].splitlines()]


def test_an_export_repeats_exactly_and_then_only_appends(openrouter, tmp_path):
    model()
    play()
    first = exported(tmp_path / "a")
    assert first.keys() == set(format.FILES)
    assert exported(tmp_path / "a") == exported(tmp_path / "b") == first

    play("2", (0, 0))
    second = exported(tmp_path / "a")
    assert all(second[name].startswith(first[name]) for name in first if name.endswith(".jsonl"))
    listed = [tuple(each) for seal in lines(second, "seals") for each in seal["facts"]]
    assert sorted(listed) == sorted(
        (kind, each["id"], format.fact_hash(kind, each["id"], each["salt"], each["body"]))
        for kind in format.KINDS
        for each in lines(second, kind)
    )

    published = json.loads(second[format.PUBLISHED])
    assert set(published) == {*format.PUBLISHED_FIELDS, *format.VALUE_TABLES}
    for by in ("lab", "model"):
        assert [
            (row["entrant"], float(row["brier"])) for row in published[f"standings_by_{by}"]
        ] == [(row["entrant"], row["brier"]) for row in rows("standings", LEAGUE, "--by", by)]
    (ours,), (theirs,) = published["bankrolls"], rows("bankroll", LEAGUE)
    assert ours["bets"] == theirs["bets"]
    assert float(ours["bankroll"]) == pytest.approx(float(theirs["bankroll"]))


def test_a_forecast_and_its_call_are_hidden_until_the_lock(openrouter, tmp_path):
    model()
    see(KICKOFF)
    predict()
    before = exported(tmp_path)
    assert not any(b"Home form" in text for text in before.values())
    see(KICKOFF, "FIRST_HALF", minute=1)
    assert not any(b"Home form" in text for text in exported(tmp_path).values())
    see(KICKOFF, "FIRST_HALF", minute=2)
    after = exported(tmp_path)
    for kind in format.HIDEABLE:
        (hidden,), (shown,) = lines(before, kind), lines(after, kind)
        body = format.hidden_body(kind, shown["id"], shown["salt"], shown["body"])
        assert hidden == {**shown, "salt": None, "body": body}
        assert set(body or ()) <= {"question", "content"}
        assert "Home form" in str(shown["body"])


def test_the_arena_publishes_cash_and_hides_an_open_survey(tmp_path, settings):
    settings.OPENROUTER_API_KEY = "unused"
    scene = arena_scene.build()
    cash = json.loads(exported(tmp_path, "arena")[format.PUBLISHED])["cash"]
    assert [Decimal(each["cash"]) for each in cash[:3]] == [11_050, 9_350, 9_700]

    PolyMarket.objects.update(ends_at=in_hours(48))
    posed = survey.pose(scene.rounds[-1])
    errand = survey.errands(posed)[0]
    failed = ModelCallFactory(
        entrant=errand.entrant,
        purpose=errand.purpose,
        errand=errand.key,
        prompt=Prompt.of(errand.prompt),
        outcome="malformed",
        charged=0,
    )
    calls = lines(exported(tmp_path, "arena"), "call")
    assert [each["id"] for each in calls if not each["body"]] == [failed.pk]


@pytest.mark.parametrize("change", ["no longer has its hash", "is gone"])
def test_a_fact_changed_behind_the_triggers_stops_the_export(committed_db, tmp_path, change):
    made = forecast(see(KICKOFF), *EVEN)
    earlier = exported(tmp_path)
    triggers.remove(connection)
    Forecast.objects.all().delete() if change == "is gone" else Forecast.objects.update(asking=3)
    Entrant.objects.update(name="Renamed")
    with pytest.raises(CommandError, match=f"forecast {made.pk} of seal 1 {change}"):
        exported(tmp_path)
    assert contents(tmp_path) == earlier


def test_it_writes_only_over_its_own_chain(tmp_path):
    see(KICKOFF), see(KICKOFF, league="test.2")
    (tmp_path / ".git").mkdir()
    exported(tmp_path)
    (tmp_path / "LICENSE").write_text("Mine")
    earlier = exported(tmp_path)
    assert earlier["LICENSE"] == b"Mine"
    assert (tmp_path / ".git").is_dir()
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "README.md").write_text("Mine")
    for slug, folder, cause in (
        ("test.2", tmp_path, "does not continue"),
        (LEAGUE, tmp_path / "other", "holds README.md"),
        (LEAGUE, tmp_path / "LICENSE", "Not a directory"),
        ("nope", tmp_path, "no competition 'nope'"),
    ):
        with pytest.raises(CommandError, match=cause):
            exported(folder, slug)
    assert contents(tmp_path) == earlier


def test_the_download_is_the_export_rebuilt_once_a_minute(tmp_path, monkeypatch):
    match = see(KICKOFF)
    packed = export.zipped(match.competition)
    with ZipFile(BytesIO(packed)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == exported(tmp_path)
    forecast(match, *EVEN)
    assert export.zipped(match.competition) == packed
    monkeypatch.setattr(export, "REBUILD_SECONDS", 0)
    assert packed != export.zipped(match.competition) == export.zipped(match.competition)


def test_a_download_is_streamed_and_not_rebuilt_unchanged(client, monkeypatch):
    match = see(KICKOFF)
    monkeypatch.setattr(export, "REBUILD_SECONDS", 0)
    kept = export.zip_file(match.competition)
    file = kept.stat().st_ino
    export.zip_file(match.competition)
    monkeypatch.undo()
    response = client.get(f"/record/{LEAGUE}.zip", headers={"Accept-Encoding": "gzip"})
    assert b"".join(response.streaming_content) == kept.read_bytes()
    assert (response["Content-Type"], kept.stat().st_ino) == ("application/zip", file)
