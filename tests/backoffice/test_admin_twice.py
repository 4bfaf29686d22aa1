"""Every admin form, sent twice as a browser would."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from brier_cup.backoffice import once
from brier_cup.backoffice.models import SentForm
from brier_cup.bots import registry
from brier_cup.bots.models import Bot
from brier_cup.fixtures_app.models import Team
from brier_cup.forecasts import catalogue, roster
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.models import Entrant
from tests.support import zero_scene
from tests.support.admin import admin_pages, everything, populate, staff, text, url
from tests.support.bots import stored_anywhere
from tests.support.catalogue import listed
from tests.support.factories import CompetitionFactory, UserFactory
from tests.support.helpers import in_hours

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("woken")]

MARKED = re.compile(rf'name="{once.MARK}" value="(\w+)"')


def mark(client, page):
    return {once.MARK: MARKED.search(client.get(page).text)[1]}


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


# Every form

MODEL, ENDPOINT, BOT = {"slug": "lab1/new"}, {"slug": "mine"}, {"entrant__slug": "bot/bot1"}
OPEN = {"question__title": "Will it ship?"}
PASSWORD = "correct horse battery"
TWO = dict.fromkeys(("password1", "password2"), PASSWORD)
YES, WHY = {"post": "yes"}, {"reason": "Why not"}
# For each form, by its route's name: which row it is about, and fields that it accepts.
SENT = {
    "run": (None, {"job": "settle"}),
    "password_change": (
        None,
        {"old_password": "password", "new_password1": PASSWORD, "new_password2": PASSWORD},
    ),
    "auth_user_add": (None, {"username": "new", **TWO}),
    "auth_user_change": (
        {"username": "spare"},
        {"username": "other", "date_joined_0": "2026-01-01", "date_joined_1": "00:00"},
    ),
    "auth_user_password_change": ({"username": "spare"}, TWO),
    "auth_user_delete": ({"username": "spare"}, YES),
    "auth_group_add": (None, {"name": "New"}),
    "auth_group_change": ({}, {"name": "Other"}),
    "auth_group_delete": ({}, YES),
    "axes_accessattempt_delete": ({}, YES),
    "bots_bot_add": (None, {"name": "ada"}),
    "bots_bot_token": (BOT, {}),
    "bots_bot_revoke": (BOT, {}),
    "bots_bot_retire": (BOT, {}),
    "fixtures_app_competition_add": (None, {"slug": "ger.1", "window_hours": "3"}),
    "fixtures_app_competition_change": ({"slug": "test.1"}, {"name": "A", "window_hours": "3"}),
    "fixtures_app_competition_stop": ({"slug": "test.1"}, {}),
    "fixtures_app_competition_follow": ({"slug": "idle.1"}, {}),
    "fixtures_app_competition_delete": ({"slug": "idle.1"}, YES),
    "fixtures_app_teamalias_add": (
        None,
        {"alias": "Other", "team": lambda: Team.objects.last().pk},
    ),
    "fixtures_app_teamalias_delete": ({}, YES),
    "fixtures_app_fixture_correct": ({}, {"score_90": "2-2", **WHY}),
    "fixtures_app_fixture_void": ({}, WHY),
    "fixtures_app_fixture_move-lock": ({}, {"to": lambda: f"{in_hours(-2):%F %R}", **WHY}),
    "forecasts_entrant_add": (None, {"slug": "acme/two", "lab": "Other"}),
    "forecasts_entrant_change": (MODEL, {"name": "Other"}),
    "forecasts_entrant_substitute": (MODEL, {"slug": "acme/two"}),
    "forecasts_entrant_twin": (MODEL, {}),
    "forecasts_entrant_tune": (MODEL, {"max_tokens": "5000"}),
    "forecasts_entrant_retire": (MODEL, {}),
    "forecasts_entrant_retry": (MODEL, {}),
    "forecasts_entrant_correct": (ENDPOINT, {"slug": "ours"}),
    "forecasts_entrant_withdraw": (ENDPOINT, {}),
    "forecasts_entrant_endpoint": (ENDPOINT, {"base_url": "http://127.0.0.1:2/v1"}),
    "forecasts_entrant_setup": (None, {"name": "other", "text": 'model = "acme/two"'}),
    "forecasts_entrant_successors": (None, {"approved": "old/m-1 old/m-2"}),
    "zero_brief_add": (
        None,
        {
            **{"title": "Is it?", "labels": "Yes\nNo", "criteria": "By the notes."},
            "closes_at": lambda: f"{in_hours(9):%F %R}",
        },
    ),
    "general_origin_result": ({}, WHY | {"outcome": "second"}),
    "general_origin_void": ({}, WHY),
    "zero_brief_close": (OPEN, {}),
    "zero_brief_resolve": (OPEN, {"outcome": "first"}),
    "zero_brief_void": (OPEN, WHY),
}


@pytest.fixture
def forms(admin_client, openrouter):
    """Each form's name, address and fields. What is done to one is undone before the next."""
    populate(1), zero_scene.pose(), roster.add("old/m-1", lab="Old")
    openrouter.catalogue = listed("acme/two", "old/m-2")
    catalogue.refresh()
    roster.add("mine", lab="Mine", endpoint=Endpoint("http://127.0.0.1:1/v1"))
    CompetitionFactory(slug="idle.1")
    UserFactory(username="spare")
    cookies = deepcopy(admin_client.cookies)

    def each():
        for name, (which, fields) in SENT.items():
            args = []
            if which is not None:
                model = apps.get_model(*re.match(r"(fixtures_app|\w+?)_([a-z]+)", name).groups())
                args = [model.objects.get(**which).pk]
            data = {field: value() if callable(value) else value for field, value in fields.items()}
            with transaction.atomic():
                yield name, reverse(f"admin:{name}", args=args), data
                transaction.set_rollback(True)
            admin_client.cookies = deepcopy(cookies)

    with closing(each()) as found:
        yield found


