"""A webhook that receives alerts, and workers that answer a pulse."""

import pytest
from celery import current_app

from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.monitoring import alerts, pulses

SECRET_PATH = "/services/T0/B0/Xq7pLm2Zr9Vt4Nc8Kd1Fw6Hy"


@pytest.fixture
def workers(monkeypatch):
    """The queues whose messages are taken at once, in place of a broker."""
    alive = set(pulses.WORKERS)

    def send_task(name, args, *, queue, **_):
        if queue in alive:
            current_app.tasks[name](*args)

    monkeypatch.setattr(current_app._get_current_object(), "send_task", send_task)
    return alive


class Receiver(LoopbackServer):
    def __init__(self):
        super().__init__(self.answer)
        self.received, self.status, self.meanwhile = [], 200, lambda: None

    def answer(self, request):
        assert request.path == SECRET_PATH
        self.meanwhile()
        if self.status == 200:
            self.received.append(request.json)
        return Response(SECRET_PATH.encode(), self.status)

    def hears(self):
        """What two more runs bring."""
        before = len(self.received)
        alerts.watch(), alerts.watch()
        return [(each["kind"], each["text"]) for each in self.received[before:]]


@pytest.fixture
def hook(settings, committed_db):
    with Receiver() as receiver:
        settings.ALERT_WEBHOOK_URL = receiver.url + SECRET_PATH
        yield receiver
