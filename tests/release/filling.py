"""Run under a release's own code by `record`: a small install, backed up and exported.

It is the demo's history with two proofs, a bot and a corrected archive. All of it is invented.
"""

import shutil
from pathlib import Path

import django
from opening import run

RESULTS = "kickoff,home,away,home_goals_90,away_goals_90\n2025-04-01T19:00:00Z,Avalon,Brill,{}\n"
FORECASTS = (
    "kickoff,home,away,entrant,p_home,p_draw,p_away,created_at\n"
    "2025-04-01T19:00:00Z,Avalon,Brill,Owl,0.5,0.3,0.2,2025-04-01T08:00:00Z\n"
)


def main():
    from django.conf import settings

    from brier_cup.demo import stage
    from brier_cup.markets.models import TxFixture

    with stage.opened() as play_history:
        if play_history:  # the first release had played it by now
            play_history()
        world = settings.DEMO_WORLD_FILE.read_text()
        settings.TXODDS_API_ORIGIN, settings.SOLANA_RPC_URL = f"{world}/txline", f"{world}/solana"
        settings.TSA_URL = f"{world}/tsa"
        run("sync_odds")
        kept = TxFixture.objects.filter(question__results__isnull=False).order_by("-start_time")
        TxFixture.objects.exclude(pk__in=list(kept.values_list("pk", flat=True)[:2])).delete()
        run("prove")  # a proof does not compress
        run("bot add my-bot")
        Path("forecasts.csv").write_text(FORECASTS)
        for score in ("0,1", "2,1"):
            Path("results.csv").write_text(RESULTS.format(score))
            run("import_archive friendly --results results.csv --forecasts forecasts.csv")
        run("seal")
    for slug in ("demo-cup", "arena", "brier-zero", "friendly"):
        run("export_record", slug, f"stored/export-{slug}")
    run("backup")
    (backup,) = (settings.DATA_DIR / "backups").glob("backup-*")
    shutil.copy(backup, "stored/backup.sqlite3")
    shutil.copy(settings.DATA_DIR / "tsa" / "ca.pem", "stored/tsa-root.pem")


if __name__ == "__main__":
    django.setup()
    main()
