"""Runs a module as one of `serve`'s parts, which never outlives its supervisor."""

import os
import runpy
import signal
import sys
import threading
import time

SECONDS_TO_STOP = 8


def end_with(parent: int) -> None:
    """Stop this process once its parent is gone, however that died."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(SECONDS_TO_STOP)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="parent", daemon=True).start()


def run(supervisor: int, command: list[str]) -> None:
    end_with(supervisor)
    sys.argv = command
    runpy.run_module(command[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    run(int(sys.argv[1]), sys.argv[2:])
