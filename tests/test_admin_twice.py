"""Every admin form, sent twice as a browser would."""


import re
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from brier_cup.backoffice import once
from brier_cup.backoffice.models import SentForm
from brier_cup.bots import registry
from brier_cup.bots.models import Bot
from brier_cup.forecasts.models import Entrant
from tests.helpers import in_hours
from tests.test_admin import populate, staff, text, url, woken  # noqa: F401
from tests.test_bots import stored_anywhere

pytestmark = pytest.mark.django_db


def mark(client, page):
    found = re.search(rf'name="{once.MARK}" value="(\w+)"', client.get(page).text)
    return {once.MARK: found[1]}


def token(response):
    return re.search(r"brier_\w{64}", response.text)[0]


def test_reloading_shows_the_same_token_until_it_is_replaced(admin_client, caplog):
    page = url(Bot, "add")
    adding = {"name": "ada", **mark(admin_client, page)}
    first = token(admin_client.post(page, adding))
    assert token(admin_client.post(page, adding)) == first

    renew = url(registry.holder_of(first), "token")
    renewing = mark(admin_client, renew)
    second = token(admin_client.post(renew, renewing))
    assert token(admin_client.post(renew, renewing)) == second != first
    assert "has since been replaced" in text(admin_client.post(page, adding))
    assert registry.holder_of(second)
    for secret in (second.removeprefix("brier_"), renewing[once.MARK]):
        assert not stored_anywhere(secret)
        assert secret not in caplog.text


def test_a_repeat_shows_the_token_only_to_its_sender_while_allowed():
    page, sender, other = url(Bot, "add"), staff("add_bot"), staff("add_bot")
    form = {"name": "ada", **mark(sender, page)}
    token(sender.post(page, form))
    assert "already playing" in text(other.post(page, form))
    Permission.objects.get(codename="add_bot").user_set.clear()
    assert sender.post(page, form).status_code == 403


def test_a_post_without_a_mark_runs_each_time(admin_client):
    page = url(registry.add("ada")[0], "token")
    assert token(admin_client.post(page)) != token(admin_client.post(page))


def test_a_refused_form_can_be_sent_again(admin_client):
    registry.add("ada")
    form = {"name": "ada", **mark(admin_client, url(Bot, "add"))}
    assert "already playing" in text(admin_client.post(url(Bot, "add"), form))
    registry.retire("ada")
    assert registry.holder_of(token(admin_client.post(url(Bot, "add"), form)))


def test_another_upload_from_the_same_page_is_no_repeat(admin_client):
    page = url(Entrant, "setup")
    form = mark(admin_client, page)
    for model, repeat in (("one", False), ("two", False), ("two", True)):
        upload = SimpleUploadedFile("mine.toml", f'model = "acme/{model}"'.encode())
        shown = text(admin_client.post(page, {**form, "upload": upload}, follow=True))
        assert shown.count("Seated the setup mine") == 1
        assert ("sent twice" in shown) == repeat


def test_old_sendings_are_forgotten(admin_client):
    for _ in range(2):
        SentForm.objects.update(sent_at=in_hours(-15 * 24))
        admin_client.post("/admin/run/", {"job": "settle", **mark(admin_client, "/admin/")})
    assert SentForm.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_two_sendings_that_race_share_one_token(admin_client, monkeypatch):
    page = url(Bot, "add")
    form = {"name": "ada", **mark(admin_client, page)}
    together, answer = threading.Barrier(2), once.answer

    def at_once(*args):
        together.wait(30)
        return answer(*args)

    def send(_):
        client = Client()
        client.cookies = deepcopy(admin_client.cookies)
        try:
            return token(client.post(page, form))
        finally:
            connection.close()

    monkeypatch.setattr(once, "answer", at_once)
    with ThreadPoolExecutor(2) as pool:
        (shown,) = set(pool.map(send, range(2)))
    assert registry.holder_of(shown)
