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


def crawl(client):
    """Every page and download that links lead to from the home page."""
    seen, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        if address not in seen and not address.startswith(("/admin", "/api", "/static")):
            seen[address] = response = client.get(address)
            for href in re.findall(r'<a [^>]*href="([^"]+)', response.text):
                waiting.append(urldefrag(urljoin(address, unescape(href))).url)
    return seen