def test_every_form_is_among_them(admin_client):
    populate(1)
    steps = {
        page._url_name(each.path)
        for page in admin.site._registry.values()
        for each in (*getattr(page, "operations", ()), *getattr(page, "list_operations", ()))
    }
    for name, page in admin_pages():
        if not name.endswith(("_changelist", "_history")) and name not in SENT:
            response = admin_client.get(page)
            assert not re.search(r'<input type="submit"', response.text), name
    assert steps <= SENT.keys()


@pytest.mark.slow
def test_every_form_takes_effect_once(admin_client, forms, woken):
    for name, page, data in forms:
        data |= mark(admin_client, "/admin/" if name == "run" else page)
        before = everything(), len(woken)
        first = admin_client.post(page, data)
        assert first.status_code == 302 or 'id="token"' in first.text, name
        after = everything(), len(woken)
        second = admin_client.post(page, data)
        assert before != after == (everything(), len(woken)), name
        if first.status_code == 302:
            assert second.url == first.url, name
            shown = text(admin_client.get(second.url))
            assert "sent twice" in shown, name
            assert 'class="error"' not in shown, name
        else:
            assert token(second) == token(first)


def test_deleting_the_ticked_rows_takes_effect_once(admin_client):
    ticked, page = Group.objects.create(name="Old"), url(Group, "changelist")
    form = {"action": "delete_selected", "_selected_action": ticked.pk}
    form |= {once.MARK: MARKED.search(admin_client.post(page, form).text)[1], **YES}
    for _ in range(2):
        assert "deleted 1 group" in text(admin_client.post(page, form, follow=True))
    assert LogEntry.objects.count() == 1


@pytest.mark.slow
def test_no_error_names_a_field_or_a_constraint(admin_client, forms):
    seen = 0
    for name, page, data in forms:
        boxes = r'<(?:input type="(?:text|number|datetime-local)"|textarea|select) name="(\w+)"'
        for field in re.findall(boxes, admin_client.get(page).text):
            for bad in ("-1", "a b"):
                with transaction.atomic():
                    response = admin_client.post(page, {**data, field: bad})
                    transaction.set_rollback(True)
                assert response.status_code in (200, 302), (name, field)
                for error in re.findall(r'class="error(?:list|note).*?</(?:ul|p)>', text(response)):
                    seen += 1
                    words = re.sub("<.*?>", " ", error.partition(">")[2])
                    assert not re.search(r"[a-z]_[a-z]|onstraint", words), (name, field)
    assert seen > 50
