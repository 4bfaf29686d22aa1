import gzip
import json
import time
from datetime import timedelta
from html import unescape
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command
from django.utils import timezone
from django.utils.html import strip_tags

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the captures in ../shared")


def capture(path):
    path = SHARED / path
    return json.loads(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    )


def run(*args):
    """Run a command as typed, and return what it printed."""
    out = StringIO()
    call_command(*map(str, args), stdout=out)
    return out.getvalue()


def rows(*args):
    return json.loads(run(*args, "--json"))


def by_entrant(*args):
    return {row["entrant"]: row for row in rows(*args)}


def in_hours(hours):
    return timezone.now() + timedelta(hours=hours)


def eventually(probe, seconds=60):
    """The first truthy answer. The limit only stops a hang; it is no speed target."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return answer


def words(response):
    assert response.status_code == 200
    return " ".join(unescape(strip_tags(response.text)).split())
