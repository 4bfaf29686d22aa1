"""A PostgreSQL and a Redis of the drills' own, on free loopback ports."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

from tests.support.helpers import eventually

# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgresql_tool(name):
    """Debian keeps the server's tools off the path."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda b: float(b.parent.name))
    return shutil.which(name, path=versions[-1] if versions else None)


class PostgreSQL:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"postgres://brier@127.0.0.1:{self.port}/postgres"
        if OWNER:
            shutil.chown(folder, OWNER)
        self._run("initdb", "--auth=trust", "--username=brier", "-EUTF8", "--no-locale", "-N")

    def _run(self, tool, *args, check=True):
        command = [postgresql_tool(tool), "--pgdata", self.folder / "data", *args]
        subprocess.run(command, user=OWNER, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off -c jit=off"
        self._run("pg_ctl", "--wait", "--log", self.folder / "log", "-o", options, "start")

    def stop(self, mode="immediate"):
        """`immediate` is a crash, from which it has to recover."""
        self._run("pg_ctl", "--silent", "--mode", mode, "stop", check=False)

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)


class Redis:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        eventually(self._is_ours)

    def _is_ours(self):
        assert self.process.poll() is None, "Redis did not start"
        with suppress(redis.ConnectionError):
            return self.client.info("server")["process_id"] == self.process.pid

    def stop(self):
        self.process.kill()
        self.process.wait()

    def listeners(self):
        return sum(each["cmd"] == "brpop" for each in self.client.client_list())
