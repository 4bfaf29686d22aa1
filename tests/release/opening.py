"""Run by `running.open_backup`: restore a backup, and write down what this version then shows.

It runs under a release's own code too, so it uses only commands, URLs and Django.
"""

import csv
import json
import re
import sqlite3
import sys
from collections import Counter
from datetime import timedelta
from html import unescape
from io import StringIO
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

import django


def run(line, *more):
    from django.core.management import call_command

    call_command(*line.split(), *more, stdout=(out := StringIO()))
    return out.getvalue()


def stop_the_clock():
    """An hour after the last seal, in Python and in SQLite, so that figures do not age."""
    from django.db import connection
    from django.db.backends.signals import connection_created
    from django.utils import timezone

    from brier_cup.audit.models import Seal

    then = Seal.objects.latest("sealed_at").sealed_at + timedelta(hours=1)
    real = sqlite3.connect(":memory:", check_same_thread=False)

    def strftime(form, time):
        time = then.isoformat() if str(time).lower() == "now" else time
        return real.execute("SELECT strftime(?, ?)", (form, time)).fetchone()[0]

    def install(connection, **_):
        connection.connection.create_function("strftime", 2, strftime)

    timezone.now = lambda: then
    connection_created.connect(install, weak=False)
    connection.close()


def fields(value, path=""):
    if isinstance(value, list):
        return {each for item in value for each in fields(item, path)}
    named = value.items() if isinstance(value, dict) else ()
    return {each for k, v in named for each in (f"{path}.{k}", *fields(v, f"{path}.{k}"))}


def body(client, address):
    response = client.get(address)
    return response.getvalue().decode("utf-8-sig") if response.status_code == 200 else None


def linked_tables(client, pages):
    """The CSV links on the first few pages of each route."""
    from django.urls import resolve

    waiting, seen, visits, tables = list(pages), set(pages), Counter(), {}
    for page in waiting:
        for link in re.findall(r'href="([/?][^"#]*)', body(client, page) or ""):
            address = urljoin(page, unescape(link))
            path, query = urlsplit(address)[2:4]
            if (
                address in seen
                or path.startswith(("/static", "/admin", "/api"))
                or "." in path[-4:]
            ):
                continue
            seen.add(address)
            route = resolve(path).url_name
            if table := parse_qs(query).get("csv"):
                tables.setdefault((route, *table), address)
            elif visits[route] < 6:
                visits[route] += 1
                waiting.append(address)
    return sorted(tables.values())


def columns(client, sources):
    """A source is a page's address, or a command."""
    for source in sources:
        text = body(client, source) if source.startswith("/") else run(source, "--csv")
        if text is not None:
            yield f"csv {source}", next(csv.reader(StringIO(text)))


def described(client, asked):
    """With no released surface to look up, all that this version offers."""
    import surface

    if released := asked["surface"]:
        subjects = [(*each.partition(" ")[::2], items) for each, items in released.items()]
        tables = [subject for kind, subject, _ in subjects if kind == "csv"]
        names = [
            (subject, [each.partition("(")[0] for each in items])
            for kind, subject, items in subjects
            if kind == "name"
        ]
    else:
        tables = [*asked["reports"], *linked_tables(client, asked["pages"])]
        names = surface.public_names()
    parts = surface.commands(), surface.routes(), surface.api(), surface.settings()
    return dict(
        each for part in (*parts, columns(client, tables), surface.names(names)) for each in part
    )


def main(backup, asked):
    from django.test import Client

    run("restore", backup)
    run("migrate --check")
    run("check --database default --fail-level ERROR")
    stop_the_clock()
    client = Client(HTTP_HOST="localhost")
    shown = {
        "reports": {line: json.loads(run(line, "--json")) for line in asked["reports"]},
        "api_fields": {
            address: sorted(fields(json.loads(body(client, address) or "null")))
            for address in asked["api_fields"]
        },
    }
    if "surface" in asked:
        shown["surface"] = described(client, asked)
    for slug in asked["exports"]:
        run("export_record", slug, f"exports/{slug}")
    Path("shown.json").write_text(json.dumps(shown))


if __name__ == "__main__":
    django.setup()
    main(sys.argv[1], json.load(sys.stdin))
