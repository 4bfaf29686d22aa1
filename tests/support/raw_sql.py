"""SQL that goes around the ORM, to try what the database itself refuses."""

from contextlib import contextmanager

import pytest
from django.db import IntegrityError, connection, transaction


def sql(statement, *params):
    with connection.cursor() as cursor:
        cursor.execute(statement, params or None)


@contextmanager
def refused(because):
    with pytest.raises(IntegrityError, match=because), transaction.atomic():
        yield


def insert(table, verb="INSERT", **values):
    marks = ", ".join(["%s"] * len(values))
    sql(f"{verb} INTO {table} ({', '.join(values)}) VALUES ({marks})", *values.values())
