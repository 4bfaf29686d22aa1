"""Ways to read the site and its spreadsheets."""

import csv
import re
from html import unescape
from urllib.parse import urldefrag, urljoin


def pick(row, *names):
    return tuple(row[name] for name in names)


def sheet(client, address):
    response = client.get(address)
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(response.content.decode("utf-8-sig").splitlines()))


def crawl(client, briefly=False):
    """Every page and download that links lead to from the home page.

    Zips are left out, since a job builds them. `briefly` follows no parameter but a
    competition's slug and a table.
    """
    seen, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        elsewhere = address.startswith(("/admin", "/api", "/static")) or address.endswith(".zip")
        if address not in seen and not elsewhere:
            seen[address] = response = client.get(address)
            for href in re.findall(r'<a [^>]*href="([^"]+)', response.text):
                found = urldefrag(urljoin(address, unescape(href))).url
                if not (briefly and re.search(r"[?&](?!competition=(?!all)|csv=)", found)):
                    waiting.append(found)
    return seen
