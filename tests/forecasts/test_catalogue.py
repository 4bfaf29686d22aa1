"""OpenRouter's catalogue, dated releases, and what the operator tunes."""

from datetime import date

import pytest
from django.core.management import CommandError

from brier_cup.demo.loopback import Response
from brier_cup.forecasts import catalogue, diagnosis, predict, roster
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall
from brier_cup.forecasts.releases import same_model
from brier_cup.monitoring import troubles
from tests.support.cup import counted, model, play, see, with_setup
from tests.support.fakes import completion, sensible
from tests.support.helpers import capture, in_hours, needs_shared, run

GOOD = {"home": 0.5, "draw": 0.3, "away": 0.2}
WHOLE = {
    "id": "acme/one",
    "name": "Acme: One",
    "created": 1_780_000_000,
    "knowledge_cutoff": "2025-03-31",
    "expiration_date": "2027-01-31",
    "pricing": {"prompt": "0.000001", "completion": "0.000004"},
    "top_provider": {"max_completion_tokens": 40_000},
    "reasoning": {"supported_efforts": ["max", "low"], "default_effort": "max"},
    "architecture": {"output_modalities": ["image", "text"]},
}


def listing(openrouter, entry):
    openrouter.catalogue = [entry]
    catalogue.refresh()
    return Catalogue().listing(entry["id"])


def test_a_listing_keeps_its_dates_prices_and_efforts(openrouter):
    kept = listing(openrouter, WHOLE)
    assert (kept.name, kept.prompt_price, kept.text_only) == ("Acme: One", 0.000001, False)
    assert (kept.efforts, kept.default_effort) == (["max", "low"], "max")
    days = date(2026, 5, 28), date(2025, 3, 31), date(2027, 1, 31)
    assert (kept.listed_on, kept.knows_until, kept.expires_on) == days


@pytest.mark.parametrize("odd", [None, 0, -1e300, "\0soon", [[]], {"prompt": "NaN"}])
def test_an_odd_field_costs_only_itself(openrouter, odd):
    for field in WHOLE.keys() - {"id"}:
        kept = listing(openrouter, {**WHOLE, field: odd})
        assert kept.knows_until == (None if field == "knowledge_cutoff" else date(2025, 3, 31))
        assert kept.listed_on == (None if field == "created" else date(2026, 5, 28))
        assert kept.prompt_price == (None if field == "pricing" else 0.000001)


@needs_shared
def test_the_real_catalogue_is_read_whole(openrouter):
    openrouter.catalogue = capture("openrouter/models_2026-08-22.json")["data"]
    catalogue.refresh()
    listed = Catalogue().listings()
    assert len(listed) == sum(bool(each.listed_on and each.name) for each in listed) == 296
    assert sum(bool(each.knows_until) for each in listed) == 153
    assert sum(each.text_only for each in listed) == 283
    assert Catalogue().listing("qwen/qwen3.8-27b").default_effort == "xhigh"


@pytest.mark.parametrize(
    ("slug", "other", "same"),
    [
        *(
            ("a/max", f"a/max{day}", True)
            for day in ("", "-0902", "-20260902", "-2026-09-02", "-09-02", "-2512", "-08-2026")
        ),
        *(
            ("a/max", f"a/max{end}", False)
            for end in ("-mini", "-mini-0902", "-2", "-8192", "0902")
        ),
        ("a/max-0902", "a/max-20260902", True),
        ("a/max-0902", "a/max-1017", False),
        ("a/max-0902", "a/max", False),
        ("a/max-20250902", "a/max-20260902", False),
        ("a/max", "b/max-0902", False),
        ("a/max", "a/max-0902:free", False),
    ],
)
def test_a_dated_release_is_the_same_model(slug, other, same):
    assert same_model(slug, other) is same


@pytest.mark.parametrize(("served", "scored"), [("acme/one-0902", [True]), ("acme/one-mini", [])])
def test_an_answer_from_a_dated_release_is_scored(openrouter, served, scored):
    model()
    openrouter.catalogue = [{"id": "acme/one-0902"}, {"id": "acme/one-mini"}]
    openrouter.usual = completion(GOOD, model=served)
    play()
    assert counted() == scored
    assert ModelCall.objects.earliest("id").served_model == served


