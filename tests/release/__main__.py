"""`python -m tests.release COMMIT`: record what a release stores and offers, by its own code."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.release import snapshot
from tests.release.running import HERE, ROOT, open_backup, run_script

MODEL, OTHER = "lantern/owl-3", "foundry/heron-2"
ASKED = {
    "reports": [
        *("standings demo-cup", "standings demo-cup --by model", "standings friendly"),
        f"standings demo-cup --versus {MODEL} {OTHER}",
        *("bankroll demo-cup", "bankroll friendly --ledger", "matches demo-cup", "cohorts"),
        *("roster list", "baselines list", "bot list"),
    ],
    "api_fields": [
        f"/api/{route}"
        for route in (
            *("state", "leaderboard", "record", "competitions", "competitions/demo-cup"),
            *(f"models/{MODEL}", f"head-to-head?a={MODEL}&b={OTHER}", "matches"),
            *("matches/demo-cup/9057", "forecasts", "forecasts/600", "bets", "calls/1"),
            *("cohorts", "cohorts/1", "markets", "decisions/recent", "performance-data"),
        )
    ],
    "pages": ["/", f"/compare/?a={MODEL}&b={OTHER}"],  # where the search for tables starts
    "exports": [],
    "surface": None,
}


def _anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def record(commit, scratch):
    tree, stored = scratch / "source", scratch / "stored"
    tree.mkdir()
    source = subprocess.check_output(["git", "archive", commit, "brier_cup"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", tree], input=source, check=True)
    run_script("filling.py", tree=tree, folder=scratch, DEMO_MODE="1")
    shown = open_backup(stored / "backup.sqlite3", ASKED, scratch, tree)
    if silent := [address for address, fields in shown["api_fields"].items() if not fields]:
        sys.exit(f"{commit} does not answer {', '.join(silent)}.")

    (HERE / commit).mkdir(exist_ok=True)
    (HERE / commit / "surface.txt").write_text(snapshot.written(shown.pop("surface")))
    (stored / "expected.json").write_text(json.dumps(shown))
    with tarfile.open(HERE / commit / "stored.tar.xz", "w:xz", preset=9) as archive:
        archive.add(stored, ".", filter=_anonymous)


if __name__ == "__main__":
    (commit,) = sys.argv[1:]
    with TemporaryDirectory() as scratch:
        record(commit, Path(scratch))
