"""Which model is offered for a seat, and that nothing changes until it is approved."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management import CommandError

from brier_cup.core.management.commands.serve import serving_soon
from brier_cup.forecasts import catalogue, lineage, roster, tuning
from brier_cup.forecasts.lineage import Release
from brier_cup.forecasts.models import Entrant, RosterChange
from tests.support import cup
from tests.support.admin import call, staff, text
from tests.support.catalogue import listed
from tests.support.helpers import capture, needs_shared, rows, run

pytestmark = pytest.mark.usefixtures("woken")

PAGE = "/admin/forecasts/entrant/successors/"


def offered(*args):
    return {row["slug"]: row["successor"] for row in rows("roster", "successors", *args)}


def seated():
    return [each.slug for each in roster.active(twins=True)]


@pytest.mark.parametrize(
    ("seat", "oldest_first", "expected"),
    [
        ("opus-5", "opus-4.8 opus-5 opus-5.5 opus-5.5-fast sonnet-6 opus-6:batch", "opus-5.5"),
        ("gpt-5.6-sol", "gpt-6.2-sol gpt-6.2-astra gpt-6.2-sol-pro gpt-7-mini", "gpt-6.2-sol"),
        ("qwen3.8-max", "qwen3.7-max qwen3.8-max-0902 qwen4-max", "qwen3.8-max-0902"),
        ("seek-v4-pro-0813", "seek-v4-pro seek-v4-pro-0813 seek-v4.1-flash-1017", None),
        ("seek-v4-pro-0813", "seek-v4-pro seek-v4-pro-0601", None),
        ("seek-v4-pro-1213", "seek-v4-pro-1213 seek-v4-pro-0110", "seek-v4-pro-0110"),
        ("grok-4.6", "grok-4.20 grok-4.3", None),
        ("grok-4", "grok-4.20 grok-4.3", "grok-4.3"),
        ("grok-4.20", "grok-4.20 grok-4.3", "grok-4.3"),
        ("gpt-5.9", "gpt-5.9 gpt-5.10", "gpt-5.10"),
        ("gem-3-pro-preview", "gem-2.5-pro gem-3-pro gem-3-pro-image", "gem-3-pro"),
        ("gem-3-pro", "gem-3-pro gem-3-pro-preview", None),
        ("medium-3-5", "medium-3.1 medium-4 large-5", "medium-4"),
        ("large-2407", "large large-2512", "large-2512"),
        ("qwen3.6-plus", "qwen3.6-plus qwen3.5-plus-20260420", None),
        ("qwen3-32b", "qwen3.5-32b qwen4-8b", "qwen3.5-32b"),
        ("kimi-k2.6", "kimi-k2.7-code kimi-k3", "kimi-k3"),
    ],
)
def test_a_successor_is_a_later_model_of_the_same_line(seat, oldest_first, expected):
    days = {name: date(2026, 1, n) for n, name in enumerate(oldest_first.split(), 1)}
    releases = [Release.of(f"lab/{name}", day) for name, day in days.items()]
    releases += [Release.of(f"other/{name}", date(2027, 1, 1)) for name in days]
    found = lineage.successor(Release.of(f"lab/{seat}", days.get(seat)), releases)
    assert (found and found.slug) == (expected and f"lab/{expected}")


def test_only_a_fixed_text_model_that_is_free_to_play_is_offered(openrouter):
    cup.model("acme/m-1"), roster.add("acme/m-3", lab="Elsewhere")
    cup.with_setup("formed", 'model = "acme/m-1"')
    soon = str(datetime.now(UTC).date() + timedelta(days=3))
    openrouter.catalogue = [
        *listed("acme/m-2", "acme/m-3", "acme/m-4:free", "~acme/m-5", expiration_date="2098-12-31"),
        *listed("acme/m-6", architecture={"output_modalities": ["image", "text"]}),
        *listed("acme/m-7", expiration_date=soon),
    ]
    assert offered("acme/m-1") == {"acme/m-1": "acme/m-2"}
    with pytest.raises(CommandError, match="A setup names its model in its file"):
        offered("formed")


def test_nothing_changes_until_it_is_approved(openrouter):
    for slug in ("acme/m-1", "brisk/m-1", "calm/m-1"):
        cup.model(slug)
    roster.twin("acme/m-1"), tuning.tune("acme/m-1", max_tokens=9, effort="")
    openrouter.catalogue = listed("brisk/m-1", "acme/m-2", "brisk/m-2")
    before = seated()
    assert "roster substitute calm/m-1 NEW" in run("roster", "successors")
    assert run("roster", "successors", "--csv").count("delisted") == 2
    with pytest.raises(CommandError, match="No successor is on offer for calm/m-1"):
        run("roster", "successors", "--approve", "acme/m-1", "calm/m-1")
    assert seated() == before

    assert "tuning does not carry over" in run("roster", "successors", "--approve", "acme/m-1")
    assert seated() == ["acme/m-2", "acme/m-2+price", "brisk/m-1", "calm/m-1"]
    assert Entrant.objects.get(slug="acme/m-2").name == "ACME/M-2"
    assert offered("--approve") == {"brisk/m-1": "brisk/m-2", "calm/m-1": None}
    assert "brisk/m-2" in seated()


def test_without_a_catalogue_nothing_is_offered(openrouter):
    cup.model()
    with pytest.raises(CommandError, match="catalogue, which could not be read"):
        run("roster", "successors")


def test_the_admin_seats_what_it_showed_once(openrouter, admin_client):
    cup.model("acme/m-1"), cup.model("brisk/m-1")
    openrouter.catalogue = listed("acme/m-2", "brisk/m-2")
    catalogue.refresh()
    shown = {"approved": ["acme/m-1 acme/m-2", "brisk/m-1 brisk/m-2"]}
    page = text(admin_client.get(PAGE))
    assert all(f'value="{each}" checked' in page for each in shown["approved"])

    openrouter.catalogue = listed("acme/m-2", "brisk/m-2", "brisk/m-3")
    catalogue.refresh()
    assert "'brisk/m-2' is not on offer" in text(admin_client.post(PAGE, shown))
    for odd in ([], ["acme/m-1"], ["a\0 b"], ["acme/m-1 evil/model"]):
        assert admin_client.post(PAGE, {"approved": odd}).context["form"].errors
    assert seated() == ["acme/m-1", "brisk/m-1"]

    shown["approved"][1] = "brisk/m-1 brisk/m-3"
    assert "Substituted acme/m-2 for acme/m-1" in text(admin_client.post(PAGE, shown, follow=True))
    changes = RosterChange.objects.count()
    assert "already seated" in text(admin_client.post(PAGE, shown, follow=True))
    assert (seated(), RosterChange.objects.count()) == (["acme/m-2", "brisk/m-3"], changes)


def test_a_new_install_is_told_and_a_playing_one_is_left_alone(openrouter, admin_client):
    def told(words):
        remarks = " ".join(remark for _, remark in serving_soon.send(None))
        found = {words in remarks, words in text(admin_client.get("/admin/"))}
        assert len(found) == 1
        return found.pop()

    cup.default_roster()
    assert told("The default roster may be out of date")
    assert "No catalogue has been read yet" in text(admin_client.get(PAGE))
    openrouter.catalogue = listed(*seated(), "x-ai/grok-9")
    catalogue.refresh()
    assert told("1 seat has a likely successor waiting for approval: xAI.")
    assert PAGE not in text(staff("view_entrant").get("/admin/"))

    call(Entrant.objects.get(lab__name="xAI"))
    assert not told("likely successor")
    assert 'x-ai/grok-9">' in text(admin_client.get(PAGE))  # offered, and not ticked
    openrouter.catalogue = listed("x-ai/grok-9")
    catalogue.refresh()
    assert told("1 seat has a likely successor")


@needs_shared
def test_the_default_seats_on_the_real_catalogue(openrouter):
    cup.default_roster()
    openrouter.catalogue = capture("openrouter/models_2026-08-22.json")["data"]
    assert offered() == {}
    openrouter.catalogue += capture("openrouter/models_later.constructed.json")["data"]
    catalogue.refresh()
    assert offered() == {
        "anthropic/claude-opus-5": "anthropic/claude-opus-5.5",
        "openai/gpt-5.6-sol": "openai/gpt-6.2-sol",
    }
