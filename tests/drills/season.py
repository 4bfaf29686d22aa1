"""One running install, which every drill takes a week further."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from psycopg.errors import LockNotAvailable

from brier_cup.demo import tournament
from brier_cup.markets.txline.wire import milliseconds
from tests.drills import duties
from tests.drills.clock import monday_noon_after
from tests.drills.outside import MODELS, PROVABLE
from tests.support.fakes import event
from tests.support.helpers import eventually
from tests.support.processes import MANAGE, Site, descendants

LEAGUE = "drill.1"
# On a busy machine, jobs that came every few seconds would leave no time for the work itself.
SLOWER = min(max(os.getloadavg()[0] / (os.cpu_count() or 1) / 2, 1), 4)
PATIENCE = 240 * SLOWER
SET_UP = f"""
from django.core.management import call_command
call_command("migrate", verbosity=0)
from brier_cup.fixtures_app.competitions import follow
from brier_cup.forecasts.roster import add
follow({LEAGUE!r})
for slug in {MODELS!r}:
    add(slug, lab=slug.partition("/")[0])
"""


@dataclass
class Match:
    """What the feeds say of a match, and so what the record must come to."""

    number: int
    kickoff: datetime
    status: str = "SCHEDULED"
    forecasts: int = len(MODELS)
    timely: int = len(MODELS)

    def __post_init__(self):
        self.id, self.played = str(self.number), PROVABLE[self.number]
        self.home, self.away = (f"{side} {self.number}" for side in ("Ayle", "Brill"))
        self.final_score = self.played.score()

    def event(self):
        score = self.final_score if self.status == "FULL_TIME" else (0, 0)
        about = {"id": self.id, "home": self.home, "away": self.away}
        minute = int(self.status == "FIRST_HALF")  # only a running clock is evidence of play
        return event(self.kickoff, self.status, score, minute=minute, **about)

    def listing(self):
        home_first = tournament.home_is_first(self.played)
        first, second = (self.home, self.away) if home_first else (self.away, self.home)
        return {
            "FixtureId": tournament.fixture_id(self.played),
            "StartTime": milliseconds(self.kickoff),
            "Participant1": first,
            "Participant2": second,
            "Participant1IsHome": home_first,
        }


class Serve:
    """`brier-cup serve`, and all that it starts."""

    def __init__(self, env, log):
        self.env, self.log, self.site, self.process = env, log, Site(), None

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, MANAGE, "serve", "--bind", self.site.bind],
                env=self.env,
                cwd=self.env["BRIER_DATA_DIR"],
                stdout=log,
                stderr=log,
            )
        eventually(
            lambda: self.process.poll() is not None or self.site.get("/api/health"), PATIENCE
        )
        assert self.process.poll() is None, self.log.read_text()

    def complaints(self, words):
        return self.log.read_text().count(words)

    def kill_workers(self):
        """All but the web server, however the jobs are spread over processes."""
        below = descendants(self.process.pid)
        workers = [pid for pid, command in below.items() if "serve" not in command.split("\0")]
        assert workers
        _kill(workers)

    def kill(self):
        """As a power cut would."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGSTOP)  # or it would restart its parts
            _kill([*descendants(self.process.pid), self.process.pid])
            self.process.wait()


