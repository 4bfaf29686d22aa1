"""A page's table as a CSV file, and its chart as an SVG file."""

import re
import zlib
from codecs import iterencode
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import cast

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.middleware.gzip import re_accepts_gzip
from django.utils.http import content_disposition_header

from brier_cup.core.tables import ROWS_AT_ONCE, Row, csv_pieces
from brier_cup.leaderboard import plots
from brier_cup.leaderboard.drawings import Figure
from brier_cup.leaderboard.scope import BadParameter, Scope

SUPPLIED = "supplied_times"
TYPES = {"csv": "text/csv; charset=utf-8", "svg": "image/svg+xml; charset=utf-8"}
GZIP_HEADER = 16
LONGEST_NAME = 180
"""In bytes. A file system takes 255."""

Table = tuple[Sequence[str], Iterable[Row] | Callable[[], Iterable[Row]]]
"""Columns and rows. Rows that are dear to fetch can be a function, called only for a download."""


def download(
    request: HttpRequest, tables: Mapping[str, Table], scope: Scope | None, subject: str = ""
) -> HttpResponse:
    name = request.GET["csv"]
    if name not in tables:
        raise BadParameter("csv", f"must name a table on this page ({', '.join(tables) or 'none'})")
    columns, rows = tables[name]
    rows = rows() if callable(rows) else rows
    if scope:  # a file travels without the page's notice
        about = {SUPPLIED: scope.record.supplied_times, **scope.period.query}
        columns = [*columns, *(name for name in about if name not in columns)]
        credit = {"credit": scope.credit} if scope.credit else {}
        columns += [name for name in credit if name not in columns]
        rows = ({**credit, **row, **about} for row in rows)
    rows = iter(rows)
    first = list(islice(rows, ROWS_AT_ONCE))
    # Without the byte-order mark, Excel garbles accented names.
    pieces = iterencode(csv_pieces(columns, chain(first, rows)), "utf-8-sig")
    headers = _headers(request, scope, subject, "csv")
    if len(first) < ROWS_AT_ONCE:
        return HttpResponse(b"".join(pieces), headers=headers)
    # A long table is sent as it is made, so it starts at once and is never all in memory.
    if re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
        headers |= {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
        pieces = _packed(pieces)
    return cast(HttpResponse, StreamingHttpResponse(pieces, headers=headers))


def _packed(pieces: Iterable[bytes]) -> Generator[bytes, None, None]:
    """Django's gzip would hold back the first few hundred rows."""
    packer = zlib.compressobj(wbits=zlib.MAX_WBITS | GZIP_HEADER)
    for piece in pieces:
        yield packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()


def picture(
    request: HttpRequest, figures: Mapping[str, Figure], scope: Scope | None, subject: str = ""
) -> HttpResponse:
    drawn = {name: each for name, each in figures.items() if each.plot}
    if (name := request.GET["svg"]) not in drawn:
        raise BadParameter("svg", f"must name a chart on this page ({', '.join(drawn) or 'none'})")
    headers = _headers(request, scope, subject, "svg")
    return HttpResponse(plots.svg(drawn[name], scope), headers=headers)


def _headers(request: HttpRequest, scope: Scope | None, subject: str, kind: str) -> dict[str, str]:
    disposition = content_disposition_header(True, _file_name(request, scope, subject, kind))
    return {"Content-Type": TYPES[kind], "Content-Disposition": disposition or ""}


def file_stem(*parts: str) -> str:
    words = re.findall(r"[^\W_]+(?:\.[^\W_]+)*", " ".join(("brier cup", *parts)).lower())
    return "-".join(words).encode()[:LONGEST_NAME].decode(errors="ignore")


def _file_name(request: HttpRequest, scope: Scope | None, subject: str, kind: str) -> str:
    """The competition, the page's subject or else its path, whatever narrows it, and the table."""
    table = request.GET[kind]
    asked = {name: request.GET[name] for name in sorted(request.GET.keys() - {*TYPES, "page"})}
    parts = [subject] if subject else [each for each in request.path.split("/") if each != table]
    if scope:
        season = scope.season_name(scope.season) if scope.season else ""
        parts = [scope.query["competition"], season, *parts]
        asked |= dict.fromkeys(("competition", "season", "since", "until"), "") | scope.period.query
    self_evident = "show", "team", "date", "entrant", "state", "a", "b"
    parts += [v if name in self_evident else f"{name} {v}" for name, v in asked.items() if v]
    return f"{file_stem(*parts)}-{table}.{kind}"
