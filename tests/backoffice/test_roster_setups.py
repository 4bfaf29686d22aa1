"""Seating setups and tuning models, by command and in the admin."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from brier_cup.demo.loopback import Response
from brier_cup.forecasts import catalogue, roster
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.models import Entrant, RosterChange, Setup
from brier_cup.forecasts.predict import predict
from tests.support import cup
from tests.support.admin import call, staff, text, url
from tests.support.factories import ArchiveFactory, ListedModelFactory
from tests.support.helpers import in_hours, rows, run

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("woken")]

SEAT = "/admin/forecasts/entrant/setup/"
PLAIN = 'model = "acme/one"\nknows_until = 2024-06-30\n'
HERE, THERE = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
REASONER = {
    "id": "acme/one",
    "top_provider": {"max_completion_tokens": 50_000},
    "reasoning": {"supported_efforts": ["max", "low"], "default_effort": "max"},
}


def at(base_url, variable):
    return f'{PLAIN}base_url = "{base_url}"\nkey_env = "{variable}"'


def archive():
    return ArchiveFactory()


def test_seating_a_file_is_safe_to_repeat(tmp_path):
    (file := tmp_path / "mine.toml").write_text(PLAIN)
    assert run("roster", "seat", file) == run("roster", "seat", file)
    assert RosterChange.objects.count() == Setup.objects.count() == 1
    (row,) = rows("roster", "list")
    assert list(row)[:6] == ["slug", "name", "lab", "status", "sees", "endpoint"]
    assert (row["slug"], row["kind"], row["model"]) == ("mine", "setup", "acme/one")
    run("roster", "retire", "mine")
    assert rows("roster", "list")[0]["status"] == "retired"
    run("roster", "seat", file)
    assert rows("roster", "list") == [row]


@pytest.mark.parametrize(
    ("args", "answer"),
    [
        (("endpoint", "mine", "--base-url", HERE), "base_url"),
        (("twin", "mine"), '"price"'),
        (("substitute", "mine", "acme/two"), "another name"),
        (("tune", "mine", "--effort", "low"), r"\[parameters\]"),
    ],
)
def test_a_setup_is_changed_only_in_its_file(args, answer):
    cup.with_setup("mine")
    before = rows("roster", "list")
    with pytest.raises(CommandError, match=f"'mine' is a setup.*{answer}"):
        run("roster", *args)
    assert rows("roster", "list") == before


def test_the_admin_seats_a_pasted_or_uploaded_setup_and_retires_it(admin_client):
    pasted = {"name": "pasted", "text": PLAIN.replace("\n", "\r\n")}
    assert "Seated the setup pasted" in text(admin_client.post(SEAT, pasted, follow=True))
    assert "already seated" in text(admin_client.post(SEAT, pasted, follow=True))
    admin_client.post(SEAT, {"upload": SimpleUploadedFile("sent.toml", PLAIN.encode())})
    first, second = roster.active(twins=True)
    assert (first.slug, second.slug) == ("pasted", "sent")
    page = text(admin_client.get(url(first, "change")))
    assert 'model = "acme/one"' in page
    assert "30 Jun 2024, from its file" in page
    admin_client.post(url(first, "retire"))
    assert roster.active(twins=True) == [second]


@pytest.mark.parametrize(
    ("sent", "error"),
    [
        ({"text": ""}, "Either paste"),
        ({"upload": SimpleUploadedFile("a.toml", b"#")}, "Either paste"),
        ({"text": "", "upload": SimpleUploadedFile("a.toml", b"#" * 200_000)}, "at most 100,000"),
        ({"text": "model ="}, "not TOML"),
        ({"text": PLAIN + "sample = 3"}, "sample: there is no such key"),
        ({"text": PLAIN + 'name = "other"'}, "name: it calls itself 'other'"),
        ({"name": ""}, "name: '' cannot be a name"),
        ({"text": at(HERE, "AWS_SECRET")}, "key_env: Here a key variable must start with"),
    ],
)
def test_a_wrong_setup_is_a_form_error(admin_client, sent, error):
    assert error in text(admin_client.post(SEAT, {"name": "mine", "text": PLAIN} | sent))
    assert not Entrant.objects.exists()


@pytest.mark.parametrize("holder", ["model", "setup", "replay"])
def test_the_admin_sends_no_stored_key_to_another_server(admin_client, holder):
    if holder == "model":
        roster.add("held", lab="Held", endpoint=Endpoint(HERE, "", "MODEL_KEY_A"))
    else:
        cup.with_setup("mine", at(HERE, "MODEL_KEY_A"), archive() if holder == "replay" else None)
    model = {"slug": "new", "lab": "New", "base_url": THERE, "key_variable": "MODEL_KEY_A"}
    for page, sent in (
        (SEAT, {"name": "mine", "text": at(THERE, "MODEL_KEY_A")}),
        (url(Entrant, "add"), model),
    ):
        assert "belongs to another server" in text(admin_client.post(page, sent))
    assert not Entrant.objects.filter(base_url=THERE)
    admin_client.post(SEAT, {"name": "next", "text": at(HERE, "MODEL_KEY_A")})
    assert Entrant.objects.get(slug="next").key_variable == "MODEL_KEY_A"


def test_changing_a_seated_setup_needs_the_right_to_change():
    adder, moved = staff("add_entrant"), {"name": "mine", "text": at(THERE, "MODEL_KEY_B")}
    for _ in range(2):
        assert adder.post(SEAT, {"name": "mine", "text": PLAIN}).status_code == 302
    for sent in (moved, {"name": "mine", "text": PLAIN + "samples = 9"}):
        assert "may not change it" in text(adder.post(SEAT, sent))
    assert (Entrant.objects.get().base_url, Setup.objects.count()) == ("", 1)
    staff("add_entrant", "change_entrant").post(SEAT, moved)
    assert Entrant.objects.get().base_url == THERE


def test_no_form_changes_a_setup_behind_its_content(admin_client):
    other = cup.model("other/one")
    for entrant in (cup.with_setup("mine", PLAIN), cup.with_setup("mine", PLAIN, archive())):
        stored = Entrant.objects.filter(pk=entrant.pk).values()
        before, page = stored.get(), url(entrant, "change")
        assert "keeps its slug" in text(admin_client.post(page, {"name": "X", "slug": "acme/x"}))
        sent = {"name": "X", "lab": other.lab_id, "endpoint_model": "acme/x", "max_tokens": 5}
        admin_client.post(page, sent)
        for step in ("substitute", "twin", "tune", "endpoint"):
            admin_client.post(url(entrant, step), sent | {"slug": "acme/x", "base_url": HERE})
        assert stored.get() == before | {"name": "X"}
    admin_client.post(url(entrant, "retire"))  # the replay, and not its live namesake
    assert Entrant.objects.get(kind="setup").active


def test_the_admin_tells_a_replay_from_live_play(admin_client):
    ListedModelFactory(slug="acme/one")
    cup.with_setup("gone", 'model = "acme/gone"'), call(cup.with_setup("mine", PLAIN))
    call(cup.with_setup("mine", PLAIN, archive()), purpose="replay", outcome="error", charged=3)
    entrants = text(admin_client.get(url(Entrant, "changelist")))
    assert "Replayed in old" in entrants
    assert (entrants.count("Listed, as of"), entrants.count("NOT LISTED")) == (2, 1)
    assert "mine (replay of old)" in text(admin_client.get("/admin/forecasts/modelcall/"))
    home = text(admin_client.get("/admin/"))
    assert "does not list acme/gone, the model of gone" in home
    assert "The Cup today: <strong>$1.00" in home
    assert "Replays today: <strong>$3.00" in home
    assert "Replay call to mine" in home


def test_tuning_reaches_the_model_and_its_twin_and_can_be_undone(openrouter):
    openrouter.catalogue = [REASONER]
    cup.model(), roster.twin("acme/one")
    run("roster", "tune", "acme/one", "--max-tokens", 40_000)
    assert "40,000. Reasoning effort: low" in run("roster", "tune", "acme/one", "--effort", "low")
    cup.see(in_hours(2))
    predict()
    sent = {(each["max_tokens"], each["reasoning"]["effort"]) for each in openrouter.calls}
    assert sent == {(40_000, "low")}
    assert {row["effort"] for row in rows("roster", "list")} == {"low"}
    said = run("roster", "tune", "acme/one", "--reset")
    assert "the default, 16,000. Reasoning effort: the model's own, max" in said
    with pytest.raises(CommandError, match="follows its model"):
        run("roster", "tune", "acme/one+price", "--reset")


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("max_tokens", 50_001, "from 1 to 50,000"),
        ("max_tokens", 0, "from 1 to 50,000"),
        ("effort", "high", "Give one of low, max"),
    ],
)
def test_tuning_is_checked_against_the_catalogue(openrouter, admin_client, option, value, error):
    openrouter.catalogue, model = [REASONER], cup.model()
    with pytest.raises(CommandError, match=error):
        run("roster", "tune", "acme/one", f"--{option.replace('_', '-')}", value)
    assert error in text(admin_client.post(url(model, "tune"), {option: value}))
    assert Entrant.objects.filter(max_tokens=None, effort="").count() == 1


def test_the_admin_tunes_and_goes_back(openrouter, admin_client):
    openrouter.catalogue, page = [REASONER], url(cup.model(), "tune")
    catalogue.refresh()
    stored = Entrant.objects.values_list("max_tokens", "effort")
    admin_client.post(page, {"max_tokens": 900, "effort": "low"})
    assert stored.get() == (900, "low")
    assert '<option value="low" selected>' in text(admin_client.get(page))
    admin_client.post(page, {"max_tokens": "", "effort": ""})
    assert stored.get() == (None, "")


def test_the_dashboard_warns_of_cut_off_replies_until_the_model_is_tuned(openrouter, admin_client):
    choice = {"finish_reason": "length", "message": {"content": "{"}}
    openrouter.usual, model = Response({"choices": [choice]}), cup.model()
    for n in range(3):
        cup.see(in_hours(2), id=str(n))
    predict()
    assert "replies from acme/one were cut off" in text(admin_client.get("/admin/"))
    admin_client.post(url(model, "tune"), {"effort": "low"})
    assert "were cut off" not in text(admin_client.get("/admin/"))
