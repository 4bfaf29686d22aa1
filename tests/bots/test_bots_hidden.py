"""Until the lock, nothing that anyone else can read depends on what a bot has said."""

import json
import re
from html import unescape
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.contrib import admin
from django.urls import reverse

from brier_cup.audit import export
from brier_cup.audit.models import SealedFact
from brier_cup.bots import registry
from brier_cup.core.db import database_now
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Forecast
from brier_cup.sealed.format import fact_hash
from tests.support.bots import Player, finish, item, pose
from tests.support.cup import KICKOFF, LEAGUE, MATCH, forecast, see
from tests.support.factories import LockFactory
from tests.support.helpers import eventually, in_hours, run

pytestmark = pytest.mark.django_db

CHANCES, WHY = [0.871313, 0.047777, 0.08091], "Xyzzy says so"
SECRET = re.compile(r"Xyzzy|0\.8713|\b87(\.1\d*)?%")
SLUGS = LEAGUE, Competition.ZERO


def crawl(client):
    """Each page and spreadsheet that a link leads to. The sorts and filters of a page are alike."""
    found, queue = {}, ["/", MATCH, "/models/bot/ada/", "/compare/?a=bot/ada&b=market"]
    for link in queue:
        path = link.partition("?")[0]
        key = " ".join([path, *re.findall(r"csv=[\w-]+", link)])
        if key in found or path.startswith(("/static", "/admin", "/api")) or path.endswith(".zip"):
            continue
        found[key] = client.get(link).text
        for href in map(unescape, re.findall(r'href="([/?][^"#]*)', found[key])):
            queue.append(path + href if href.startswith("?") else href)
    return found


def routes(client, schema):
    """Every GET in the schema, with each id that the bot's forecasts could have."""
    first = Forecast.everything.earliest("id").pk
    paths = [path for path, methods in schema["paths"].items() if "get" in methods]
    paths = [path for path in paths if "{" not in path and path != "/api/schema"]
    paths += [f"/api/forecasts/{pk}" for pk in range(first, first + 6)]
    paths += [f"/api/matches/{LEAGUE}/1", "/api/models/bot/ada", "/api/forecasts?entrant=bot/ada"]
    paths += [f"/api/competitions/{LEAGUE}", "/api/head-to-head?a=bot/ada&b=market"]
    return {path: client.get(path).text for path in paths}


def reports():
    commands = [(name, LEAGUE) for name in ("matches", "standings", "bankroll")]
    return {" ".join(each): run(*each, "--json") for each in commands}


def admin_pages(client):
    paths = ["/admin/", "/api/admin/stats", "/admin/forecasts/forecast/?q=says"]
    for model in admin.site._registry:
        listed = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        shown = model._base_manager.order_by("-pk")
        shown = shown.filter(kind="forecast") if model is SealedFact else shown
        some = shown[: 4 if model in (Forecast, SealedFact) else 1]
        paths += [listed, *(f"{listed}{each.pk}/change/" for each in some)]
    return {path: client.get(path).text for path in paths}


def records(client, folder):
    """The exports, which must verify, and the downloads."""
    found = {}
    for slug in SLUGS:
        run("export_record", slug, folder / slug)
        assert "VERIFIED" in run("verify_record", folder / slug)
        found |= {f"{slug}/{each.name}": each.read_text() for each in (folder / slug).iterdir()}
        export.zip_file(Competition.everything.get(slug=slug))
        with ZipFile(BytesIO(client.get(f"/record/{slug}.zip").getvalue())) as packed:
            found |= {
                f"{slug}.zip/{name}": packed.read(name).decode() for name in packed.namelist()
            }
    return found


def percentages(texts):
    """An average, or the width of a bar, would move without showing the bot's own numbers."""
    return {name: re.findall(r"[\d.]+%|\b0\.\d+", text) for name, text in texts.items()}


@pytest.mark.slow
def test_a_forecast_is_hidden_everywhere_until_its_lock(
    client, admin_client, tmp_path, monkeypatch
):
    monkeypatch.setattr(export, "REBUILD_SECONDS", 0)
    monkeypatch.setattr("brier_cup.audit.downloads.ask_for", lambda *_: None)  # built in `records`
    ada, bob, schema = Player(), Player("bob"), client.get("/api/schema").json()
    earlier = see(KICKOFF, id="0")
    forecast(earlier, 0.5, 0.3, 0.2)
    ada.results(item(earlier))
    finish(id="0")
    match, own = see(KICKOFF), pose(Competition.ZERO, KICKOFF)
    forecast(match, 0.4, 0.3, 0.3)
    bob.results(item(match))

    def public():
        return {**crawl(client), **routes(bob, schema), **reports()}

    before = public()
    posted = ada.results(
        item(match, CHANCES, rationale=WHY),
        {"question": own.pk, "probabilities": CHANCES, "rationale": WHY},
    )
    receipts = [each["receipt"] for each in posted]
    during = public()
    assert len(during) > 50
    assert percentages(during) == percentages(before)
    during |= records(client, tmp_path) | admin_pages(admin_client)
    assert [name for name, text in during.items() if SECRET.search(text)] == []
    for secret in (ada.token, *(each["salt"] for each in receipts)):
        assert [name for name, text in during.items() if secret in text] == []
    assert SECRET.search(ada.get("/api/questions").text)

    finish()
    now = database_now()
    LockFactory(question=own, locks_at=now, final=True)
    after = public() | records(client, tmp_path) | admin_pages(admin_client)
    assert {name for name, text in after.items() if SECRET.search(text)} >= {
        *(MATCH, "/api/state", "/api/forecasts", f"/api/forecasts/{receipts[0]['id']}"),
        *(f"matches {LEAGUE}", "/admin/forecasts/forecast/", f"{LEAGUE}.zip/forecast.jsonl"),
    }
    for slug, receipt in zip(SLUGS, receipts, strict=True):
        sealed = {key: receipt[key] for key in ("kind", "id", "salt", "body")}
        assert receipt["hash"] == fact_hash(**sealed)
        assert receipt["hash"] in during[f"{slug}/forecast.jsonl"]
        facts = map(json.loads, after[f"{slug}/forecast.jsonl"].splitlines())
        (fact,) = (each for each in facts if each["hash"] == receipt["hash"])
        assert fact.items() >= sealed.items()


def test_a_postponed_match_keeps_it_hidden_past_the_old_kickoff(client, tmp_path):
    bot, _ = registry.add("owl")
    kickoff = in_hours(0.2 / 3600)
    forecast(see(kickoff), 1, 0, 0, by=bot.slug, rationale="My secret.")
    see(kickoff, "POSTPONED")
    eventually(lambda: in_hours(0) > kickoff)
    assert client.get("/api/forecasts").json()["count"] == 0
    run("export_record", LEAGUE, tmp_path)
    assert "My secret." not in (tmp_path / "forecast.jsonl").read_text()
    assert "Hidden: 1 fact" in run("verify_record", tmp_path)

    see(kickoff, "CANCELLED")
    assert "My secret." in client.get("/api/forecasts").text
