"""The sentence, the plot, the table and every other reader give one answer."""

import json
import random
import re
from html import unescape
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard.headline import headline
from brier_cup.leaderboard.templatetags.cup import roughly, signed
from brier_cup.maths.standings import Member, Standing
from brier_cup.maths.verdict import Comparison, at_level, matches_needed, official
from brier_cup.sealed import format
from brier_cup.sealed.failure import Failed
from brier_cup.sealed.verify import verify
from brier_cup.settlement.record import Record
from tests.support.archives import file_options, forecast, line, result
from tests.support.helpers import by_entrant, rows, run, words
from tests.support.pages import sheet

ODDS, FAIR = "2.1,3.4,3.9", [(1 / d) / (1 / 2.1 + 1 / 3.4 + 1 / 3.9) for d in (2.1, 3.4, 3.9)]
SCORES = "1,0", "0,0", "0,1"
PHONE = {"width": 360, "height": 700}


@pytest.fixture
def archive(db, tmp_path):
    def archive(outcomes, field, unpriced=()):
        """`field` has each "entrant,lab", with its probabilities by the number of the match."""
        sides = [f"H{n},A{n}" for n in range(len(outcomes))]
        files = {
            "results": [result(SCORES[won], sides=sides[n]) for n, won in enumerate(outcomes)],
            "odds": [line(ODDS, sides=each) for n, each in enumerate(sides) if n not in unpriced],
            "forecasts": [
                forecast(f"regulation,{','.join(map(repr, p))}", who=who, sides=sides[n])
                for who, said in field.items()
                for n, p in said.items()
            ],
        }
        run("import_archive", "cup", *file_options(tmp_path, **files))

    return archive


def toward(outcome, share):
    return [p + share * ((n == outcome) - p) for n, p in enumerate(FAIR)]


def invented(dice, usual):
    """Good, bad and copied records, over different matches of which some have no price.

    Each leans from the line, toward what happened about as often as is `usual`.
    """
    by_chance = usual == 1 / 3
    outcomes = dice.choices(range(3), FAIR, k=dice.choice([12, 70]) if by_chance else 90)
    field, shares = {}, [0, 0.03, 0.03, 0.05] if by_chance else [0.014, 0.016, 0.018]
    for number in range(dice.randint(2, 5)):
        hits, share = usual + dice.choice([-0.15, 0, 0.15]), dice.choice(shares)
        played = dice.sample(range(len(outcomes)), round(len(outcomes) * dice.uniform(0.6, 1)))
        field[f"Model{number},Lab{number % 3}"] = {
            n: toward((outcomes[n] + (dice.random() > hits) * dice.randint(1, 2)) % 3, share)
            for n in played
        }
    return outcomes, field, dice.sample(range(len(outcomes)), dice.choice([0, 5]))


def verdicts_in(html):
    """Each one that is said, for a wide screen or a narrow one."""
    return set(re.findall(r"ahead|behind|undecided", html.lower()))


@pytest.mark.parametrize(
    ("seed", "usual", "answers"),
    [
        *((seed, 1 / 3, {"Not yet", "Too early to say"}) for seed in range(6)),
        *((seed, 0.75, {"Yes, so far"}) for seed in range(2)),
        *((seed, -0.15, {"No"}) for seed in range(2)),
    ],
)
def test_the_sentence_the_plot_and_the_table_agree(archive, client, seed, usual, answers):
    archive(*invented(random.Random(seed), usual))
    for by, called in (("model", "name"), ("lab", "lab")):
        html = client.get(f"/?by={by}").text
        answer, because = re.search(r'"answer"><strong>(.*?):</strong> (.*?)</p>', html).groups()
        listed = re.findall(r"<tr.*?</tr>", html.split("<tbody>")[1], re.S)
        plotted = re.findall(r'<dt>([^<]+)</dt>\s*<dd class="whisker (\w+)"(.*?)</div>', html, re.S)
        table = client.get(f"/api/leaderboard?by={by}").json()["leaderboard"]
        field = [row for row in table if row["official"] and not row["cautions"]]

        assert [name for name, *_ in plotted] == [row[called] for row in field]
        for row, (_, verdict, drawn) in zip(field, plotted, strict=True):
            versus, cells = row["official"], listed[row["rank"] - 1]
            assert {verdict} == {versus["verdict"]} == verdicts_in(cells) >= verdicts_in(drawn)
            ends = f"{signed(versus['low'], 3)} to {signed(versus['high'], 3)}"
            assert ends in drawn
            assert ends in cells
            if needed := versus["matches_needed"]:
                assert f"about {roughly(needed)} more" in drawn

        verdicts = [row["official"]["verdict"] for row in field]
        assert answer in answers
        assert (answer == "Yes, so far") == ("ahead" in verdicts)
        assert (answer == "No") == (set(verdicts) == {"behind"})
        named = field[verdicts.index("ahead") if "ahead" in verdicts else 0]
        assert re.findall(r"(?:Model|Lab)\d", because) == [named[called]]
        assert re.findall(r"ranks (\d+)", because) == [str(named["rank"])] * (named["rank"] > 1)
        assert ("leads the market" in because) <= (named["rank"] == 1)
        assert because.startswith("the market") <= (table[0]["entrant"] == "market")
        if not named["repeats_price"]:
            assert ("could be luck" in because) == (named["official"]["verdict"] == "undecided")
        size = f"{abs(named['official']['gap']):.3f}".replace("0.000", "less than 0.001")
        assert ("repeats the price" if named["repeats_price"] else f"{size} of Brier") in because

        folded = Record([Competition.objects.get(slug="cup")]).standings(by_lab=by == "lab")
        assert [(each.entrant.slug, each.repeats_price) for each in folded] == [
            (row["entrant"], row["repeats_price"]) for row in table
        ]


