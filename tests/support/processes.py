"""The installed command, run as an operator runs it."""

import json
import os
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from django.db import connection

from tests.support.helpers import eventually

MANAGE = Path(__file__).parents[2] / "manage.py"


def environment(folder, **extra):
    env = {
        **os.environ,
        "BRIER_DATA_DIR": str(folder),
        "DATABASE_URL": "",
        "REDIS_URL": "",
        **extra,
    }
    env.pop("DJANGO_SETTINGS_MODULE", None)
    return env


def brier_cup(*args, env):
    command = [sys.executable, MANAGE, *args]
    return subprocess.run(
        command, env=env, cwd=env["BRIER_DATA_DIR"], capture_output=True, text=True
    )


def descendants(pid):
    """The command line of every process below that one, by process id."""
    parents, commands = {}, {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            commands[int(folder.name)] = (folder / "cmdline").read_bytes().decode(errors="replace")
            parents[int(folder.name)] = int(
                (folder / "stat").read_bytes().rsplit(b")")[-1].split()[1]
            )
    found = [pid]
    for parent in found:
        found += [child for child, its in parents.items() if its == parent]
    return {each: commands[each] for each in found[1:]}


class Site:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.bind = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{self.bind}"

    def get(self, path, **headers):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(self.url + path, headers=headers)
        with suppress(OSError), direct.open(request, timeout=20) as response:
            return response.read().decode()

    def json(self, path):
        return json.loads(self.get(path))


@contextmanager
def serving(*args, env):
    """Runs `serve` or `demo`, and checks that SIGTERM stops it cleanly."""
    site = Site()
    command = [sys.executable, MANAGE, *args, "--bind", site.bind]
    process = subprocess.Popen(command, env=env, cwd=env["BRIER_DATA_DIR"])
    try:
        eventually(lambda: process.poll() is not None or site.get("/api/health"), 120)
        assert process.poll() is None
        yield site
    finally:
        process.terminate()
        process.wait(60)
    assert process.returncode == 0
    assert site.get("/api/health") is None


def suites_database():
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"sqlite:///{name}"
    return urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=f"/{name}").geturl()
