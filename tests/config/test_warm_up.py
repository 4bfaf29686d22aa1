import logging

from brier_cup.config import web_process
from tests.support.cup import play


def test_every_rehearsed_page_is_made_without_an_error(
    committed_db, openrouter, settings, monkeypatch, caplog
):
    play()
    settings.ALLOWED_HOSTS = ["localhost"]  # as when serving, without the tests' own host
    monkeypatch.setattr(web_process.gc, "freeze", lambda: None)
    caplog.clear()
    with caplog.at_level(logging.ERROR):
        web_process.warm_up()
    assert caplog.text == ""
