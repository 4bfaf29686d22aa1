"""The pages, the API and the `bankroll` command state the same bets."""

import csv
from decimal import Decimal
from math import fsum

import numpy as np

from brier_cup.maths.purse import cents
from tests.support.archives import import_season
from tests.support.helpers import by_entrant

MONEY = "stake", "pnl", "bankroll_after"


def money(bets):
    return [[float(bet[name]) for name in MONEY] for bet in bets]


def test_a_ledger_is_the_same_to_the_cent_wherever_it_is_read(db, client, tmp_path):
    # Owl wins trillions, where floating point and decimals part. Mole runs out of money.
    import_season(tmp_path, 180, Owl="0.9,0.05,0.05", Mole="0.05,0.05,0.9", Hen="0.42,0.29,0.29")
    printed = by_entrant("bankroll", "cup")
    assert printed["Owl"]["bankroll"] > 1e13
    assert printed["Mole"]["ledger"][-1]["reason"] == "stake under 0.5"

    def download(path):
        text = client.get(path, {"competition": "cup", "csv": "ledger"}).getvalue()
        return list(csv.DictReader(text.decode("utf-8-sig").splitlines()))

    everyone = download("/bankroll/")
    for slug in ("Owl", "Mole", "Hen"):
        row = printed[slug]
        asked = {"competition": "cup", "entrant": slug, "page_size": 200}
        served = client.get("/api/bets", asked).json()["results"]
        listed = [bet for bet in everyone if bet["entrant"] == slug]
        assert len(served) == 180
        for bets in (served, listed, download(f"/models/{slug}/")):
            assert money(bets) == money(row["ledger"])
        assert row["bankroll"] == served[-1]["bankroll_after"]
        if slug != "Owl":
            assert row["staked"] == round(fsum(bet["stake"] for bet in served), 2)


def test_half_a_cent_goes_as_it_does_from_decimals_whatever_the_noise():
    halves = [Decimal(n) / 1000 for n in range(-20_005, 2_000_000, 1010)]
    wanted = [round(float(each), 2) for each in halves]
    for noise in (1 - 1e-14, 1, 1 + 1e-14):
        assert cents(np.array(halves, float) * noise).tolist() == wanted
