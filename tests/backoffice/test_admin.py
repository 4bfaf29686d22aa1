"""The admin, through Django's client: what the operator can change, and what nobody can."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from celery import Celery
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from brier_cup.arena import models as arena
from brier_cup.arena import survey
from brier_cup.backoffice import dashboard, health
from brier_cup.config import tasks
from brier_cup.config.tasks import SCHEDULE
from brier_cup.core import jobs
from brier_cup.core.facts import Fact
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.models import Competition, Fixture, Question, TeamAlias
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import (
    Entrant,
    Forecast,
    ModelCall,
    RosterChange,
)
from brier_cup.markets.models import Line, PolyMarket, Resolution, Terms
from brier_cup.settlement import results
from brier_cup.settlement.models import Result
from brier_cup.zero.models import Brief
from tests.support import cup
from tests.support.admin import (
    call,
    finished,
    job_run,
    populate,
    staff,
    text,
    url,
)
from tests.support.factories import (
    AgentFactory,
    ArchiveFactory,
    CohortFactory,
    EntrantFactory,
    ListedModelFactory,
)
from tests.support.helpers import in_hours
from tests.support.scenes import shared

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("woken")]

REGISTERED = sorted(admin.site._registry, key=lambda model: model._meta.label)
FACTS = [model for model in apps.get_models() if issubclass(model, Fact)]


def reference():
    return EntrantFactory(slug="reference/coin", kind="reference")


# Entrants


def test_adding_seats_a_model_and_has_its_slug_checked(admin_client, woken):
    admin_client.post(url(Entrant, "add"), {"slug": "acme/one", "lab": "Acme"})
    assert [(each.slug, each.lab.name) for each in roster.active()] == [("acme/one", "Acme")]
    assert woken == [("check_roster",)]


def test_substituting_keeps_the_lab_and_both_records(admin_client, woken):
    old = cup.forecast(cup.see(in_hours(2)), 0.5, 0.3, 0.2).entrant
    assert ">Substitute</a>" in text(admin_client.get(url(Entrant, "changelist")))
    assert ">New slug</label>" in text(admin_client.get(url(old, "substitute")))
    admin_client.post(url(old, "substitute"), {"slug": "acme/two", "name": "Two"})
    (new,) = roster.active()
    assert (new.slug, new.name, new.lab) == ("acme/two", "Two", old.lab)
    assert RosterChange.objects.get(entrant=new).replaces == old
    assert old.forecasts.count() == 1
    assert LogEntry.objects.count() == 2
    assert woken == [("check_roster",)]


@pytest.mark.parametrize(
    ("slug", "error"),
    [
        ("acme/one", "cannot replace itself"),
        ("other/one", "already on the roster"),
        ("acme/two:free", "not one fixed"),
        ("nonsense", "not an OpenRouter slug"),
        ("acme/\0", "Null characters"),
        ("acme/" + "x" * 200, "at most 200"),
        ("", "required"),
    ],
)
def test_a_refused_substitution_is_a_form_error(admin_client, woken, slug, error):
    old, other = cup.model(), cup.model("other/one")
    assert error in text(admin_client.post(url(old, "substitute"), {"slug": slug}))
    assert roster.active() == [old, other]
    assert not woken


def test_retiring_needs_a_post_and_is_safe_to_repeat(admin_client):
    entrant = cup.model()
    admin_client.get(url(entrant, "retire"))
    assert roster.active() == [entrant]
    admin_client.post(url(entrant, "retire"))
    assert "does not apply" in text(admin_client.post(url(entrant, "retire"), follow=True))
    assert not roster.active()


def test_an_imported_namesake_cannot_retire_the_roster_model(admin_client):
    seated = cup.model()
    archive = ArchiveFactory()
    namesake = EntrantFactory(
        slug=seated.slug, lab=seated.lab, kind="imported", archive=archive, active=True
    )
    admin_client.post(url(namesake, "retire"))
    assert roster.active() == [seated]


def test_an_unused_slug_can_be_edited(admin_client, woken, django_capture_on_commit_callbacks):
    page = url(cup.model(), "change")
    cup.model("other/one")
    for slug, error in (("market", "not an OpenRouter slug"), ("other/one", "already has")):
        assert error in text(admin_client.post(page, {"name": "One", "slug": slug}))
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(page, {"name": "One", "slug": "acme/uno"})
    assert roster.active()[0].slug == "acme/uno"
    assert woken == [("check_roster",)]


def test_a_reference_agent_takes_no_seat_and_keeps_its_slug(admin_client):
    coin, seated = reference(), cup.model()
    Entrant.objects.update(active=True)
    for page in (url(Entrant, "add"), url(seated, "substitute")):
        assert "takes no seat" in text(admin_client.post(page, {"slug": coin.slug, "lab": "New"}))
    for step in ("retire", "substitute"):
        response = admin_client.post(url(coin, step), {"slug": "acme/two"}, follow=True)
        assert "does not apply" in text(response)
    response = admin_client.post(url(coin, "change"), {"name": "Coin", "slug": "acme/two"})
    assert "no longer be edited" in text(response)
    assert roster.active() == [seated]


def join_a_cohort(entrant):
    cohort = CohortFactory(week=date(2026, 1, 4), rules={})
    AgentFactory(cohort=cohort, entrant=entrant)


@pytest.mark.parametrize(
    "used", [call, join_a_cohort, lambda _: cup.forecast(cup.see(in_hours(2)), 1, 0, 0)]
)
def test_a_used_slug_is_fixed_but_its_name_is_not(admin_client, used):
    entrant = cup.model()
    used(entrant)
    page = url(entrant, "change")
    assert 'name="slug"' not in text(admin_client.get(page))
    assert "no longer be edited" in text(admin_client.post(page, {"name": "A", "slug": "acme/b"}))
    admin_client.post(page, {"name": "Renamed"})
    assert list(Entrant.objects.values_list("slug", "name")) == [("acme/one", "Renamed")]


def test_the_roster_shows_what_the_catalogue_lists(admin_client):
    page = url(cup.model(), "change")
    assert "Not checked yet" in text(admin_client.get(page))
    ListedModelFactory(slug="other/one")
    assert "NOT LISTED, as of" in text(admin_client.get(page))
    assert "OpenRouter does not list acme/one" in text(admin_client.get("/admin/"))
    ListedModelFactory(slug="acme/one")
    assert "Listed, as of" in text(admin_client.get(page))


# Competitions, aliases and results


def test_following_editing_and_stopping(admin_client, woken):
    admin_client.post(url(Competition, "add"), {"slug": "ger.1", "window_hours": "6"})
    league = Competition.objects.get(slug="ger.1", following=True, window_hours=6, kind="live")
    admin_client.post(url(league, "change"), {"name": "Liga", "window_hours": "3", "slug": "x"})
    admin_client.post(url(league, "stop"))
    assert Competition.objects.get(slug="ger.1", name="Liga", window_hours=3, following=False)
    admin_client.post(url(league, "follow"))
    assert Competition.objects.get().following
    assert woken == [("sync_fixtures", league.pk)] * 2


@pytest.mark.parametrize(
    ("slug", "window"), [("all", ""), ("../x", ""), ("old", ""), ("a.1", "nan"), ("a.1", "-1")]
)
def test_a_bad_follow_is_a_form_error(admin_client, slug, window):
    ArchiveFactory()
    response = admin_client.post(url(Competition, "add"), {"slug": slug, "window_hours": window})
    assert response.context["form"].errors
    assert not Competition.objects.filter(following=True)


def test_the_first_sync_removes_a_mistyped_league_and_says_so(admin_client, woken, espn, client):
    admin_client.post(url(Competition, "add"), {"slug": "EGN.1"})
    assert espn.requests == []
    tasks.sync_fixtures(woken[0][1])
    assert "egn.1" not in client.get("/api/competitions").text
    for page in (url(Competition, "changelist"), "/admin/"):
        assert "ESPN has no league 'egn.1'" in text(admin_client.get(page))
    assert "egn.1" not in text(staff().get(url(Competition, "changelist")))


def test_matches_open_on_what_is_near_now(admin_client):
    def listed(**query):
        return list(admin_client.get(url(Fixture, "changelist"), query).context["cl"].result_list)

    furthest, far = (cup.see(in_hours(hours), id=str(hours)) for hours in (900, 200))
    assert listed() == [far]
    soon, past = cup.see(in_hours(2), id="2"), finished()
    assert listed() == listed(competition__id__exact=past.competition_id) == [soon, past]
    assert listed(when="ahead") == [soon, far, furthest]
    assert listed(when="all") == listed(q="ayle") == [furthest, far, soon, past]


def test_only_an_empty_competition_can_be_deleted(admin_client):
    used, mistyped = cup.see(in_hours(2)).competition, competitions.follow("egn.1")
    Competition.objects.update(following=False)
    assert admin_client.post(url(used, "delete"), {"post": "yes"}).status_code == 403
    admin_client.post(url(mistyped, "delete"), {"post": "yes"})
    assert list(Competition.objects.all()) == [used]


def test_an_alias_means_one_team_in_a_competition(admin_client):
    match, elsewhere = cup.see(in_hours(2)), cup.see(in_hours(2), league="test.2")

    def add(alias, team):
        return admin_client.post(url(TeamAlias, "add"), {"alias": alias, "team": team.pk})

    assert add("The Ayles", match.home).status_code == 302
    assert "already means Ayle" in text(add("the  AYLES", match.away))
    assert "already means Brill" in text(add("brill", match.home))
    assert add("The Ayles", elsewhere.away).status_code == 302


def test_rulings_are_appended_and_shown(admin_client):
    match = finished()
    admin_client.post(url(match, "correct"), {"score_90": "1-1", "reason": "Goal struck off"})
    page = text(admin_client.post(url(match, "void"), {"reason": "Replayed"}, follow=True))
    assert [each.outcome for each in Result.objects.order_by("id")] == ["home", "draw", ""]
    assert page.index("Replayed") < page.index("Goal struck off") < page.index("Home after 90")


@pytest.mark.parametrize(
    "wrong",
    [
        {"reason": " "},
        {"score_90": "two"},
        {"score_90": "999-0"},
        {"final_score": "0-0"},
    ],
)
def test_a_bad_ruling_is_a_form_error(admin_client, wrong):
    data = {"score_90": "1-1", "reason": "Why not", **wrong}
    assert admin_client.post(url(finished(), "correct"), data).context["form"].errors
    assert Result.objects.count() == 1


def test_no_ruling_is_offered_before_kickoff(admin_client):
    match = cup.see(in_hours(2))
    page = text(admin_client.post(url(match, "void"), {"reason": "Off"}, follow=True))
    assert "does not apply" in page
    assert url(match, "correct") not in page
    assert not Result.objects.exists()


def test_a_ruling_on_a_tie_says_who_went_through(admin_client):
    match = finished()
    Fixture.objects.update(market="advance")
    data = {"score_90": "1-1", "final_score": "1-2", "reason": "Extra time"}
    assert "advanced" in admin_client.post(url(match, "correct"), data).context["form"].errors
    admin_client.post(url(match, "correct"), {**data, "advanced": "away"})
    assert str(Result.objects.latest("id")) == "draw after 90 minutes, away advanced"


def test_a_held_match_is_easy_to_find_until_it_is_ruled_on(admin_client):
    finished()
    held = cup.see(in_hours(-3), "UNHEARD_OF", id="2", home="Cole")

    def found(**query):
        return list(admin_client.get(url(Fixture, "changelist"), query).context["cl"].result_list)

    assert found(result="held") == found(result="missing") == found(q="cole") == [held]
    assert "1 match is held" in text(admin_client.get("/admin/"))
    results.void(held, reason="Awarded")
    assert found(result="held") == []
    assert found(result="void") == found(result="ruled") == [held]


# The dashboard


def test_job_health_is_said_plainly(admin_client):
    competitions.follow("test.1")
    Competition.objects.update(swept_at=in_hours(0), synced_at=in_hours(-1))
    job_run("sync_fixtures", "dropped.1", problems="No longer matters")
    job_run("predict", problems="Out of credit")
    job_run("settle", hours_ago=1)
    job_run("check_roster", hours_ago=1)
    job_run("take_snapshots", hours_ago=0.4)
    job_run("check_resolutions", hours_ago=1)
    job_run("start_cohort", hours_ago=8 * 24 - 1)
    job_run("run_decisions", hours_ago=8 * 24 + 1)
    response = admin_client.get("/admin/")
    assert [(each.job, each.state) for each in response.context["jobs"]] == [
        ("sync_fixtures", "Never run"),
        ("predict", "Failed"),
        ("predict_in_play", "Not needed yet"),
        ("settle", "Overdue"),
        ("seal", "Never run"),
        ("build_zips", "Not needed yet"),
        ("check_roster", "OK"),
        ("tidy", "Never run"),
        ("watch", "Never run"),
        ("alert", "Not needed yet"),
        ("sync_markets", "Never run"),
        ("take_snapshots", "Overdue"),
        ("check_resolutions", "OK"),
        ("start_cohort", "OK"),
        ("run_decisions", "Overdue"),
        ("backup", "Never run"),
    ]
    for words in ("Out of credit", "Stale: last read in full", "OPENROUTER_API_KEY is not set"):
        assert words in text(response)


def test_the_expected_intervals_are_the_schedule():
    for job in SCHEDULE.keys() - {"poll_feeds", "run_week"}:  # these log only what they start
        assert health.intervals()[job.removesuffix("_on_schedule")] == timedelta(
            seconds=SCHEDULE[job]
        )


def test_spend_is_set_against_the_budget(admin_client, settings):
    settings.OPENROUTER_API_KEY = "a-secret-key"
    call(cup.model(), cost=None, charged=Decimal("1.5"))
    call(cup.model(), purpose="in_play", charged=10)
    page = text(admin_client.get("/admin/"))
    for words in ("$11.50</strong> of $20.00", "$10.00</strong> of $10.00", "used their half"):
        assert words in page
    assert "$11.50 on 2 calls" in page
    assert "a-secret-key" not in page


def test_the_arena_has_a_budget_of_its_own(admin_client, settings):
    settings.OPENROUTER_API_KEY = "key"
    call(cup.model(), purpose="decision", charged=29)
    assert "weekly budget" not in text(admin_client.get("/admin/"))
    call(cup.model(), purpose="survey", charged=2)
    page = text(admin_client.get("/admin/"))
    for words in ("$0.00</strong> of $20.00", "$31.00</strong> of $30.00", "weekly budget of $30"):
        assert words in page


@pytest.mark.parametrize("job", dashboard.RUNNABLE)
def test_run_now_wakes_the_job(admin_client, woken, job):
    assert f"Queued {job}" in text(admin_client.post("/admin/run/", {"job": job}, follow=True))
    assert woken == [(job,)]


def test_run_now_takes_only_a_post_of_a_known_job(admin_client, admin_user, woken):
    assert admin_client.get("/admin/run/", {"job": "predict"}).status_code == 405
    assert admin_client.post("/admin/run/", {"job": "tidy"}).status_code == 400
    without_token = Client(enforce_csrf_checks=True)
    without_token.force_login(admin_user)
    assert without_token.post("/admin/run/", {"job": "predict"}).status_code == 403
    assert not woken


def test_a_broker_that_is_down_gives_a_message(admin_client, monkeypatch, tmp_path):
    broken = Celery(broker=f"sqla+sqlite:///{tmp_path}/missing/broker", set_as_current=False)
    monkeypatch.setattr(jobs, "current_app", broken)
    page = text(admin_client.post("/admin/run/", {"job": "settle"}, follow=True))
    assert "settle was not queued" in page
    assert "Queued" not in page
    page = text(admin_client.post(url(Competition, "add"), {"slug": "ger.1"}, follow=True))
    assert "Following ger.1" in page
    assert "was not queued" in page


def test_logs_are_searchable(admin_client):
    job_run("predict"), call(cup.model())
    for wanted in (job_run("settle", problems="a needle"), call(cup.model(), reply="A Needle")):
        response = admin_client.get(url(type(wanted), "changelist"), {"q": "needle"})
        assert list(response.context["cl"].result_list) == [wanted]


# The Arena


@pytest.fixture
def two_of_each(db):
    shared(populate, 1), shared(populate, 2)


def test_the_arena_has_a_section_of_searchable_lists(two_of_each, admin_client):
    menu = {
        each["name"]: each["models"] for each in admin_client.get("/admin/").context["app_list"]
    }
    listed = {each["model"] for each in menu["Arena"]}
    own = set(apps.get_app_config("arena").get_models()) - {arena.Valuation}
    assert listed == own | {PolyMarket, Terms, Resolution}
    searches = {
        "lab2/new": [arena.Cohort, arena.Agent, arena.Decision, arena.Execution],
        "702": [arena.Position, arena.Trade, PolyMarket, Terms, Resolution, arena.SurveyQuestion],
        "2026-01-18": [arena.Round, arena.Survey, arena.Completion],
    }
    assert {model for each in searches.values() for model in each} == listed
    for words, models in searches.items():
        for model in models:
            response = admin_client.get(url(model, "changelist"), {"q": words})
            assert list(response.context["cl"].result_list) == [model.objects.latest("pk")], model
    assert admin_client.post(url(PolyMarket.objects.first(), "change")).status_code == 403


def test_stated_probabilities_can_be_filtered_but_their_competition_not_edited(admin_client):
    populate(1)
    hidden = survey.competition()
    for model in (Question, Line, Forecast, Result):
        path = "competition" if model is Question else "question__competition"
        query = f"?{path}__id__exact={hidden.pk}"
        assert query in text(admin_client.get(url(model, "changelist")))
        response = admin_client.get(url(model, "changelist") + query)
        assert list(response.context["cl"].result_list) == [model.objects.latest("pk")]
    assert admin_client.get(url(hidden, "change")).status_code == 404


# Every page


@pytest.mark.slow
def test_every_page_opens_escaped_and_says_that_it_is_a_demo(admin_client, settings):
    populate(1)
    settings.DEMO_MODE = True
    entrant, match = roster.active()[0], Fixture.objects.get()
    pages = ["/admin/", "/admin/forecasts/", "/admin/password_change/"]
    pages += [url(model, "add") for model in (Entrant, Competition, TeamAlias, User, Group)]
    pages += [url(entrant, "substitute"), url(entrant, "retire"), url(match.competition, "stop")]
    pages += [url(Entrant, "setup"), url(Entrant, "successors"), url(entrant, "tune")]
    pages += [url(each, "change") for each in Entrant.objects.all()]
    pages += [url(match, "correct"), url(match, "void")]
    pages += [url(Brief.objects.latest("pk"), step) for step in ("close", "resolve", "void")]
    for model in REGISTERED:
        row = model.objects.latest("pk")
        pages += [url(model, "changelist"), url(row, "change"), url(row, "history")]
    for client, page in [(Client(), "/admin/login/"), *((admin_client, page) for page in pages)]:
        response = client.get(page)
        assert response.status_code == 200, page
        html = response.content.decode()
        assert "This is a demo" in html, page
        for inline in ("<script>", "<style", " style="):
            assert inline not in html, page


@pytest.mark.slow
def test_queries_do_not_grow_with_the_rows(admin_client):
    def counts():
        found = {}
        lists = [url(model, "changelist") for model in REGISTERED]
        for page in ("/admin/", url(TeamAlias, "add"), *lists):
            with CaptureQueriesContext(connection) as queries:
                admin_client.get(page)
            found[page] = len(queries)
        return found

    populate(1)
    admin_client.get(url(TeamAlias, "add"))  # its first visit also looks up a content type
    few = counts()
    populate(2), populate(3)
    assert counts() == few


def test_facts_are_read_only_even_for_a_superuser(admin_client):
    populate(1)
    for model in FACTS:
        row = model.objects.latest("pk")
        adding = [] if model is Brief else [url(model, "add")]  # which poses a question
        for page in (*adding, url(row, "change"), url(row, "delete")):
            assert admin_client.post(page, {"post": "yes"}).status_code == 403, page
        bulk = {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}
        assert "delete_selected" not in text(admin_client.post(url(model, "changelist"), bulk))
        assert model.objects.filter(pk=row.pk).exists()


@pytest.mark.slow
def test_an_unknown_id_is_a_404(admin_client):
    steps = {Entrant: ["substitute"], Fixture: ["void"], Competition: ["stop"], User: ["password"]}
    for model in REGISTERED:
        for id in ("987654", "x", "9" * 30, "%00"):
            for step in ("change", "history", *steps.get(model, ())):
                page = f"{url(model, 'changelist')}{id}/{step}/"
                assert admin_client.get(page).status_code == 404, page
    assert admin_client.post(url(Entrant, "changelist") + "x/change/").status_code == 404


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (Fixture, "result", "nonsense"),
        (Fixture, "when", "nonsense"),
        (Fixture, "competition__id__exact", "x"),
        (Fixture, "kickoff__gte", "soon"),
        (Fixture, "stage__regex", "("),
        (Fixture, "home__competition__name", "x"),
        (JobRun, "ok__exact", "maybe"),
        (JobRun, "q", "a\0b"),
        (ModelCall, "q", "a " * 2000),
        (User, "unheard_of", "1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_parameter_is_a_400_that_names_it(two_of_each, admin_client, model, name, value):
    response = admin_client.get(url(model, "changelist"), {"o": "1", name: value})
    assert response.status_code == 400
    assert repr(name) in text(response)
    assert "'o'" not in text(response)


@pytest.mark.slow
def test_odd_parameters_are_never_a_500(admin_client):
    populate(1), populate(2)
    admin_client.raise_request_exception = False
    odd = ["o=99.x.-0", "o=0", "p=" + "9" * 30, "_popup=1&_to_field=x", "q=" + "a+" * 100]
    odd += ["competition__id__exact=" + "9" * 30, "kickoff__gte=0001-01-01T00:00%2B14:00"]
    for model in REGISTERED:
        page = url(model, "changelist")
        for query in odd:
            assert admin_client.get(f"{page}?{query}").status_code < 500, (page, query)
        bulk = {"action": "delete_selected", "_selected_action": "x"}
        assert admin_client.post(page, bulk).status_code == 400


def test_each_step_needs_all_of_its_permissions(woken):
    entrant, match = cup.model(), finished()
    steps = {
        url(Entrant, "add"): {"add_entrant"},
        url(entrant, "substitute"): {"add_entrant", "change_entrant"},
        url(Entrant, "setup"): {"add_entrant"},
        url(Entrant, "successors"): {"add_entrant", "change_entrant"},
        url(entrant, "tune"): {"change_entrant"},
        url(entrant, "retire"): {"change_entrant"},
        url(Competition, "add"): {"add_competition", "change_competition"},
        url(match.competition, "stop"): {"change_competition"},
        url(match, "correct"): {"view_fixture", "add_result"},
        url(match, "void"): {"view_fixture", "add_result"},
        "/admin/run/": {"add_jobrun"},
    }
    viewer = {"view_entrant", "view_competition"}
    for page, needed in steps.items():
        assert Client().post(page).url.startswith("/admin/login/")
        for lacking in needed:
            client = staff(*viewer | needed - {lacking})
            assert client.post(page, {"job": "predict"}).status_code == 403, page
        assert staff(*needed).get(page).status_code in (200, 405), page
    assert not woken
    assert "Substitute" not in text(staff(*viewer).get(url(Entrant, "changelist")))


def test_the_dashboard_shows_only_what_the_user_may_view():
    shared(populate, 1)
    parts = ("Run now", "<h2>Jobs", "Spend today", "Stale")
    needs = ("add_jobrun", "view_jobrun", "view_modelcall", "view_competition")
    for part, permission in zip(parts, needs, strict=True):
        page = text(staff(permission).get("/admin/"))
        assert [each for each in parts if each in page] == [part]