def test_the_sentence_calls_a_setup_what_the_table_does():
    setup = Member("owl-form", "Owl + form", "owl-form (setup)", kind="setup")
    versus = Comparison(40, -0.02, 0.02)
    row = Standing(1, [setup], [None] * 40, 0.5, 0.2, versus, official=versus)
    assert headline([row], by_lab=True).because.startswith("Owl + form (setup) leads")


@pytest.fixture
def borderline(archive):
    """Owl is behind if it is taken alone, and not once the other four are allowed for."""
    outcomes = [0, 1, 2] * 20
    owl = {n: toward((won + (n % 10 > 0)) % 3, 0.15) for n, won in enumerate(outcomes)}
    rest = {f"Wren{n},Hedge": {0: toward(0, 0.2), n + 1: toward(1, 0.2)} for n in range(4)}
    archive(outcomes, {"Owl,Aviary": owl} | rest)


def test_every_reader_gets_the_corrected_verdict(borderline, client):
    owl = by_entrant("standings", "cup")["Owl"]
    versus = owl["official"]
    assert (owl["vs_market"]["verdict"], owl["vs_market"]["alpha"]) == ("behind", 0.05)
    assert (versus["verdict"], versus["alpha"]) == ("undecided", 0.01)
    assert by_entrant("standings", "cup", "--by", "model")["Owl"]["official"] == versus
    assert client.get("/api/models/Owl").json()["standing"]["official"] == versus
    assert client.get("/api/head-to-head?a=Owl&b=market").json()["official"] == versus
    assert re.search(r"Owl .* undecided", run("standings", "cup"))
    assert "Undecided" in run("standings", "cup", "--versus", "Owl", "market")

    for address, table in {
        "/?by=lab": "standings",
        "/?by=model": "standings",
        "/models/Owl/?": "gaps",
        "/labs/Aviary/?": "gaps",
        "/compare/?a=Owl&b=market": "head-to-head",
    }.items():
        shown = words(client.get(address))
        assert "Behind" not in shown
        assert f"about {roughly(versus['matches_needed'])} more" in shown
        listed = sheet(client, f"{address}&csv={table}")
        row = next(each for each in listed if each["verdict"] and each["n"] == "60")
        assert (row["verdict"], row["official_verdict"]) == ("behind", "undecided")
        assert row["official_matches_needed"] == str(versus["matches_needed"])


def test_rounding_that_always_falls_one_way_decides_nothing():
    alone = at_level(Comparison(400, -2.5e-18, 0, deviation=1e-18), 0.05)
    found = official(alone, entrants=1)
    assert (alone.verdict, found.verdict, matches_needed(found)) == ("ahead", "undecided", None)
    assert found.low <= 0 <= found.high


@pytest.fixture
def copied(archive):
    """Each would rank above The Market by skill alone."""
    outcomes = [0] * 8 + [2] * 4
    every = dict(enumerate(outcomes))
    field = {
        "Echo,": {n: toward(won, 1e-9) for n, won in every.items()},
        "Choosy,": {n: [0.47, 0.28, 0.25] for n in range(8)},
        "Once,": {n: toward(won, 0.5 if n == 0 else 0) for n, won in every.items()},
    }
    archive(outcomes, field)


def test_a_copy_of_the_price_is_marked_and_ranks_below_the_market(copied, client):
    table = by_entrant("standings", "cup")
    assert [(slug, row["repeats_price"]) for slug, row in table.items()] == [
        ("Once", False),
        ("market", False),
        ("Choosy", True),
        ("Echo", True),
    ]
    assert min(table[slug]["skill"] for slug in ("Choosy", "Echo")) > table["market"]["skill"]
    assert words(client.get("/")).count("repeats the price") == 2
    assert "Echo (repeats the price)" in run("standings", "cup")
    assert "It repeats the price" in words(client.get("/models/Echo/"))
    assert "they are level" in words(client.get("/compare/?a=Echo&b=market"))


