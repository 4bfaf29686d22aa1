from brier_cup.backoffice import once
from brier_cup.backoffice.models import SentForm
from brier_cup.bots import registry
from tests.support.admin import url


def test_no_token_is_made_from_a_mark_that_could_be_guessed(admin_client):
    bot, old = registry.add("ada")
    admin_client.post(url(bot, "token"), {once.MARK: "1"})
    assert registry.holder_of(old) is None
    assert not SentForm.objects.exists()
