"""Every route and admin step, found from the URLs, tried by staff who lack the permission."""

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.urls import reverse

from brier_cup.bots import registry
from brier_cup.bots.models import Bot
from brier_cup.forecasts import roster
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard.api.base import PublicView
from tests.support.admin import admin_pages, everything, populate, routes, staff, text, url
from tests.support.scenes import shared

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("woken")]

API = {
    "api-predict": {"add_jobrun"},
    "api-logs": {"view_jobrun"},
    "api-costs": {"view_modelcall"},
    "api-stats": {"view_jobrun", "view_modelcall", "view_competition"},
}


def all_but(*lacking):
    return staff(
        *Permission.objects.exclude(codename__in=lacking).values_list("codename", flat=True)
    )


@pytest.mark.slow
def test_staff_with_no_permission_get_nothing_from_any_route(woken, settings):
    settings.OPENROUTER_API_KEY = "key"
    populate(1)
    client, pages = staff(), dict(admin_pages())
    before, closed = everything(), set()
    assert {"run", "forecasts_entrant_setup", "fixtures_app_fixture_void"} <= pages.keys()
    for page in pages.values():
        assert client.post(page, {"job": "predict"}).status_code == 403, page
        assert client.get(page).status_code in (403, 405), page

    for path, route in routes():
        view = getattr(route.callback, "cls", None)
        if not path.startswith("api/") or issubclass(view, PublicView) or route.name == "api-login":
            continue
        for method in ("GET", "POST", "DELETE"):
            status = client.generic(method, reverse(route.name)).status_code
            assert status in (401, 403), (method, path)
        closed.add(route.name)
    assert API.keys() < closed
    assert client.post("/api/forecasts").status_code == 401  # only its GET is public
    assert (woken, everything()) == ([], before)


def test_a_public_route_only_reads():
    for path, route in routes():
        view = getattr(route.callback, "cls", object)
        if issubclass(view, PublicView) and route.name != "api-forecasts":
            assert not {"post", "put", "patch", "delete"} & set(dir(view)), path


@pytest.mark.slow
def test_a_viewer_changes_nothing(woken):
    populate(1)
    may_view = Permission.objects.filter(codename__startswith="view_")
    client = staff(*may_view.values_list("codename", flat=True))
    before = everything()
    for name, page in admin_pages():
        form = {"job": "predict", "post": "yes", "action": "delete_selected"}
        status = client.post(page, form).status_code
        assert status == 403 or name.endswith(("_changelist", "_history")), page
    assert client.post("/api/predict").status_code == 403
    assert (woken, everything()) == ([], before)


def test_each_step_needs_every_one_of_its_permissions():
    shared(populate, 1)
    for model, page in admin.site._registry.items():
        steps = [(model.objects.latest("pk"), each) for each in getattr(page, "operations", ())]
        for target, step in steps + [
            (model, each) for each in getattr(page, "list_operations", ())
        ]:
            assert step.permissions, step
            for needed in step.permissions:
                client = all_but(needed.partition(".")[2])
                assert client.post(url(target, step.path)).status_code == 403, step


@pytest.mark.parametrize("name", API)
def test_the_api_needs_what_the_admin_needs(name, woken, settings):
    settings.OPENROUTER_API_KEY = "key"
    shared(populate, 1)
    method = "POST" if name == "api-predict" else "GET"
    for needed in API[name]:
        refusal = all_but(needed).generic(method, reverse(name))
        assert refusal.status_code == 403
        assert needed in refusal.json()["error"]["message"]
    assert not woken
    assert staff(*API[name]).generic(method, reverse(name)).status_code in (200, 202)


def retired_model():
    roster.add("mine", lab="Mine", endpoint=Endpoint("http://127.0.0.1:1/v1"))
    form = {"slug": "mine", "lab": "Mine", "base_url": "http://127.0.0.1:2/v1"}
    return roster.retire("mine"), url(Entrant, "add"), form, "entrant"


def retired_twin():
    model = roster.add("acme/one", lab="Acme")
    return roster.retire(roster.twin(model.slug).slug), url(model, "twin"), {}, "entrant"


def retired_bot():
    registry.add("owl")
    return registry.retire("owl").entrant, url(Bot, "add"), {"name": "owl"}, "bot"


@pytest.mark.parametrize("scene", [retired_model, retired_twin, retired_bot])
def test_adding_is_no_way_to_take_over_a_retired_record(scene):
    entrant, page, form, kind = scene()
    adder = staff(f"view_{kind}", f"add_{kind}")
    before = everything()
    assert f"needs the permission change_{kind}" in text(adder.post(page, form))
    assert everything() == before

    staff(f"add_{kind}", f"change_{kind}").post(page, form)
    entrant.refresh_from_db()
    assert entrant.active


def test_adding_a_newcomer_needs_no_more():
    adder = staff("view_entrant", "add_entrant", "add_bot")
    adder.post(url(Entrant, "add"), {"slug": "acme/one", "lab": "Acme"})
    adder.post(url(roster.named("acme/one"), "twin"))
    adder.post(url(Bot, "add"), {"name": "owl"})
    seated = Entrant.objects.filter(active=True).values_list("slug", flat=True)
    assert {"acme/one", "acme/one+price", "bot/owl"} <= set(seated)
