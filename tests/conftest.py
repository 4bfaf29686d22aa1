import gc
import os
from urllib.parse import urlsplit

import pytest
from django.conf import settings as django_settings
from django.db import connection
from django.db.backends.signals import connection_created
from django.db.migrations.loader import MigrationLoader
from django.dispatch import receiver
from django.test import TestCase, TransactionTestCase
from hypothesis import settings as hypothesis_settings

import brier_cup.config.celery  # noqa: F401
from brier_cup.core import triggers
from tests.support import resetting, scenes
from tests.support.fakes import FakeEspn, FakeOpenRouter

pytest_plugins = [
    "tests.support.admin",
    "tests.support.alerts",
    "tests.support.api",
    "tests.support.authority",
    "tests.support.browser",
    "tests.support.endpoints",
    "tests.support.football_data",
    "tests.support.polymarket",
    "tests.support.proofs",
    "tests.support.replay_scene",
    "tests.support.stopped_clock",
]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_configure(config):
    """Parallel workers count up from TEST_REDIS_URL's database number, to have one each."""
    if hasattr(config, "workerinput") and django_settings.REDIS_URL:
        url = urlsplit(django_settings.REDIS_URL)
        number = int(url.path.strip("/") or 0) + int(config.workerinput["workerid"][2:])
        own = url._replace(path=f"/{number}").geturl()
        django_settings.REDIS_URL = django_settings.CELERY_BROKER_URL = own
        os.environ.update(REDIS_URL=own, TEST_REDIS_URL=own)


def pytest_itemcollected(item):
    uses = set(item.fixturenames)
    if "visit" in uses:
        item.add_marker("slow")
    if uses & {"db", "transactional_db", "live_server"} or item.get_closest_marker("django_db"):
        item.add_marker("database")


def pytest_collection_finish():
    """What is imported lives as long as the run, so the collector need not keep walking it."""
    gc.freeze()


@receiver(connection_created)
def never_wait_for_the_disk(connection, **_):
    sqlite = connection.vendor == "sqlite"
    connection.connection.execute(
        "PRAGMA synchronous = OFF" if sqlite else "SET synchronous_commit = off"
    )


@pytest.fixture(scope="session", autouse=True)
def migration_files_are_read_once():
    """Every command looks for unapplied migrations. Which are applied is still asked each time."""
    found = MigrationLoader(None)

    def load_disk(loader):
        for name in ("disk_migrations", "migrated_apps", "unmigrated_apps"):
            setattr(loader, name, getattr(found, name).copy())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MigrationLoader, "load_disk", load_disk)
        yield


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        reset = resetting.snapshot()
    flush, roll_back = TransactionTestCase._fixture_teardown, TestCase._fixture_teardown

    def empty(case):
        nonlocal reset
        scenes.copied = False
        if not reset():
            triggers.remove(connection)  # or they would refuse the flush, which puts them back
            flush(case)
            reset = resetting.snapshot()  # permissions have new ids

    def undo(case):
        try:
            roll_back(case)
        finally:
            if scenes.copied:
                empty(case)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TestCase, "_fixture_teardown", undo)
        patch.setattr(TransactionTestCase, "_fixture_teardown", empty)
        yield
    with django_db_blocker.unblock():
        resetting.hang_up_on_others()


@pytest.fixture
def committed_db(transactional_db):
    """For code that uses threads or other processes."""


@pytest.fixture
def sole_db(committed_db):
    """For commands that refuse to run while anything else is connected."""
    resetting.hang_up_on_others()


@pytest.fixture
def espn(settings):
    with FakeEspn() as fake:
        settings.ESPN_BASE_URL = f"{fake.url}/soccer"
        yield fake


@pytest.fixture
def openrouter(settings, committed_db):
    with FakeOpenRouter() as fake:
        settings.OPENROUTER_BASE_URL = f"{fake.url}/v1"
        settings.OPENROUTER_API_KEY = fake.KEY
        yield fake
