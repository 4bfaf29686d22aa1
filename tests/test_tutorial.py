"""The tutorial's own commands, with football-data.co.uk and the model on loopback."""

import csv
import re
import shlex
from datetime import date, timedelta
from itertools import permutations
from pathlib import Path

import pytest

from tests.support.football_data import FIRST, SEASON
from tests.support.helpers import by_entrant, run
from tests.support.replay_scene import saying

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")


def season():
    """Thirty matches, of which the last 24 follow the model's cutoff."""
    yield SEASON.splitlines()[0]
    for n, (home, away) in enumerate(permutations("ABCDEF", 2)):
        day = date(2024, 11, 19) + timedelta(days=2 * n)
        sides = f"Town {home},Town {away}"
        yield f"E0,{day:%d/%m/%Y},15:00,{sides},{n % 3},1,{'ADH'[n % 3]},2.2,3.4,3.5,2,4,4"


@pytest.mark.slow
def test_it_goes_from_nothing_to_a_figure(site, endpoint, tmp_path, monkeypatch):
    site.files[FIRST] = "\n".join(season()).encode()
    endpoint.usual = saying(6, 2, 2)
    (tmp_path / "examples" / "setups").mkdir(parents=True)
    for name in set(re.findall(r"examples/setups/\S+", PAGE)):
        served = f"http://{re.search(r'OLLAMA_HOST=(.+)', PAGE)[1]}/v1"
        setup = (ROOT / name).read_text()
        assert served in setup
        (tmp_path / name).write_text(setup.replace(served, endpoint.base_url))
    monkeypatch.chdir(tmp_path)

    printed = [run(*shlex.split(line)) for line in re.findall("^brier-cup (.+)", PAGE, re.M)]

    assert f"It makes {len(endpoint.calls)} calls" in PAGE
    assert {call["model"] for call in endpoint.calls} == {re.search("create (.+)", PAGE)[1]}
    for row in map(by_entrant("standings", "epl").get, ("smol-blind", "smol-form")):
        assert (row["n"], row["official"]["verdict"]) == (20, "undecided")
        assert row["closing_value"]["mean"] == pytest.approx(2.2 * 0.5 - 1)
    assert "+0.1000" in printed[3]
    with (tmp_path / "epl-report" / "forecasts.csv").open() as file:
        bets = {(row["entrant"], row["pick"], row["closing_value"]) for row in csv.DictReader(file)}
    assert bets >= {("smol-form", "home", "0.1"), ("baseline/elo", "", ""), ("market", "", "")}
    named = re.findall("`(epl-report/.+?)`", PAGE)
    assert len(named) == 3
    for name in named:
        assert "smol-form" in (tmp_path / name).read_text(encoding="utf-8")
