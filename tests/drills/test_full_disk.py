"""A SQLite install on a small disk of its own, which is filled to the last byte."""

import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.drills.season import PATIENCE
from tests.support.cup import LEAGUE
from tests.support.fakes import event
from tests.support.helpers import eventually, in_hours
from tests.support.processes import MANAGE, Site, environment

pytestmark = [pytest.mark.drill, pytest.mark.quick_drill]

# The mount is seen only by that process and its children, and ends with them.
MOUNT = 'mount -t tmpfs -o size=32m tmpfs "$BRIER_DATA_DIR" && exec "$@"'
ON_A_SMALL_DISK = "unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, "sh"


@pytest.fixture
def install(tmp_path, espn):
    espn.events = [event(in_hours(-0.1), "FIRST_HALF", (1, 0))]
    (data := tmp_path / "data").mkdir()
    env = environment(data, POLL_SECONDS="1", ESPN_BASE_URL=f"{espn.url}/soccer")
    if (
        not shutil.which("unshare")
        or subprocess.run([*ON_A_SMALL_DISK, "true"], env=env).returncode
    ):
        pytest.skip("needs to mount a tmpfs in a namespace of its own")
    site = Site()
    start = f'"$0" "$1" follow {LEAGUE} && exec "$0" "$1" serve --bind {site.bind}'
    command = [*ON_A_SMALL_DISK, "sh", "-c", start, sys.executable, MANAGE]
    with (
        subprocess.Popen(command, env=env, cwd=tmp_path) as serve,
        httpx.Client(base_url=site.url, trust_env=False, timeout=PATIENCE) as client,
    ):
        try:
            eventually(lambda: serve.poll() is not None or site.get("/api/health"), PATIENCE)
            yield client, Path(f"/proc/{serve.pid}/root{data}")
            assert serve.poll() is None
        finally:
            serve.terminate()


def fill(file):
    with suppress(OSError), file.open("ab", buffering=0) as ballast:
        while ballast.write(bytes(65_536)):
            pass


def test_the_disk_fills_and_is_freed(install, espn, capfd):
    client, data = install

    def ready(name):
        return client.get("/api/ready").json()["checks"].get(name, {})

    def sign_in():
        """A wrong password is written down."""
        return client.post("/api/admin/login", json={"username": uuid.uuid4().hex, "password": "x"})

    def scores():
        matches = client.get("/api/matches", params={"competition": LEAGUE}).json()["results"]
        return [each["home_score"] for each in matches]

    def refused():
        fill(data / "ballast")  # a journal that is removed gives a little back
        return (answer := sign_in()).status_code == 503 and answer

    eventually(lambda: 1 in scores(), PATIENCE)
    eventually(lambda: ready("workers").get("ok"), PATIENCE)
    assert ready("database")["ok"]
    assert "nearly full" in ready("disk")["detail"]

    assert eventually(refused, PATIENCE).json()["error"]["code"] == "disk_full"
    assert "disk is full" in ready("database")["detail"]
    for _ in range(20):  # while the scheduler and the workers meet it too
        fill(data / "ballast")
        time.sleep(0.2)
        page = client.get("/")
        assert page.status_code == 200 or (page.status_code == 503 and "disk is full" in page.text)

    (data / "ballast").unlink()
    assert sign_in().status_code in (400, 401, 403)
    espn.events = [event(in_hours(-0.1), "FIRST_HALF", (3, 0))]
    eventually(lambda: 3 in scores(), PATIENCE)
    said = "".join(capfd.readouterr())
    assert "Connection to broker lost" not in said
    assert "is being restarted" not in said
