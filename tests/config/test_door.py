"""The web server's application, in front of views that the tests can hold up."""

import asyncio
import threading
from types import SimpleNamespace

import httpx
import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path

from brier_cup.config.front import door, downloads, lanes, wire
from brier_cup.forecasts.models import Lab
from tests.support.factories import LabFactory

pytestmark = pytest.mark.urls(__name__)

PUBLIC = {"Cache-Control": "no-cache"}
PART = b"x" * wire.PIECE
views = SimpleNamespace()


def labs(request):
    count = Lab.objects.count()
    views.made.append(count)
    views.go.wait(20)
    return HttpResponse(str(count), status=int(request.GET.get("status", 200)), headers=PUBLIC)


def table(request):
    def parts():
        for number in range(40):
            if str(number) == request.GET.get("fail"):
                raise ZeroDivisionError
            views.made.append(number)
            yield PART

    return StreamingHttpResponse(parts(), headers=PUBLIC)


def echo(request):
    return HttpResponse(f"{request.scheme} {request.headers.get('X-Forwarded-For')}")


urlpatterns = [path("läbs", labs), path("table", table), path("echo", echo)]


@pytest.fixture
def app(sole_db, settings, monkeypatch):
    settings.PAGE_CACHE_SECONDS = 600
    monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", 0)
    views.made, views.go = [], threading.Event()
    yield door.Door(WSGIHandler())
    views.go.set()


def visitor(app, **about):
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(app, **about), base_url="http://localhost"
    )


async def until(probe):
    async with asyncio.timeout(20):
        while not probe():
            await asyncio.sleep(0.01)


def add_lab():
    LabFactory(name="Acme")
    connection.close()


def test_all_who_wait_share_one_answer_unless_it_is_older_than_they_are(app):
    async def visit():
        client = visitor(app)
        early = asyncio.gather(*(client.get("/läbs") for _ in range(32)))
        await until(lambda: views.made)
        await asyncio.to_thread(add_lab)
        late = asyncio.gather(*(client.get("/läbs") for _ in range(32)))
        await asyncio.sleep(0.1)
        views.go.set()
        assert {each.text for each in await early} <= {"0", "1"}
        assert {each.text for each in await late} == {"1"}
        again = await client.get(
            "/läbs", headers={"If-None-Match": late.result()[0].headers["ETag"]}
        )
        assert (again.status_code, again.content) == (304, b"")

    asyncio.run(visit())
    assert views.made == [0, 1]


def test_an_answer_that_is_not_public_goes_to_nobody_else(app):
    async def visit():
        views.go.set()
        return await asyncio.gather(*(visitor(app).get("/läbs?status=404") for _ in range(5)))

    assert (
        [each.status_code for each in asyncio.run(visit())] == [404] * len(views.made) == [404] * 5
    )


class Reader:
    """Takes a reply's first piece, and the rest when it is told to."""

    def __init__(self, app, query, method="GET", headers=()):
        self.messages, self.go = [], asyncio.Event()
        scope = {"method": method, "path": "/table", "raw_path": b"/table", "headers": headers}
        scope |= {"query_string": query.encode(), "http_version": "1.1"}
        scope |= {"server": ("localhost", 80), "client": ("127.0.0.1", 1)}
        self.task = asyncio.create_task(app(scope, asyncio.Future, self.take))

    async def take(self, message):
        self.messages.append(message)
        if message.get("more_body"):
            await self.go.wait()

    async def begun(self):
        await until(lambda: len(self.messages) > 1)
        return self

    async def finish(self):
        self.go.set()
        await self.task
        assert not self.messages[-1].get("more_body")
        return b"".join(each.get("body", b"") for each in self.messages)


def test_a_table_is_made_once_and_only_as_far_as_someone_has_read(app, monkeypatch):
    # On PostgreSQL, the commits of tests that run beside this one would count as changes.
    monkeypatch.setattr("brier_cup.core.changes.edition", lambda: 1)

    async def visit():
        readers = [await Reader(app, "csv=a").begun() for _ in range(50)]
        assert views.made == [0]
        assert {await each.finish() for each in readers} == {PART * 40}

    asyncio.run(visit())
    assert views.made == list(range(40))


def test_a_long_reply_gives_way_to_a_page_but_does_not_wait_for_its_end(app, monkeypatch):
    async def visit():
        page = asyncio.create_task(visitor(app).get("/läbs"))
        await until(lambda: views.made)
        assert await Reader(app, "csv=a").finish() == PART * 40
        monkeypatch.setattr(lanes, "SLICE_SECONDS", 600)
        slowed = Reader(app, "csv=b")
        await until(lambda: views.made.count(0) == 3)  # the page, and each table's first part
        await asyncio.sleep(0.1)
        assert [each["type"] for each in slowed.messages] == ["http.response.start"]
        assert await Reader(app, "no=download").finish() == PART * 40
        views.go.set()
        await page
        assert await Reader(app, "csv=c").finish() == PART * 40

    asyncio.run(visit())


def test_a_table_that_fails_looks_whole_to_no_reader(app):
    async def visit():
        for reader in [await Reader(app, "csv=a&fail=3").begun() for _ in range(2)]:
            with pytest.raises((ZeroDivisionError, RuntimeError)):
                await reader.finish()
            assert reader.messages[-1]["more_body"]

    asyncio.run(visit())


def test_a_stalled_reader_gives_up_its_place_among_the_tables(app, monkeypatch):
    monkeypatch.setattr(door, "MOST_TABLES", 1)

    async def visit():
        first = await Reader(app, "csv=a").begun()
        refused = await visitor(app).get("/table?csv=b")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
        await first.finish()

        monkeypatch.setattr(wire, "PATIENCE_SECONDS", 0.05)
        stalled = Reader(app, "csv=c")
        await stalled.task
        assert stalled.messages[-1]["more_body"]
        assert (await visitor(app).get("/table?csv=b")).content == PART * 40

    asyncio.run(visit())


def test_a_body_that_never_ends_is_refused(app, monkeypatch):
    async def endless():
        while True:
            yield PART

    async def visit():
        assert (await visitor(app).post("/echo", content=endless())).status_code == 413
        monkeypatch.setattr(wire, "PATIENCE_SECONDS", 0.05)
        silent = Reader(app, "", "POST", [(b"content-length", b"9")])
        assert await silent.finish() == b"The body did not arrive within 0.05 seconds."

    asyncio.run(visit())


def test_a_visitor_cannot_pass_for_the_proxy(app):
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "a", "X_Forwarded_For": "b"}

    async def seen(address):
        return (await visitor(app, client=(address, 1)).get("/echo", headers=headers)).text

    assert asyncio.run(seen("127.0.0.1")) == "https a"
    assert asyncio.run(seen("192.0.2.1")) == "http a"


def test_a_table_needs_no_room_on_the_disk(app, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    monkeypatch.setattr(downloads, "TemporaryFile", lambda: open("/dev/full", "w+b"))  # noqa: SIM115
    assert asyncio.run(visitor(app).get("/table?csv=all")).content == 40 * PART
