"""Files as people and spreadsheets save them."""

import gzip
import re

import pytest
from django.core.management import CommandError

from brier_cup.settlement.archive.spreadsheet import MOST_BYTES
from tests.support.helpers import rows, run

pytestmark = pytest.mark.django_db

CLEAN = """\
kickoff,home,away,entrant,lab,market,p_home,p_draw,p_away,created_at
2025-03-14T19:00:00Z,São Tomé,Brigadoon,Owl,Aviary,regulation,0.66,0.21,0.13,2025-03-13T12:00:00Z
2025-04-02T19:00:00Z,Avalon,São Tomé,Owl,Aviary,advance,0.45,,0.55,2025-04-01T08:30:00Z
"""
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def load(tmp_path):
    def load(content, *options, slug="cup"):
        path = tmp_path / "sheet.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        run("import_archive", slug, "--forecasts", path, *options)
        return [
            tuple(match[name] for name in ("id", "home", "away", "kickoff"))
            + tuple(each[name] for name in ("entrant", "market", "probabilities", "made_at"))
            for match in rows("matches", slug)
            for each in match["forecasts"]
        ]

    return load


def each_line(change):
    return "\n".join(change(line.split(",")) for line in CLEAN.splitlines())


def dated(form):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)T(\d\d:\d\d):00Z", form, CLEAN)


SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"0\.(\d+)", r'"0,\1"', CLEAN),
    "percentages": re.sub(r"0\.(\d+)", r"\1%", CLEAN),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "header case and spacing": f"{HEADER.replace('_', ' ').title()} \n{BODY}",
    "spaces and quotes": each_line(lambda cells: ", ".join(f'"{each} "' for each in cells)),
    "reordered": each_line(lambda cells: ",".join(reversed(cells))),
    "extra columns": each_line(lambda cells: ",".join(["note", *cells, "", ""])),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,,,,,,,\n \n"),
    "title rows": f"Forecasts; home, away\n\nExported today\n{CLEAN}",
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "joined end to end": CLEAN + CLEAN,
    "NA for empty": CLEAN.replace(",,", ",NA,"),
    "no zone": dated(r"\1-\2-\3 \4"),
    "day first": dated(r"\3.\2.\1 \4"),
    "month first": dated(r"\2/\3/\1 \4"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_it_reads_the_same_as_a_clean_file(load, form):
    assert load(SAVED_AS[form]) == load(CLEAN, slug="clean")


@pytest.mark.parametrize("name", ["Ærø", "Ã©", "東京", "¿¡§¶©®±×÷" * 20, "ÀàÉéÎîÕõ" * 20, "⚽🦉"])
def test_valid_utf_8_is_never_misread(load, name):
    assert load(CLEAN.replace("São Tomé", name))[0][1] == name


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-13T14:00:00+02:00",
        "2025-03-13 17:30 +0530",
        "2025-03-13 14:00 UTC+2",
        "2025-03-13 07:00:00-05",
        "2025/3/13 12:00:00.000 UTC",
        "3/13/25 12:00 PM",
        "13-Mar-2025 12:00",
        "45729.5",
        '"45729,500000001"',
        '"March 13, 2025 12:00 pm"',
    ],
)
def test_times_are_read_into_utc(load, written):
    assert load(CLEAN.replace("2025-03-13T12:00:00Z", written))[0][-1] == "2025-03-13T12:00:00Z"


@pytest.mark.parametrize(
    "written", ["2025-03-13 12:00 CST", "2025-02-30 12:00", "March 12:00", "2025", "12:00"]
)
def test_times_are_never_guessed(load, written):
    with pytest.raises(CommandError, match=r"row 2: created_at .* is not a time"):
        load(CLEAN.replace("2025-03-13T12:00:00Z", written))


@pytest.mark.parametrize(
    ("serial", "kickoff"),
    [
        ("45730", "00:00:00"),
        ("45730.0", "00:00:00"),
        ("45730.7917", "19:00:00"),
        ("45730.7916666667", "19:00:00"),
        ("45730.7918402778", "19:00:15"),
    ],
)
def test_a_date_serial_is_read_as_finely_as_it_is_written(load, serial, kickoff):
    assert load(CLEAN.replace("2025-03-14T19:00:00Z", serial))[0][3] == f"2025-03-14T{kickoff}Z"


