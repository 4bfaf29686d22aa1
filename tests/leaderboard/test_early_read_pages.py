"""Closing-line value, as the pages tell it."""

import re

import pytest

from brier_cup.leaderboard import early
from brier_cup.maths.closing import ASSUMPTION, FLATTERED
from tests.support.early_scene import AWAY, HOME, build
from tests.support.helpers import run, words

pytestmark = pytest.mark.django_db


def test_an_undecided_answer_gains_a_second_line(client, tmp_path):
    build(tmp_path, Owl=HOME, Crow=AWAY)
    for address in ("/", "/embed/"):
        said = words(client.get(address))
        assert "Not yet" in said
        assert "Owl is ahead. Its picks gain 25.0% on average over 40 bets" in said
        assert "+25.0% ahead, on 40" in said
        assert "−37.5% behind, on 40" in said
        assert ASSUMPTION in said
        assert FLATTERED not in said


def test_it_never_sets_the_rank(client, tmp_path):
    build(tmp_path, scores=("0,1", "1,0", "0,1"), Owl=HOME, Crow=AWAY)
    table = client.get("/").context["standings"]
    reads = [(row["name"], row[early.VALUE]["verdict"]) for row in table if row[early.VALUE]]
    assert reads == [("Crow", "behind"), ("Owl", "ahead")]


def test_a_decided_answer_stands_alone_and_the_column_keeps_its_assumption(client, tmp_path):
    build(tmp_path, 60, scores=("1,0",), Crow="0.05,0.05,0.9")
    for address in ("/", "/embed/"):
        page = client.get(address)
        assert page.context["headline"].answer == "No"
        assert 'class="early"' not in page.text
        assert ASSUMPTION in words(page)


def test_an_entrant_in_doubt_is_never_the_answer(client, tmp_path):
    build(tmp_path, 60, scores=("1,0",), Seer="0.98,0.01,0.01", Owl=HOME)
    page = client.get("/")
    assert "Owl is ahead. Its picks" in words(page)
    assert "+25.0% in doubt, on 60" in words(page)
    assert "which proves nothing, as it may have known" in words(client.get("/labs/Seer/"))
    printed = run("standings", "cup")
    assert re.search(r"Seer: .* over 60 bets, in doubt\n", printed)
    assert re.search(r"Owl: .* over 60 bets, ahead\n", printed)


def test_an_entrants_page_has_a_sentence_and_a_chart_or_the_reason_for_neither(client, tmp_path):
    build(tmp_path, late=["Sloth"], Crow=AWAY, Sloth="0.7,0.2,0.1")
    crow = client.get("/labs/Crow/")
    assert "lose 37.5% on average over 40 bets, more than luck can explain" in words(crow)
    assert crow.context["early_chart"].curves[0].end_value == "−37.5%"
    assert ASSUMPTION in words(crow)

    sloth = client.get("/labs/Sloth/")
    assert "the forecasts met no price earlier than the closing line" in words(sloth)
    assert "svg=early-read" not in sloth.text
    assert "on average" not in words(sloth)
    assert "no early price" in words(client.get("/"))
    assert 'id="early"' not in client.get("/models/market/").text


def rival(name, verdict, mean, n=100, untimed=0):
    value = {"n": n, "mean": mean, "verdict": verdict, "untimed": untimed}
    return name, {"kind": "model", "official": {"verdict": "undecided"}, early.VALUE: value}


def test_the_second_line_owns_up_to_a_baseline_that_would_contradict_it():
    model, elo = rival("A", "undecided", 0.01), rival("Elo", "ahead", 0.1)[1] | {"kind": "baseline"}
    read = early.of_field([model], [model[1], elo])
    assert read.because.endswith("which could be luck. That leaves out the baselines.")


@pytest.mark.parametrize(
    ("others", "said"),
    [
        ([], "A is behind. Its picks lose 2.0% on average over 100 bets"),
        ([("B", "behind", -0.1)], "all 2 entrants that have one are behind. Even the picks of A"),
        ([("B", "undecided", 0.01)], "nobody is ahead, and 1 is behind. The picks of B do best"),
        ([("B", "undecided", 0.9, 2)], "nobody is ahead, and 1 is behind. Among those with 30"),
        ([("B", "ahead", 0.1), ("C", "ahead", 0.2)], "C is ahead, as is 1 other. Its picks gain"),
    ],
)
def test_the_second_line_sums_up_the_field(others, said):
    read = early.of_field([rival("A", "behind", -0.02, untimed=1), *(rival(*x) for x in others)])
    assert read.because.startswith(f"judged by the closing line, {said}")
    assert read.caveats == f"{ASSUMPTION} {FLATTERED}"