def test_a_slug_with_a_listed_release_has_gone_only_once_it_is_refused(openrouter):
    model(), see(in_hours(2))
    openrouter.catalogue = [{"id": "acme/one-0902", "supported_parameters": []}]
    assert "only as its release acme/one-0902" in run("check_roster")
    [found] = diagnosis._slugs()
    assert (found.fix, "roster successors" in found.advice) == ("", True)
    assert troubles.current() == {}

    openrouter.usual = Response({"error": {"message": "No endpoints found"}}, 404)
    predict.predict()
    assert "temperature" not in openrouter.calls[0]
    with pytest.raises(CommandError, match=r"does not list acme/one.*roster successors"):
        run("check_roster")
    assert list(troubles.current()) == ["slug_vanished:acme/one"]


def test_a_setups_model_is_checked_and_not_its_name(openrouter):
    roster.twin(model().slug), with_setup("briefed"), with_setup("stale", 'model = "acme/gone"')
    openrouter.catalogue = [{"id": "acme/one"}]
    report = catalogue.check_roster()
    [problem] = report.problems
    assert "acme/gone, the model of the setup stale" in problem
    assert report.summary == "Checked 3 slugs."
    assert troubles.current() == {"slug_vanished:stale": problem}


def test_tuning_reaches_a_model_and_its_twin_until_it_is_removed(openrouter):
    openrouter.catalogue = [WHOLE]
    roster.twin(model().slug)
    for number, (limit, effort, sent) in enumerate(
        [
            (30_000, "low", (30_000, {"effort": "low"})),
            (90_000, "", (40_000, None)),
            (None, "", (16_000, None)),
        ]
    ):
        Entrant.objects.filter(slug="acme/one").update(max_tokens=limit, effort=effort)
        openrouter.calls.clear(), see(in_hours(2), id=str(number + 1)), run("predict")
        assert [(each["max_tokens"], each.get("reasoning")) for each in openrouter.calls] == [
            sent
        ] * 2


def test_mistral_gets_the_top_p_that_it_wants_at_temperature_0(openrouter):
    model("mistralai/one"), see(in_hours(2))
    refusal = Response({"error": {"message": "top_p must be 1 when using greedy sampling."}}, 400)
    openrouter.usual = lambda body: sensible(body) if body.get("top_p") == 1 else refusal
    run("predict")
    assert Forecast.objects.get().call.parameters["temperature"] == 0


def test_replies_that_keep_being_cut_off_are_a_warning_until_the_model_is_tuned(openrouter):
    roster.twin(model().slug), model("other/two")
    cut = completion("", model="acme/one", finish="length")
    openrouter.usual = lambda body: cut if body["model"] == "acme/one" else sensible(body)
    see(in_hours(2)), predict.predict()
    lacking = {"tries_used_up:acme/one", "tries_used_up:acme/one+price"}
    assert troubles.current().keys() == lacking
    see(in_hours(2), id="2"), predict.predict()
    [found] = diagnosis._replies()
    assert "4 of the last 4 replies from acme/one were cut off" in found.text
    assert "roster tune acme/one --max-tokens N --effort LEVEL" in found.advice
    assert troubles.current().keys() == {*lacking, "replies_cut_off:acme/one"}
    assert troubles.current()["replies_cut_off:acme/one"] == f"{found.text} {found.advice}"
    run("roster", "tune", "acme/one", "--effort", "low")
    assert troubles.current() == {}


def test_a_setup_that_is_cut_off_is_told_its_own_cure(openrouter):
    with_setup("terse", 'model = "acme/one"\n[parameters]\nmax_completion_tokens = 50')
    openrouter.usual = completion("", model="acme/one", finish="length")
    see(in_hours(2)), see(in_hours(2), id="2"), predict.predict()
    assert "[parameters]" in troubles.current()["replies_cut_off:terse"]


def test_a_setups_own_limit_prices_its_dearest_call(openrouter):
    listing(openrouter, WHOLE)
    terse = with_setup("terse", 'model = "acme/one"\n[parameters]\nmax_completion_tokens = 500')
    assert [float(Catalogue().dearest_call(each)) for each in (model(), terse)] == [0.064, 0.002]
