"""The `brier-cup` command: Django's `manage.py`, installed."""

import gc
import os
import sys
from io import TextIOWrapper

# Left alone, glibc gives each thread an arena of its own, and keeps large blocks once freed.
MALLOC = {"MALLOC_ARENA_MAX": "2", "MALLOC_MMAP_THRESHOLD_": "262144"}


def main() -> None:
    if sys.argv[1:2] in (["serve"], ["demo"]) and MALLOC.keys() - os.environ.keys():
        os.execve(sys.executable, sys.orig_argv, {**MALLOC, **os.environ})  # read only at a start
    gc.set_threshold(20_000)  # the default keeps interrupting start-up, to find no garbage
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "brier_cup.config.settings")
    if isinstance(sys.stdout, TextIOWrapper):  # a team's name must not stop a job halfway
        sys.stdout.reconfigure(errors="backslashreplace")
    # The demo has a database of its own, so it must be chosen before settings load.
    if sys.argv[1:2] == ["demo"]:
        os.environ["DEMO_MODE"] = "1"

    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        import brier_cup.config.celery
        import brier_cup.config.settings  # noqa: F401  (Django would hide a bad setting)
    except ImproperlyConfigured as error:
        sys.exit(f"Bad setting: {error}")
    execute_from_command_line(["brier-cup", *sys.argv[1:]])


if __name__ == "__main__":
    main()
