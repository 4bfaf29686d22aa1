"""Running this folder's scripts against a tree of the source, with nothing of the operator's."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SERVICES = (
    *("ESPN_BASE_URL", "OPENROUTER_BASE_URL", "TXODDS_API_ORIGIN", "SOLANA_RPC_URL"),
    *("POLYMARKET_GAMMA_URL", "POLYMARKET_CLOB_URL", "TSA_URL", "FOOTBALL_DATA_URL"),
    "FORECASTBENCH_URL",
)


def run_script(name, *args, tree, folder, given=None, **settings):
    env = dict.fromkeys(SERVICES, "http://127.0.0.1:0") | {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(tree),
        "DJANGO_SETTINGS_MODULE": "brier_cup.config.settings",
        "BRIER_DATA_DIR": str(folder / "data"),
        **settings,
    }
    command = [sys.executable, HERE / name, *args]
    subprocess.run(command, env=env, cwd=folder, input=json.dumps(given).encode(), check=True)


def open_backup(backup, asked, folder, tree=ROOT):
    """What that tree shows of the backup. Its exports are left in `exports`."""
    run_script("opening.py", backup, tree=tree, folder=folder, given=asked)
    return json.loads((folder / "shown.json").read_text())
