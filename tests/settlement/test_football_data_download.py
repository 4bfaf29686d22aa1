"""`import_football_data --download`, against a stand-in for the site on loopback."""

import pytest
from django.core.management import CommandError
from django.utils import timezone
from httpx import URL

from brier_cup.core import http
from brier_cup.demo.loopback import Response
from brier_cup.settlement.archive.football_data import fetching
from tests.support.football_data import (
    EXTRA,
    EXTRA_ROW,
    FIRST,
    NEXT_SEASON,
    PAGE,
    SEASON,
    SECOND,
    Site,
    download,
    matches,
    one_match,
    stored,
)
from tests.support.helpers import SHARED, needs_shared, rows, run

pytestmark = pytest.mark.django_db


def moved(location, status=301):
    return Response(PAGE, status, {"Location": location})


def assert_as_from_files(site, folder, *options):
    printed = run("import_football_data", "fd", "--download", "E0", 2024, 2025, *options)
    paths = {address: folder / f"{at}.csv" for at, address in enumerate((FIRST, SECOND))}
    for address, path in paths.items():
        path.write_bytes(site.files[address])
        assert site.url + address in printed
        printed = printed.replace(site.url + address, str(path))

    from_files = run("import_football_data", "by-hand", *options, *paths.values())

    assert printed == from_files.replace("by-hand", "fd")
    numbered = dict.fromkeys(("id", "forecasts"))  # each archive has ids of its own
    ours, theirs = ([each | numbered for each in matches(slug)] for slug in ("fd", "by-hand"))
    assert ours == theirs != []
    assert rows("standings", "fd") == rows("standings", "by-hand") != []


def test_it_gives_what_the_same_files_give(site, tmp_path):
    assert_as_from_files(site, tmp_path)


@needs_shared
def test_so_do_the_captures(site, tmp_path):
    for address, name in ((FIRST, "E0-2024-25.csv"), (SECOND, "E0-2025-26.csv")):
        site.files[address] = (SHARED / "football-data" / name).read_bytes()

    assert_as_from_files(site, tmp_path, "--no-baselines")
    assert len(matches()) == 760


def test_a_repeat_adds_nothing(site):
    download("E0", 2024, 2025)
    before = stored()

    download("E0", 2025, 2024)

    assert stored() == before
    assert len(matches()) == 4


@pytest.mark.parametrize(
    ("wanted", "path"),
    [
        ("e0 2024 2024-25 2024/2025 2024–25", FIRST),
        ("SP1 1999-00", "/mmz4281/9900/SP1.csv"),
        ("SC0 2000", "/mmz4281/0001/SC0.csv"),
        ("D1 2021", "/mmz4281/2122/D1.csv"),
    ],
)
def test_a_season_is_the_year_it_starts_in_and_is_fetched_once(site, wanted, path):
    site.files[path] = SEASON.encode()

    download(*wanted.split())

    assert site.asked == [path]


def test_an_extra_league_is_one_file(site):
    site.files["/new/USA.csv"] = f"{EXTRA}\n{EXTRA_ROW}\n".encode()

    assert f"{site.url}/new/USA.csv: 1 match, 1 played" in download("usa")


def test_the_first_days_of_a_season_are_read_day_first(site):
    site.files[FIRST] = one_match("09/08/2024").encode()

    download("E0", 2024)

    assert matches()[0]["kickoff"].startswith("2024-08-09")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--download EPL 2024", "'EPL' is not a division.*E0, E1.*USA"),
        ("--download ../E0 2024", "not a division"),
        ("--download 2024 E0", "'2024' is not a division"),
        ("--download E0", "E0 needs a season"),
        ("--download USA 2024", "give no season"),
        *(
            (f"--download E0 2024 {season}", f"'{season}' is not a season")
            for season in ("2425", "24", "1992", "2024-26", "2020-2024", "E1", "２０２４")
        ),
        ("--download E0 {next_year}", "is not a season"),
        ("--download E0 2024 --aliases absent.csv", "absent.csv cannot be read"),
        ("E0.csv --download E0 2024", "either files or --download"),
        ("", "either files or --download"),
    ],
)
def test_a_mistake_is_refused_before_any_request(site, arguments, cause):
    typed = arguments.format(next_year=timezone.now().year + 1).split()

    with pytest.raises(CommandError, match=cause):
        run("import_football_data", "fd", *typed)

    assert site.asked == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Response(PAGE, 404), r"no such file \(HTTP 404\)"),
        (Response(PAGE, 300), r"no such file \(HTTP 300\)"),
        (Response(PAGE, 503), "HTTP 503"),
        (Response(PAGE, 302), "HTTP 302"),
        (Response(PAGE), "a web page"),
        (Response(b""), "is empty"),
        (Response(NEXT_SEASON.encode(), headers={"Content-Length": "9999"}), "connection broke"),
        (
            Response(NEXT_SEASON.replace("2,1,H", "2,1,A").replace("0,0,D", "0,0,H").encode()),
            "row 2: .*does not fit",
        ),
        (Response(NEXT_SEASON.encode() + b"\n" * 5000), "the reply is over"),
        (Response(NEXT_SEASON.encode(), delay=3), "no complete reply"),
        (moved("/mmz4281/2526/EC.csv"), "another file, .*/EC.csv"),
        (moved(FIRST), "another file"),
        (moved(SECOND), "redirects more than 3 times"),
    ],
)
def test_a_failed_download_names_its_address_and_stores_nothing(site, monkeypatch, reply, cause):
    monkeypatch.setattr(http, "LARGEST_BODY", 4000)
    if reply.delay:
        monkeypatch.setattr(fetching, "DEADLINE_SECONDS", 1)
    site.files |= {SECOND: reply, "/mmz4281/2526/EC.csv": NEXT_SEASON.encode()}

    with pytest.raises(CommandError, match=f"{site.url}{SECOND}.*{cause}"):
        download("E0", 2024, 2025)

    assert site.asked[0] == FIRST
    assert not any(stored())


def test_a_site_that_is_down_is_named(settings):
    with Site() as site:
        settings.FOOTBALL_DATA_URL = site.url

    with pytest.raises(CommandError, match=f"{site.url}{FIRST} .*could not connect"):
        download("E0", 2024)


def test_a_redirect_is_followed_only_to_the_same_file_on_the_same_site(site):
    site.files[f"/new-home{FIRST}"] = SEASON.encode()
    site.files[FIRST] = moved(f"http://localhost:{site.server_port}/new-home{FIRST}", 302)
    with pytest.raises(CommandError, match="set FOOTBALL_DATA_URL"):
        download("E0", 2024)
    assert site.asked == [FIRST]

    site.files[FIRST] = moved(f"/new-home{FIRST}", 302)
    assert f"{site.url}{FIRST}: 2 matches" in download("E0", 2024)


def test_www_may_be_dropped_and_https_may_not():
    asked, bare = URL(f"https://www.site.example{FIRST}"), f"site.example{FIRST}"

    assert fetching.redirected(asked, f"https://{bare}") == f"https://{bare}"
    with pytest.raises(http.ServiceError, match="redirects to http:"):
        fetching.redirected(asked, f"http://{bare}")


def test_a_mirrors_password_is_not_printed(site, settings):
    settings.FOOTBALL_DATA_URL = site.url.replace("//", "//me:open-sesame@")

    printed = download("E0", 2024)

    assert FIRST in printed
    assert "open-sesame" not in printed
