"""Signing in: throttling, passwords and proxies."""

import runpy
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from brier_cup.config.settings import access

PASSWORD = "a long enough phrase"
IN, WRONG, LOCKED = 302, 200, 429


@pytest.fixture(autouse=True)
def operator(db):
    return User.objects.create_superuser("operator", password=PASSWORD)


def log_in(password=PASSWORD, username="operator", **meta):
    return Client().post("/admin/login/", {"username": username, "password": password}, **meta)


def fail(times=5, **kwargs):
    return [log_in("wrong", **kwargs).status_code for _ in range(times)]


def test_five_failures_lock_out_until_the_cool_off_ends(settings):
    settings.DEMO_MODE = True
    assert fail() == [WRONG] * 4 + [LOCKED]
    locked_at = AccessAttempt.objects.get().attempt_time
    response = log_in()
    assert response.status_code == LOCKED
    assert "Try again in 15 minutes" in response.text
    assert "This is a demo" in response.text
    assert AccessAttempt.objects.get().attempt_time == locked_at
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert log_in().status_code == IN


def test_a_success_resets_the_count():
    fail(4)
    assert log_in().status_code == IN
    assert fail(4) == [WRONG] * 4


def test_a_stranger_locks_out_nobody_else():
    fail(REMOTE_ADDR="192.0.2.1")
    fail(username="guess")
    assert log_in().status_code == IN


def test_a_forwarded_address_is_ignored_without_a_proxy():
    fail()
    assert log_in(HTTP_X_FORWARDED_FOR="192.0.2.9").status_code == LOCKED


def test_behind_a_proxy_only_the_address_that_it_saw_counts(settings):
    settings.PROXY_COUNT = 1
    fail(HTTP_X_FORWARDED_FOR="192.0.2.2, 192.0.2.1")
    assert log_in(HTTP_X_FORWARDED_FOR="192.0.2.3, 192.0.2.1").status_code == LOCKED
    assert log_in(HTTP_X_FORWARDED_FOR="192.0.2.2").status_code == IN
    assert fail(1, HTTP_X_FORWARDED_FOR="not an address") == [WRONG]


def test_an_ipv6_subscriber_is_one_address():
    fail(REMOTE_ADDR="2001:db8::1")
    assert log_in(REMOTE_ADDR="2001:db8::2").status_code == LOCKED
    assert log_in(REMOTE_ADDR="2001:db8:1::1").status_code == IN


@pytest.mark.parametrize("username", ["a\0b", "x" * 1000, ""], ids=["nul", "long", "empty"])
def test_an_odd_username_is_only_a_failed_login(username):
    assert fail(1, username=username) == [WRONG]


@pytest.mark.parametrize(("proxies", "status"), [("", 403), ("1", IN)])
def test_login_through_an_https_proxy_needs_proxy_count(settings, monkeypatch, proxies, status):
    monkeypatch.setenv("PROXY_COUNT", proxies)
    for name, value in runpy.run_path(access.__file__).items():
        if name.startswith(("PROXY_", "SECURE_", "SESSION_", "CSRF_")):
            setattr(settings, name, value)
    headers = {"Host": "localhost", "Origin": "https://localhost", "X-Forwarded-Proto": "https"}
    client = Client(enforce_csrf_checks=True, headers=headers)
    token = client.get("/admin/login/").cookies["csrftoken"]
    data = {"username": "operator", "password": PASSWORD, "csrfmiddlewaretoken": token.value}
    assert client.post("/admin/login/", data).status_code == status
    assert bool(token["secure"]) == bool(proxies)


def test_a_weak_password_is_refused(client, operator):
    client.force_login(operator)
    data = {"username": "second", "password1": "password1", "password2": "password1"}
    assert "too short" in client.post("/admin/auth/user/add/", data).text