def test_a_tie_goes_to_the_market_without_any_copying(archive):
    # Over a home win and an away win, the line scores the same with its sides swapped.
    archive([0, 2], {"Aardvark,": {0: toward(2, 1e-7)[::-1], 1: toward(0, 1e-7)[::-1]}})
    market, tied = rows("standings", "cup")
    assert (market["entrant"], tied["repeats_price"]) == ("market", False)
    assert 0 < tied["skill"] - market["skill"] < 1e-6


def test_an_export_verifies_with_its_ties_as_now_or_as_before(copied, tmp_path):
    folder = tmp_path / "export"
    run("export_record", "cup", folder)
    verify(folder)
    published = json.loads((folder / format.PUBLISHED).read_text())
    once, market, choosy, echo = published["standings_by_lab"]
    assert market["entrant"] == "market"

    def publish(*order):
        ranked = [row | {"rank": place} for place, row in enumerate(order, start=1)]
        edited = published | {"standings_by_lab": ranked, "standings_by_model": ranked}
        (folder / format.PUBLISHED).write_text(json.dumps(edited))

    publish(choosy, once, echo, market)
    verify(folder)
    publish(echo, once, market, choosy)
    with pytest.raises(Failed, match="standings_by_lab"):
        verify(folder)


def test_labs_are_compared_by_their_folded_records(borderline, client):
    [row] = rows("standings", "cup", "--versus", "lab:Hedge", "market")
    lab = next(each for each in rows("standings", "cup") if each["lab"] == "Hedge")
    assert (row["n"], row["a"]["name"], row["official"]) == (5, "Hedge", lab["official"])
    assert client.get("/api/head-to-head?a=lab:Hedge&b=lab:Aviary").json()["n"] == 5
    assert f"a={quote('lab:Hedge')}" in unescape(client.get("/labs/Hedge/").text)
    assert client.get("/compare/?a=lab:Nobody&b=Owl").status_code == 404


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://freetsa.org/tsr", "https://freetsa.org/files/cacert.pem"),
        ("https://tsa.example/tsr?key=secret", "authority is tsa.example."),
        ("", "no authority now"),
    ],
)
def test_the_record_page_starts_plain_and_names_its_authority(
    db, client, settings, address, expected
):
    settings.TSA_URL = address
    shown = words(client.get("/record/"))
    steps = "verify_record FOLDER It checks", "pip install", expected, "--tsa-cert authority.pem"
    assert sorted(steps, key=shown.index) == list(steps)
    assert "secret" not in shown


def test_a_visitor_on_a_phone_finds_an_archive_and_compares_its_labs(
    transactional_db, archive, visit
):
    long = "Extraordinarily" * 4
    said = {n: toward(0, 0.3) for n in range(3)}
    archive([0, 0, 2], {f"{long},{long}Lab": said, "Owl,Aviary": {0: toward(1, 0.2)}})
    page = visit("/?competition=all", viewport=PHONE)

    def overflowing():
        return page.locator("main, main > *, .scroll").evaluate_all(
            "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.className)"
        )

    expect(page.locator(".answer")).to_contain_text("Choose an archive")
    page.get_by_role("navigation", name="Archives").get_by_role("link").click()
    expect(page.locator(".answer")).to_contain_text(f"{long}Lab leads the market")
    assert overflowing() == []

    page.get_by_role("link", name="Compare two").click()
    for name in "ab":
        page.locator(f"select[name={name}]").select_option("lab:Aviary")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".answer")).to_contain_text("the same entrant twice")
    page.locator("select[name=b]").select_option(label=f"{long}Lab")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("h1")).to_have_text(f"Aviary v {long}Lab")
    assert overflowing() == []

    page.locator("#scores").get_by_role("link", name=f"{long}Lab").click()
    expect(page.locator("#ledger")).to_contain_text("Won or lost")
    assert overflowing() == []

    page.get_by_role("contentinfo").get_by_role("link", name="Sealed record").click()
    expect(page.locator("pre").first).to_have_text("brier-cup verify_record FOLDER")
    assert overflowing() == []


def test_a_visitor_sees_a_copy_below_the_market_at_either_width(transactional_db, copied, visit):
    page = visit("/")
    listed = page.locator("#standings tbody tr")
    for size in (PHONE, {"width": 1200, "height": 800}):
        page.set_viewport_size(size)
        expect(listed.locator("th a")).to_have_text(["Once", "The Market", "Choosy", "Echo"])
        expect(listed.last.get_by_text("repeats the price")).to_be_visible()
        verdict = listed.first.get_by_text("undecided").filter(visible=True)
        expect(verdict).to_have_count(1)
