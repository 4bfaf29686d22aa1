"""A calendar that the drills can move on, shared by Python, PostgreSQL and the fakes.

It runs at the real speed, but starts over a year behind. It never gets ahead, since the timestamp
authority keeps the real time and would refuse a seal from its future.
"""

from datetime import UTC, datetime, timedelta

# Named before pg_catalog in the search path, these stand in for PostgreSQL's own.
SQL = """
CREATE SCHEMA drill;
CREATE FUNCTION drill.behind() RETURNS interval LANGUAGE sql
    AS $$ SELECT pg_read_file('{file}')::float * interval '1 second' $$;
CREATE FUNCTION drill.clock_timestamp() RETURNS timestamptz LANGUAGE sql
    AS $$ SELECT pg_catalog.clock_timestamp() - drill.behind() $$;
CREATE FUNCTION drill.statement_timestamp() RETURNS timestamptz LANGUAGE sql STABLE
    AS $$ SELECT pg_catalog.statement_timestamp() - drill.behind() $$;
ALTER ROLE CURRENT_USER SET search_path = public, drill, pg_catalog;
"""


class Clock:
    def __init__(self, file):
        self.file = file

    def now(self):
        return datetime.now(UTC) - timedelta(seconds=float(self.file.read_text()))

    def set(self, time):
        staged = self.file.with_suffix(".new")
        staged.write_text(f"{(datetime.now(UTC) - time).total_seconds():.3f}")
        staged.chmod(0o644)
        staged.replace(self.file)


def monday_noon_after(time):
    day = time + timedelta(days=7 - time.weekday())
    return day.replace(hour=12, minute=0, second=0, microsecond=0)
