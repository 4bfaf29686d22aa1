"""`brier-cup`, killed with SIGKILL just before the first statement that matches a pattern.

python tests/support/killed.py 'CREATE TRIGGER' migrate
"""

import os
import re
import signal
import sys

from django.db.backends.signals import connection_created

from brier_cup.__main__ import main


def die_on(pattern):
    def execute(run, sql, params, many, context):
        if re.search(pattern, f"{sql} {params}"):
            os.kill(os.getpid(), signal.SIGKILL)
        return run(sql, params, many, context)

    return lambda connection, **_: connection.execute_wrappers.append(execute)


if __name__ == "__main__":
    connection_created.connect(die_on(sys.argv.pop(1)), weak=False)
    main()
