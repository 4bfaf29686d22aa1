"""Run by `brier-cup shell`: fills a SQLite install, and writes down what it shows."""

import json
from pathlib import Path

from django.contrib.auth.models import Permission, User

from brier_cup.backoffice.models import SentForm
from brier_cup.bots import registry
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Lab, ModelCall
from tests.support import arena_scene
from tests.support.api import play_the_cup, state_probabilities
from tests.support.cup import LEAGUE
from tests.support.factories import LabFactory
from tests.support.helpers import rows, run

AWKWARD = {"z": [1e22, -1.5e16, 1e-7, 1.0, 10**30, None], "a": 'x\t\\N "1e+16"\n é'}
CHAINS = LEAGUE, "old", Competition.ARENA


def shown():
    reports = [(name, slug) for name in ("standings", "bankroll") for slug in (LEAGUE, "old")]
    printed = [run(*each, "--json") for each in (*reports, ("matches", LEAGUE))]
    return [*printed, rows("cohorts")]  # parsed, as jsonb has its own order for a cohort's rules


def call_with(parameters):
    call = ModelCall.objects.filter(question__competition__slug=LEAGUE).values().first()
    del call["id"], call["recorded_at"]
    ModelCall.objects.create(**call | {"parameters": parameters, "cost": "0.010"})


def build(folder=Path()):
    run("migrate")
    state_probabilities(arena_scene.build().rounds[0], arena_scene.ONE)
    play_the_cup(folder)
    call_with(AWKWARD)
    User.objects.create_user("ann").user_permissions.add(Permission.objects.get(codename="add_lab"))
    _, token = registry.add("owl")
    SentForm.objects.create(key="sent", salt="salt", location="/admin/")
    last_id = LabFactory(name="Gone").pk
    Lab.objects.filter(pk=last_id).delete()
    for slug in CHAINS:
        run("export_record", slug, folder / "before" / slug)
    (folder / "was.json").write_text(json.dumps([shown(), token, last_id]))