def test_a_serial_that_was_rounded_past_the_minute_is_refused(load):
    with pytest.raises(CommandError, match=r"row 2: kickoff .* too few decimals"):
        load(CLEAN.replace("2025-03-14T19:00:00Z", "45730.79"))


def test_an_ambiguous_date_needs_the_order(load):
    unclear = CLEAN.replace("2025-03-14T19:00:00Z", "01/02/2026")

    with pytest.raises(CommandError, match=r"row 2: kickoff is '01/02/2026'.*--date-order"):
        load(unclear)
    assert load(unclear, "--date-order", "dmy")[-1][3] == "2026-02-01T00:00:00Z"
    assert load(unclear, "--date-order", "mdy", slug="us")[-1][3] == "2026-01-02T00:00:00Z"


MIXED_DATES = dated(r"\3/\2/\1 \4").replace("01/04/", "03/31/")
UNREADABLE = {
    "is empty": "",
    "has no header": "one,two\n1,2\n",
    "row 1: the header lacks created_at": CLEAN.replace("created_at", "time"),
    "row 1: the header has p_home more than once": CLEAN.replace("lab", "P Home"),
    "row 2: it has 11 cells and the header has 10": CLEAN.replace("0.66", "0,66"),
    "row 3: a quotation mark": CLEAN.replace("Avalon", '"Avalon'),
    "row 3: .*too long": CLEAN.replace("Avalon", "x" * 200_000),
    "row 3: the day comes first in '14/03/2025 19:00' in row 2": MIXED_DATES,
    "damaged gzip": gzip.compress(CLEAN.encode())[:-20],
    "Save the sheet as CSV": b"PK\x03\x04" + bytes(100),
    "is not text": b"\x81\x8d\x8f" * 50,
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_it_says_why_a_file_cannot_be_read(load, cause):
    with pytest.raises(CommandError, match=rf"sheet\.csv.*{cause}"):
        load(UNREADABLE[cause])


def test_rows_are_numbered_as_a_spreadsheet_shows_them(load):
    body = BODY.replace("São Tomé,Brigadoon", '"São\nTomé",Brigadoon').replace("0.45", "x")

    with pytest.raises(CommandError, match="row 5: p_home is 'x'"):
        load(f"sep=,\nTitle\n\n{HEADER}\n{body}")


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
def test_it_refuses_a_file_over_the_limit(load, pack):
    with pytest.raises(CommandError, match="more than 64 MiB"):
        load(pack(bytes(MOST_BYTES + 1)))


@pytest.mark.parametrize("name", ["missing.csv", "."])
def test_it_refuses_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(CommandError, match="cannot be read"):
        run("import_archive", "cup", "--results", tmp_path / name)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("," * 2_000_000, "row 4: it has over 1,000,000 characters"),
        ('"\n",' * 300_000, "row 4: it has over 1,000,000 characters"),
        ("," * 20_000, "row 4: it has over 16,384 cells"),
        ("\n" * 2**20, "over 1,048,576 rows"),
        ("x\n" * 300_000, "over 300,000 rows that are not blank"),
    ],
    ids=["long", "many lines", "wide", "tall", "full"],
)
def test_it_refuses_more_than_a_spreadsheet_holds(load, rest, cause):
    with pytest.raises(CommandError, match=cause):
        load(gzip.compress((CLEAN + rest).encode(), 1))


def test_blank_rows_do_not_fill_a_sheet(load):
    assert load(CLEAN + " ,\n" * 300_000, slug="tall") == load(CLEAN)


def test_a_sheet_saved_at_its_full_width_is_read(load):
    widest = "".join(line + "," * (2**14 - 10) + "\r\n" for line in CLEAN.splitlines())
    assert load(widest, slug="wide") == load(CLEAN)
