"""Opening the demo: a fresh database, the world on loopback, and its history."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django.apps import apps
from django.conf import settings
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import BaseFileLock, FileLock, Timeout

from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress, quietly
from brier_cup.demo import history
from brier_cup.demo.loopback import LoopbackServer
from brier_cup.demo.world import World


def _create_tables() -> None:
    """Straight from the models, where migrations would rebuild most tables several times."""
    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
    for app, name in MigrationLoader(None).graph.nodes:
        recorder.record_applied(app, name)
    emit_post_migrate_signal(0, False, connection.alias)  # triggers and permissions


def _play(world: World, progress: Progress, closed: BaseFileLock) -> None:
    try:
        history.replay(world, progress, closed.release)
    finally:
        closed.release()  # a web server that is still waiting could not stop


@contextmanager
def opened(progress: Progress = quietly) -> Iterator[Callable[[], None]]:
    """Yields what plays the history. The site waits for part of that, and jobs must for all."""
    if not settings.DEMO_MODE:
        raise Refused("The demo needs DEMO_MODE=1, so that it cannot touch a live database.")
    try:
        only_one = FileLock(settings.DATA_DIR / "demo.lock").acquire(blocking=False)
    except Timeout:
        raise Refused(
            f"A demo is already running in {settings.DATA_DIR}. Stop it, or set BRIER_DATA_DIR."
        ) from None
    with only_one:
        # The tournament is timed from this start, so the last one's facts cannot carry over.
        connection.close()
        for name in ("brier-cup", "broker"):
            for file in settings.DATA_DIR.glob(f"{name}.sqlite3*"):
                file.unlink()
        _create_tables()

        world = World()
        with LoopbackServer(world.respond) as server:
            # Processes started from here on read the address from the file.
            settings.DEMO_WORLD_FILE.write_text(server.url)
            settings.OPENROUTER_BASE_URL = f"{server.url}/v1"
            settings.POLYMARKET_GAMMA_URL = f"{server.url}/gamma"
            settings.POLYMARKET_CLOB_URL = f"{server.url}/clob"
            settings.BACKOFF_SECONDS = 0.01  # history does not wait
            try:
                closed = FileLock(settings.DEMO_OPENING_LOCK)
                closed.acquire()
                yield partial(_play, world, progress, closed)
            finally:
                settings.DEMO_WORLD_FILE.unlink()
