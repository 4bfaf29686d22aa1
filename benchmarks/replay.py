"""A whole `replay` against a stand-in for OpenRouter, and Inspect AI on the same prompts."""

import json
import math
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from benchmarks.bench import Figure, timed
from benchmarks.data import seasons
from benchmarks.scratch import DATABASE
from benchmarks.stand_in import CALL_USD, Models
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress
from brier_cup.forecasts.models import Forecast

CALL_SECONDS, AT_ONCE = 1, 100
MOST_OVER_IDEAL, MOST_MEMORY_GROWTH = 1.15, 1.25
LEAST_CALLS, MOST_CALLS = 10, seasons.A_SEASON * seasons.MOST_SEASONS
MODEL, SLUG = "benchmark/model", "league"
SETUP = f'model = "{MODEL}"\nbriefing = ["form"]\nknows_until = {{}}\n'
SPARE_BUDGET_USD = 100
"""Until a price is known, each call in flight reserves what the longest reply would cost."""
INSPECT_RUN = Path(__file__).with_name("inspect_ai_run.py")


def measure(folder: Path, calls: int, inspect: Path | None, say: Progress) -> Iterator[Figure]:
    """`folder` is empty and disposable. `inspect` is a Python that has Inspect AI."""
    if not LEAST_CALLS <= calls <= MOST_CALLS:
        raise Refused(f"--calls is from {LEAST_CALLS} to {MOST_CALLS:,}.")
    rival = f"Inspect AI {_version(inspect)}" if inspect else "Inspect AI"
    _prepare(folder, calls)
    say(f"Imported {calls:,} matches.")

    with Models([MODEL], CALL_SECONDS) as models:
        _, tenth_peak = _replay(folder, models, calls // 10)
        seconds, peak = _replay(folder, models, calls)
        ideal = math.ceil(calls / AT_ONCE) * CALL_SECONDS
        note = f"{models.most_in_flight} at a time; the ideal is {ideal:g} s"
        what = f"Replaying {calls:,} matches with `form` at {CALL_SECONDS} s a call"
        yield Figure.at_most(what, seconds, ideal * MOST_OVER_IDEAL, "s", note)
        note = f"{peak:.0f} MB against {tenth_peak:.0f} MB"
        what = f"Its peak memory, against that of {calls // 10:,} calls"
        yield Figure.at_most(what, peak / tenth_peak, MOST_MEMORY_GROWTH, "×", note)

        what = f"Its time, against that of {rival}"
        if inspect is None:
            yield Figure(what, "not measured: give --inspect", "≤ 1 ×")
            return
        theirs, their_peak = _inspect(folder, models, inspect)
        note = f"Inspect: {theirs:.1f} s, {their_peak:.0f} MB, {models.most_in_flight} at a time"
        yield Figure.at_most(what, seconds / theirs, 1, "×", note)


def _prepare(folder: Path, matches: int) -> None:
    file = folder / "league.csv"
    (folder / "form.toml").write_text(SETUP.format(seasons.write(file, matches)))
    with patch.dict(os.environ, BRIER_DATA_DIR=str(folder / "imported")):
        timed("-m", "brier_cup", "import_football_data", SLUG, str(file))


def _replay(folder: Path, models: Models, calls: int) -> tuple[float, float]:
    """Each size starts from the same archive, so that only the number of calls differs."""
    data = shutil.copytree(folder / "imported", folder / f"replayed-{calls}")
    pointed = {
        "BRIER_DATA_DIR": str(data),
        "OPENROUTER_BASE_URL": f"{models.url}/v1",
        "OPENROUTER_API_KEY": "simulated-key",
        "MODEL_CONCURRENCY": str(AT_ONCE),
    }
    limits = f"--limit={calls}", f"--budget={calls * CALL_USD + SPARE_BUDGET_USD:.2f}"
    models.forget()
    with patch.dict(os.environ, pointed):
        cost = timed("-m", "brier_cup", "replay", SLUG, str(folder / "form.toml"), *limits)
    _check("The replay", models, calls)
    with closing(sqlite3.connect(data / DATABASE)) as database:
        query = f"SELECT COUNT(call_id) FROM {Forecast._meta.db_table}"
        (stored,) = database.execute(query).fetchone()
    if stored != calls:
        raise Refused(f"The replay stored {stored:,} forecasts of {calls:,}.")
    return cost


def _version(python: Path) -> str:
    asking = "from importlib.metadata import version; print(version('inspect-ai'))"
    try:
        return (
            subprocess.check_output([python, "-c", asking], stderr=subprocess.PIPE).decode().strip()
        )
    except (OSError, subprocess.CalledProcessError):
        raise Refused(f"--inspect takes a Python that has inspect-ai, not {python}.") from None


def _inspect(folder: Path, models: Models, python: Path) -> tuple[float, float]:
    """It is given the prompts that the stand-in last received."""
    prompts, file = models.prompts, folder / "prompts.jsonl"
    file.write_text("".join(json.dumps({"input": each}) + "\n" for each in prompts))
    arguments = file, f"{models.url}/v1", MODEL, AT_ONCE, folder / "logs"
    models.forget()
    with patch.dict(os.environ, HOME=str(folder)):  # where it keeps its traces
        cost = timed(str(INSPECT_RUN), *map(str, arguments), python=str(python))
    _check("Inspect AI", models, len(prompts))
    if sorted(models.prompts) != sorted(prompts):
        raise Refused("Inspect AI sent other prompts than the replay did.")
    return cost


def _check(who: str, models: Models, calls: int) -> None:
    if len(models.prompts) != calls or models.most_in_flight > AT_ONCE:
        raise Refused(
            f"{who} made {len(models.prompts):,} calls, {models.most_in_flight} at a time, "
            f"in place of {calls:,}, up to {AT_ONCE} at a time."
        )
