"""`report`: what its files hold, and what it does to a folder."""

import csv
import errno
import json
import os
import re
import threading
import tomllib
from datetime import timedelta
from io import BytesIO
from math import log
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from django.core.management import CommandError
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from brier_cup import __version__
from brier_cup.audit import downloads, zips
from brier_cup.audit.sealing import newest, seal_new
from brier_cup.config import tasks
from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard.reporting import card, escaping, writing
from tests.support import cup, early_scene, leagues
from tests.support.bots import Player, item
from tests.support.general_scene import LOCK, competition, pose, resolve
from tests.support.helpers import by_entrant, run
from tests.support.question_scene import CREDIT, NASTY, say, settled
from tests.support.replay_scene import FORM, saying, setup_file

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


@pytest.fixture
def folder(tmp_path, settings):
    settings.DATA_DIR = tmp_path / "data"
    (settings.DATA_DIR / "staging").mkdir(parents=True)
    return tmp_path / "papers" / "report"


def report(slug, folder):
    run("report", slug, folder)
    with (folder / "forecasts.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def read(folder, name="README.md"):
    return (folder / name).read_text(encoding="utf-8")


def numbers(row, *names):
    return pytest.approx([float(row[name]) for name in names])


def test_a_replayed_season(season, openrouter, folder, tmp_path):
    openrouter.usual = saying(0.5, 0.3, 0.2, cost=0.002)
    seen = setup_file(tmp_path, "seen", "knows_until = 2025-12-31\n")
    run("replay", "old", setup_file(tmp_path, text=FORM), seen, "--include-seen")

    rows = report("old", folder)

    first = next(row for row in rows if row["entrant"] == "mine")
    assert (first["question"], first["outcome"]) == ("Avalon v Brill", "home")
    assert (first["made_at"], first["locks_at"]) == ("2025-01-03T15:00:00Z", "2025-01-04T15:00:00Z")
    assert numbers(first, "p_home", "p_draw", "p_away", "odds_home") == [0.5, 0.3, 0.2, 2.13]
    assert numbers(first, "brier", "skill", "log_score", "rps") == [0.38, 0.43, log(2), 0.145]
    price = (1 / 2.13) / (1 / 2.13 + 1 / 3.57 + 1 / 3.91)
    assert numbers(first, "price_home", "cost_usd") == [price, 0.002]
    assert "halved_brier" not in first
    standings = by_entrant("standings", "old", "--by", "model")
    assert {row["entrant"] for row in rows} == standings.keys() == {"mine", "seen", "market"}
    for slug, standing in standings.items():
        own = [row for row in rows if row["entrant"] == slug]
        assert len(own) == standing["n"] == 8
        assert fmean(float(row["brier"]) for row in own) == pytest.approx(standing["brier"])
        gap = (standing["vs_market"] or {"gap": 0})["gap"]
        assert fmean(float(row["gap"]) for row in own) == pytest.approx(gap)
        assert {row["cautions"] for row in own} == {" ".join(standing["cautions"])}
    for name in ("README.md", "standings.md", "standings.tex"):
        assert f"{standings['mine']['brier']:.4f}" in read(folder, name)
        assert "(replay, may have seen results)" in read(folder, name)
    assert "Joseph Buchdahl" in read(folder)
    assert newest(Competition.objects.get()).hash in read(folder)
    setups = re.findall("```toml\n(.*?)```", read(folder), re.DOTALL)
    assert [tomllib.loads(each).get("briefing") for each in setups] == [["form"], None]
    assert re.findall(r"- \{name: (\w+), dtype", read(folder)) == list(first)


def test_general_questions_have_the_halved_brier_and_say_that_the_price_is_earlier(db, folder):
    settled(yes=0.8, priced=0.4)
    say(void := pose("2"), 0.5)
    resolve(void, "")

    market, owl = report("asked", folder)

    assert (market["entrant"], owl["label_first"], owl["source"]) == ("market", "Yes", "almanac")
    assert numbers(owl, "brier", "halved_brier", "price_first", "gap") == [0.08, 0.04, 0.4, -0.64]
    assert (owl["earlier_price"], owl["rationale"]) == ("True", "It usually does.")
    for name in ("README.md", "standings.tex"):
        assert re.search(r"0\.0800 . 0\.0400 .* against an earlier price", read(folder, name))
        assert not re.search("The Market .* against an earlier", read(folder, name))
        assert CREDIT in read(folder, name)


def test_the_early_read_keeps_its_doubts(db, folder, tmp_path):
    early_scene.build(tmp_path, 60, scores=("1,0",), Seer="0.98,0.01,0.01", Owl=early_scene.HOME)

    rows = report("cup", folder)

    assert {(row["closing_value"], row["untimed"]) for row in rows} == {
        ("0.25", "False"),
        ("", "False"),
    }
    table = [each.split(" | ") for each in read(folder, "standings.md").splitlines()]
    reads = {cells[1].split()[0]: cells[-1] for cells in table if "+0.2500" in "".join(cells)}
    assert reads == {"Seer": "in doubt |", "Owl": "ahead |"}
    assert "sum to at least 1.5." in read(folder)


def test_a_two_way_game(espn, openrouter, folder):
    leagues.play()
    market = next(row for row in report("nba", folder) if row["entrant"] == "market")
    assert numbers(market, "p_home", "odds_away") == [6 / 11, 2]
    assert "p_draw" not in market
    assert "on 1 game," in read(folder)


def test_only_the_forecast_that_scored_is_there_and_nothing_hidden(committed_db, folder):
    played, bot = cup.see(cup.KICKOFF), Player()
    bot.results(item(played, rationale="First thoughts"))
    bot.results(item(played, rationale="Second thoughts"))
    cup.polled_until_now()
    cup.see(cup.KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    bot.results(item(cup.see(cup.KICKOFF, id="2", home="Cray"), rationale="A secret"))

    assert [row["rationale"] for row in report(cup.LEAGUE, folder)] == ["Second thoughts", ""]
    assert not re.search(b"secret|Cray", b"".join(contents(folder).values()))


def test_text_stays_text(db, folder):
    name = '@x | [a](b) <b>\\input{x} 50% & $y_1$ ```\n---\n"}'
    settled(title=NASTY, credit=f"# {name}")
    Entrant.objects.update(name=name)
    Competition.objects.update(name=name)

    assert report("asked", folder)[0]["question"] == f"'{NASTY}"

    _, front, body = read(folder).split("---\n", 2)
    flat = " ".join(name.split())
    assert json.loads(re.search("pretty_name: (.*)", front)[1]) == f"Brier Cup: {flat}"
    shown = MARKDOWN.render(body)
    assert not re.search("<b>|<a ", shown)
    assert shown.count("<h1>") == 1
    assert f">{MARKDOWN.utils.escapeHtml(flat)}</td>" in shown
    for text in (read(folder, "standings.tex"), body.partition("```bibtex")[2]):
        assert r"\textbackslash{}input\textbraceleft{}x\textbraceright{} 50\% \& \$y\_1\$" in text
        assert text.count("{") == text.count("}")
    for figure in writing.FIGURES:
        tags = {each.tag.partition("}")[2] for each in ElementTree.parse(folder / figure).iter()}
        assert "svg" in tags
        assert not tags & {"b", "script"}


@given(st.text("ab1 .)-+=#>*_`[]()<>&;!|~\\\n", min_size=1).filter(str.strip))
@example("1. a")
def test_markdown_shows_what_was_written(text):
    shown = MARKDOWN.utils.escapeHtml(escaping.line(text))
    assert MARKDOWN.render(escaping.paragraph(text)) == f"<p>{shown}</p>\n"
    assert [each.type for each in MARKDOWN.parse(escaping.fenced(text, "toml"))] == ["fence"]


def test_a_repeat_gives_the_same_bytes_until_there_are_new_facts(db, folder, tmp_path):
    settled()
    report("asked", folder)
    first = contents(folder)
    report("asked", folder)
    report("asked", tmp_path / "other")
    assert contents(folder) == contents(tmp_path / "other") == first
    assert sorted(first) == sorted(writing.FILES)
    settled("2", locks_at=LOCK + timedelta(days=1))
    assert len(report("asked", folder)) == 4
    assert newest(competition()).hash in read(folder)


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("name", ["README.md", "notes.txt", ".git"])
def test_a_folder_that_holds_anything_else_is_refused(db, folder, name, earlier):
    settled()
    report("asked", folder) if earlier else folder.mkdir(parents=True)
    (folder / name).write_text("Mine")
    before = contents(folder)
    with pytest.raises(CommandError, match=f"holds {name}, which is no part of a report of asked"):
        run("report", "asked", folder)
    assert contents(folder) == before


def test_other_bad_input(db, folder):
    pose()
    with pytest.raises(CommandError, match="asked has no result yet"):
        run("report", "asked", folder)
    with pytest.raises(CommandError, match="no competition 'typo'"):
        run("report", "typo", folder)
    assert not folder.parent.exists()
    settled("2")
    folder.parent.write_text("A file")
    for path in (folder, folder.parent):
        with pytest.raises(CommandError, match=r"Cannot write a report to .*: Not a directory"):
            run("report", "asked", path)


def test_a_failure_leaves_nothing_half_written(db, folder, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    settled()
    report("asked", earlier := tmp_path / "earlier")
    before = contents(earlier)
    settled("2")
    monkeypatch.setattr(card, "card", full)
    for path in (earlier, folder):
        with pytest.raises(CommandError, match="No space left"):
            run("report", "asked", path)
    assert contents(earlier) == before
    assert {each.name for each in tmp_path.iterdir()} == {"data", "earlier"}


def test_the_site_hands_out_the_same_files(committed_db, client, folder, monkeypatch):
    def download():
        response = client.get("/report/asked.zip")
        for thread in threading.enumerate():
            if thread.name == downloads.JOB:
                thread.join()
        assert "brier-cup-asked-report.zip" in response["Content-Disposition"]
        with ZipFile(BytesIO(response.getvalue())) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    monkeypatch.setattr(downloads, "wake", lambda job, *args: tasks.app.tasks[job](*args))
    monkeypatch.setattr(downloads, "WORKERS_FIRST_SECONDS", 0)
    pose("0")
    assert client.get("/report/asked.zip").status_code == 404
    assert "/report/asked.zip" not in client.get("/record/").text
    settled()
    assert "/report/asked.zip" in client.get("/record/").text
    first = download()
    report("asked", folder)
    assert first == contents(folder)
    assert not zips.path_of(competition()).exists()

    settled("2")
    seal_new(competition())
    assert download() == first
    os.utime(zips.path_of(competition(), writing.REPORT), (0, 0))
    report("asked", folder)
    assert download() == contents(folder) != first


def test_the_citation_file_is_of_this_version():
    cited = (Path(__file__).parents[2] / "CITATION.cff").read_text()
    assert f"\nversion: {__version__}\n" in cited
    assert f"name: {card.AUTHOR}\n" in cited
