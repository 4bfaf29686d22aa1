"""The real job runner and broker, with jobs that hang until they are let go."""

import json
import subprocess
import sys

import pytest

from brier_cup.config import tasks
from brier_cup.core.jobs import QUEUES
from tests.support.processes import MANAGE, environment

FLOOD = """
import json, os, sys, threading, time
from collections import Counter
from brier_cup.config import jobs_process
import django
django.setup()
from brier_cup.core import jobs, serving

began, free, polled, at_most = [], threading.Event(), threading.Event(), jobs.at_most

def hang(*args):
    began.append((jobs.current_task.name, *args))
    free.wait()

jobs.at_most = lambda *limit, **how: lambda job: at_most(*limit, **how)(hang)
jobs.RETURN_SECONDS = 1
from brier_cup.config import tasks
tasks.sync.due = lambda: polled.set() or []
tasks.stream.wanted = tasks.sealing.is_urgent = lambda: False

def flood():
    for number in range(tasks.THREADS):
        jobs.wake("predict", number)
    for job, most in tasks.MOST_RUNS.items():
        for _ in range(0 if job == "predict" else most + 1):
            jobs.wake(job)
    while len(began) < sum(tasks.MOST_RUNS.values()):
        time.sleep(0.05)
    jobs.wake("poll_feeds")
    polled.wait()
    held = Counter(job for job, *_ in began)
    free.set()
    while len(asked := [each[1] for each in began if each[0] == "predict"]) < tasks.THREADS:
        time.sleep(0.05)
    print(json.dumps([held, sorted(asked)]), file=sys.__stdout__, flush=True)
    os._exit(0)

serving.prepare("", ["workers"], lambda line: None)
jobs_process.worker_ready.connect(lambda **_: threading.Thread(target=flood).start(), weak=False)
jobs_process.main(["workers"])
"""


def test_only_the_polls_have_no_limit():
    assert QUEUES.keys() - tasks.MOST_RUNS.keys() == {"poll_feeds", "sync_fixtures"}


@pytest.mark.slow
def test_a_flood_of_jobs_that_hang_starves_no_other_and_loses_no_request(tmp_path):
    ran = subprocess.run(
        [sys.executable, "-c", FLOOD],
        env=environment(tmp_path),
        cwd=MANAGE.parent,
        stdout=subprocess.PIPE,
        timeout=120,
    )
    held, asked = json.loads(ran.stdout.splitlines()[-1])
    assert held == tasks.MOST_RUNS
    assert asked == list(range(tasks.THREADS))
