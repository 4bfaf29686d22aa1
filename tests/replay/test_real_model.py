"""A real model on a real season. It runs only when asked to, with a server on loopback:

TEST_MODEL_URL=http://127.0.0.1:8080/v1 pytest tests/replay/test_real_model.py

TEST_MODEL_NAME is the server's name for the model, if that is not smollm2-360m.
"""

import os
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import tomli_w

from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts.models import Forecast
from tests.support.helpers import SHARED, by_entrant, needs_shared, run

URL = os.environ.get("TEST_MODEL_URL", "")
NAME = os.environ.get("TEST_MODEL_NAME") or "smollm2-360m"
EXAMPLES = Path(__file__).parents[2] / "examples" / "setups"
SETUPS, MATCHES = ("smol-blind", "smol-form"), 3

pytestmark = [
    needs_shared,
    pytest.mark.skipif(
        urlsplit(URL).hostname not in ("127.0.0.1", "::1", "localhost"),
        reason="needs TEST_MODEL_URL, an OpenAI-style server on loopback",
    ),
]


def test_a_real_model_forecasts_a_seasons_last_matches_blind_and_with_form(committed_db, tmp_path):
    run("import_football_data", "epl", SHARED / "football-data/E0-2025-26.csv", "--no-baselines")
    paths = [tmp_path / f"{name}.toml" for name in SETUPS]
    for path in paths:
        example = tomllib.loads((EXAMPLES / path.name).read_text())
        path.write_text(tomli_w.dumps(example | {"base_url": URL, "model": NAME}))
    # The last round kicks off together, so --since alone would ask about all ten.
    since = Fixture.objects.order_by("-kickoff")[MATCHES - 1].kickoff

    printed = run("replay", "epl", *paths, "--since", since.isoformat(), "--limit", MATCHES)

    table = by_entrant("standings", "epl")
    for name in SETUPS:
        assert f"{name}: {MATCHES} valid of {MATCHES} asked" in printed
        assert (table[name]["n"], table[name]["vs_market"]["n"]) == (MATCHES, MATCHES)
        assert 0 < table[name]["brier"] < 2
        for forecast in Forecast.objects.filter(entrant__slug=name):
            assert sum(map(float, forecast.probabilities.values())) == pytest.approx(1)
            assert ("Form of " in forecast.call.prompt.full_text) == (name == "smol-form")
    assert "smol-blind (replay) v smol-form (replay)" in printed