def _kill(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Season:
    def __init__(self, folder, clock, database, redis, outside):
        self.folder, self.clock, self.outside = folder, clock, outside
        self.database, self.redis, self.matches = database, redis, outside.matches
        self.env = {
            **{name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ},
            **outside.settings(),
            "PYTHONPATH": str(Path(MANAGE).parent),
            "DJANGO_SETTINGS_MODULE": "tests.drills.settings",
            "DRILL_CLOCK": str(clock.file),
            "DRILL_SLOWER": str(SLOWER),
            "BRIER_DATA_DIR": str(folder),
            "DATABASE_URL": database.url,
            "REDIS_URL": redis.url,
        }
        self.serve = Serve(self.env, folder / "serve.log")
        self.facts, self.heads, self._session = set(), {}, None
        self.python(MANAGE, "shell", "--no-imports", "-c", SET_UP)

    def python(self, *args):
        done = subprocess.run(
            [sys.executable, *args], env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout

    def rows(self, query, *values):
        if self._session is None:
            self._session = self.database.connect()
        return self._session.execute(query, values or None).fetchall()

    def column(self, query, *values):
        return [row[0] for row in self.rows(query, *values)]

    def disconnect(self):
        if self._session:
            self._session.close()
        self._session = None

    def until(self, probe):
        return eventually(probe, PATIENCE)

    def until_run_again(self, job):
        ran = "SELECT 1 FROM core_jobrun WHERE job = %s AND started_at > %s"
        since = self.clock.now()
        self.until(lambda: self.rows(ran, job, since))

    def has_done(self, *names, patience=PATIENCE):
        """Wait until the install has caught up with these duties, or else with all."""
        deadline = time.monotonic() + patience
        while owed := duties.owed(self, names):
            assert time.monotonic() < deadline, f"work did not resume: {owed}"
            time.sleep(0.3 * SLOWER)

    # The calendar and the feeds

    def move_to(self, moment):
        """Not during a call, whose claim would run out at a stroke."""
        asking = "SELECT 1 FROM core_claim WHERE key ~ '^(forecast|in_play|decision|survey):'"
        self.until(lambda: not self.rows(f"{asking} AND expires_at > clock_timestamp()"))
        self.until(lambda: self.jump_to(moment))

    def jump_to(self, moment):
        """False while a timed fact is uncommitted, which the jump would make look backdated."""
        timed = "forecasts_forecast, markets_line, fixtures_app_lock"
        with suppress(LockNotAvailable), self.database.connect() as session:
            session.execute(f"BEGIN; LOCK TABLE {timed} IN SHARE MODE NOWAIT")
            self.clock.set(moment)
            session.rollback()
            return True
        return False

    def next_week(self):
        """A cohort to start and to trade, and a match to forecast."""
        self.move_to(monday_noon_after(self.clock.now()))
        return self.list_match(hours=5)

    def list_match(self, hours, **expected):
        kickoff = self.clock.now().replace(microsecond=0) + timedelta(hours=hours)
        self.matches.append(Match(len(self.matches), kickoff, **expected))
        return self.matches[-1]

    def kick_off(self, match):
        if self.clock.now() < match.kickoff:
            self.move_to(match.kickoff + timedelta(minutes=1))
        match.status = "FIRST_HALF"

    def play(self, match):
        self.has_done("forecasts")
        self.kick_off(match)
        self.has_done("in_play")
        match.status = "FULL_TIME"
        self.has_done("results")

    # Faults

    def remember_facts(self):
        self.facts |= self.stored_facts()

    def stored_facts(self):
        tables = self.column(
            "SELECT table_name FROM information_schema.columns "
            "WHERE table_schema = 'public' AND column_name = 'recorded_at'"
        )
        each = (f"SELECT '{table}', id, md5(t::text) FROM {table} t" for table in tables)
        return set(self.rows(" UNION ALL ".join(each)))

    def stored_answers(self):
        return self.column("SELECT generation_id FROM forecasts_modelcall WHERE cost > 0")

    def write_off_unheard_answers(self):
        """A reply to a process that died, or had stopped waiting, was never a fact."""
        self.outside.answers &= set(self.stored_answers())

    def kill(self, victims):
        self.remember_facts()
        victims()
        self.outside["openrouter"].drop_waiting()
        self.write_off_unheard_answers()

    @contextmanager
    def writes_held(self, table):
        """Yields a function that waits until a transaction is stuck here, half written."""
        stuck = (
            "SELECT 1 FROM pg_locks wants JOIN pg_locks has USING (pid) "
            "WHERE NOT wants.granted AND wants.relation = %s::regclass "
            "AND has.mode = 'RowExclusiveLock' AND has.relation = %s::regclass"
        )
        with self.database.connect() as holder:
            holder.execute(f"BEGIN; LOCK TABLE {table} IN SHARE MODE")
            yield lambda wrote_to: self.until(lambda: self.rows(stuck, table, wrote_to))
            holder.close()
