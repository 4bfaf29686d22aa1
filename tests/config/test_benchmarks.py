import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from benchmarks.data import seasons
from benchmarks.generate import generate
from brier_cup.arena import ledger, portfolios, survey
from brier_cup.arena.models import Agent, Trade
from brier_cup.audit import chains, export, sealing
from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import PolyMarket
from brier_cup.sealed.verify import verify
from brier_cup.settlement import results
from brier_cup.settlement.archive.football_data.reading import read_download
from brier_cup.settlement.record import Record

pytestmark = pytest.mark.slow


def test_the_generated_record_is_one_that_the_product_could_have_left(db, tmp_path):
    generate(0.004)

    assert (Fixture.objects.count(), PolyMarket.objects.count()) == (40, 20)
    assert set(Competition.everything.values_list("kind", flat=True)) == {"demo", "archive"}
    assert Forecast.everything.filter(market="regulation").count() == pytest.approx(780, abs=25)
    standings = Record(list(Competition.objects.filter(kind="demo"))).standings()
    assert len(standings) == 21  # with The Market
    assert {row.n for row in standings if row.entrant.kind != "bot"} == {37}

    assert not results.unsettled().exists()
    assert (ledger.pay_out(), survey.settle()) == (0, 0)
    assert Trade.objects.filter(kind="payout").exists()
    held = portfolios.load(Agent.objects.all())
    assert len(held) == 24
    for agent in Agent.objects.all():
        assert held[agent.pk].cash >= 0
        charted = agent.valuations.latest("at").value
        assert abs(charted - held[agent.pk].value) < Decimal("0.001")

    for competition in chains.every():
        assert sealing.seal_new(competition) == 0
        head = export.export(competition, tmp_path / competition.slug)
        assert verify(tmp_path / competition.slug).hash == head.hash

    with pytest.raises(Refused, match="not empty"):
        generate(0.004)


def test_in_a_generated_season_each_side_hosts_each_other_once(tmp_path):
    before = seasons.write(tmp_path / "league.csv", 400)

    league = read_download(tmp_path / "league.csv")

    assert Counter(row.season for row in league.matches) == {2023: 380, 2024: 20}
    assert len({(row.season, row.match.home, row.match.away) for row in league.matches}) == 400
    assert before < min(row.match.kickoff for row in league.matches).date()
    assert all(league.odds)


def replay_benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks", "replay", *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])


def test_the_replay_benchmark_runs_and_says_what_it_did_not_measure():
    done = replay_benchmark("--calls=10")

    assert done.returncode == 0, done.stderr
    time, memory, rival = done.stdout.splitlines()[2:]
    assert "Replaying 10 matches" in time
    assert "≤ 1.15 s" in time
    assert "MB against" in memory
    assert rival.endswith("Inspect AI | not measured: give --inspect | ≤ 1 × |  |")


def test_it_refuses_a_python_without_inspect_before_any_work(tmp_path):
    done = replay_benchmark(f"--inspect={tmp_path}")

    assert done.returncode == 1
    assert done.stderr == f"--inspect takes a Python that has inspect-ai, not {tmp_path}.\n"
