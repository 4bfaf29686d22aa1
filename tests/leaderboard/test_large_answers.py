"""Long tables are streamed and large answers compressed quickly, and neither changes a byte."""

import csv
import gc
import gzip
import zlib
from io import StringIO

import pytest
from django.test import RequestFactory
from django.urls import resolve

from benchmarks.generate import generate
from brier_cup.core import tables
from brier_cup.leaderboard.pages import downloads
from brier_cup.maths.board import Board
from tests.support.helpers import rows

pytestmark = pytest.mark.slow

MODEL = "anthropic/claude-opus-5"
TABLES = (
    "/matches/?csv=matches",
    "/calls/?csv=calls",
    "/bankroll/?csv=ledger",
    f"/models/{MODEL}/?csv=record",
    "/arena/markets/?csv=markets",
    "/arena/decisions/?csv=decisions",
)


@pytest.fixture
def season(db):
    generate(0.002, seal=False)


def rows_at_once(monkeypatch, count):
    for module in (tables, downloads):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", count)


def test_a_table_is_the_same_streamed_as_whole(season, client, monkeypatch):
    for address in TABLES:
        rows_at_once(monkeypatch, 10_000)
        whole = client.get(address)
        rows_at_once(monkeypatch, 3)
        streamed = client.get(address)
        assert (whole.streaming, streamed.streaming) == (False, True), address
        assert streamed.getvalue() == whole.content, address
        packed = client.get(address, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed.getvalue()) == whole.content, address
        assert streamed["Content-Disposition"] == whole["Content-Disposition"]


def test_a_compressed_table_can_be_read_from_its_first_piece(season, client, monkeypatch):
    rows_at_once(monkeypatch, 3)
    answer = client.get("/bankroll/?csv=ledger", headers={"Accept-Encoding": "gzip"})
    assert answer["Content-Encoding"] == "gzip"
    assert "Accept-Encoding" in answer["Vary"]
    pieces, unpack = iter(answer), zlib.decompressobj(wbits=31).decompress
    assert unpack(next(pieces)).decode("utf-8-sig").startswith("entrant,kickoff,")
    assert unpack(next(pieces)).count(b"\r\n") == 3


@pytest.mark.parametrize("address", ["/", "/matches/", "/bankroll/", "/api/state", "/feed.atom"])
def test_an_answer_leaves_no_board_for_the_garbage_collector(season, address):
    """One holds tens of megabytes at full scale. Django's test client would keep it."""

    def boards():
        return sum(type(each) is Board for each in gc.get_objects())

    request = RequestFactory().get(address)
    request.resolver_match = resolve(address)
    gc.collect()
    gc.disable()
    try:
        before = boards()
        assert request.resolver_match.func(request).status_code == 200
        assert boards() == before
    finally:
        gc.enable()


def test_the_downloaded_ledger_is_the_commands(season, client):
    text = client.get("/bankroll/?competition=league.1&csv=ledger").getvalue().decode("utf-8-sig")
    printed = [bet for purse in rows("bankroll", "league.1") for bet in purse["ledger"]]
    assert len(printed) > 100
    for found, wanted in zip(csv.DictReader(StringIO(text)), printed, strict=True):
        del found["supplied_times"]
        assert found == {name: "" if wanted[name] is None else str(wanted[name]) for name in found}


def test_a_large_answer_unpacks_to_the_plain_one_and_keeps_its_tag(season, client):
    plain = client.get("/api/state")
    packed = client.get("/api/state", headers={"Accept-Encoding": "gzip"})
    assert len(plain.content) > 100_000 > len(packed.content)
    assert gzip.decompress(packed.content) == plain.content
    assert (packed["Content-Encoding"], packed["ETag"]) == ("gzip", f"W/{plain['ETag']}")
    assert int(packed["Content-Length"]) == len(packed.content)
    assert "Accept-Encoding" in packed["Vary"]
    again = {"Accept-Encoding": "gzip", "If-None-Match": packed["ETag"]}
    assert client.get("/api/state", headers=again).status_code == 304
