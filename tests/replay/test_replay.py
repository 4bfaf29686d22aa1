"""`replay`: its guards, its options, its budget, and going on where it stopped."""

import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import connection

from brier_cup.core.db import database_now
from brier_cup.demo.loopback import Response
from brier_cup.forecasts import budget
from brier_cup.forecasts.models import Entrant, Forecast, Lab, ModelCall, Prompt, Setup
from tests.support.archives import file_options, line
from tests.support.cup import KICKOFF, LEAGUE, model, see
from tests.support.fakes import FakeEndpoint, completion, sensible
from tests.support.helpers import by_entrant, run
from tests.support.processes import MANAGE, environment, suites_database
from tests.support.replay_scene import (
    CLOSING,
    CUTOFF,
    FORM,
    MATCHES,
    SEASON,
    asked,
    import_season,
    match_in,
    prompt_in,
    saying,
    setup_file,
)

pytestmark = pytest.mark.usefixtures("season")

PRICE = f'{CUTOFF}briefing = ["price"]'


@pytest.fixture
def replay(endpoint, tmp_path):
    def replay(*options, text=CUTOFF, name="mine", slug="old"):
        return run("replay", slug, setup_file(tmp_path, name, text, endpoint), *options)

    return replay


def standing(slug="mine"):
    return by_entrant("standings", "old")[slug]


def test_it_asks_in_time_order_once_and_prints_the_standings(replay, endpoint, tmp_path):
    import_season(tmp_path, ["28/12/2024,15:00,Cray,Brill,1,0"])
    printed = replay(text="knows_until = 2024-06-30")
    assert asked(endpoint) == ["Cray v Brill", *MATCHES]
    # 0.6, 0.25 and 0.15 on four home wins, two draws and three away wins.
    brier = (4 * 0.245 + 2 * 0.945 + 3 * 1.145) / 9
    assert standing()["brier"] == pytest.approx(brier)
    assert "9 valid of 9 asked" in printed
    assert re.search(rf"mine \(replay\) +9 +{brier:.4f}", printed)

    again = replay(text="knows_until = 2024-06-30")
    assert "9 already answered" in again
    assert f"{brier:.4f}" in again
    assert len(endpoint.calls) == 9


def test_several_setups_go_side_by_side_and_end_head_to_head(endpoint, tmp_path):
    endpoint.usual = lambda body: saying(*[(1, 0, 0), (0, 1, 0)]["Form" in prompt_in(body)])(body)
    texts = {"blind": CUTOFF, "briefed": FORM, "late": "knows_until = 2025-01-20"}
    printed = run("replay", "old", *(setup_file(tmp_path, *it, endpoint) for it in texts.items()))
    assert asked(endpoint) == sorted(MATCHES * 2 + MATCHES[6:], key=MATCHES.index)
    words = " ".join(printed.split())
    assert re.findall(r"(\w+) \(replay\) v (\w+)", words) == [
        ("blind", "briefed"),
        ("blind", "late"),
        ("briefed", "late"),
    ]
    assert "1.2500 for blind and 1.5000 for briefed, a gap of -0.2500" in words


def test_a_forecast_is_dated_a_day_before_its_lock_and_its_call_is_not(replay):
    started = database_now()
    replay("--limit", 1)
    forecast = Forecast.objects.get()
    assert forecast.supplied_at == datetime(2025, 1, 3, 15, tzinfo=UTC)
    assert started <= forecast.call.recorded_at <= database_now()


def test_the_cutoff_takes_in_its_whole_day_unless_seen_questions_are_included(
    replay, endpoint, tmp_path
):
    edges = ["11/01/2025,23:59,Elmet,Fife,1,0", "12/01/2025,00:00,Gore,Hythe,1,0"]
    import_season(tmp_path, edges)
    cutoff = "knows_until = 2025-01-11"
    assert "5 from on or before its cutoff, 2025-01-11" in replay(text=cutoff)
    assert asked(endpoint) == ["Gore v Hythe", *MATCHES[4:]]
    assert standing()["cautions"] == []

    assert "may have seen results" in replay("--include-seen", text=cutoff)
    assert asked(endpoint)[5:] == [*MATCHES[:4], "Elmet v Fife"]
    assert standing()["cautions"] == ["may_have_seen_results"]


def test_an_anonymous_setup_plays_before_its_cutoff_and_says_so(replay):
    printed = replay(text='knows_until = 2025-06-30\nanonymous = true\nbriefing = ["form"]')
    assert "weaker" in printed
    assert (standing()["n"], standing()["cautions"]) == (8, ["anonymous"])


@pytest.mark.parametrize(
    ("stated", "cutoff", "first"),
    [({"knowledge_cutoff": "2025-01-05"}, date(2025, 1, 5), 2), ({}, date(2025, 1, 18), 6)],
)
def test_a_bare_slug_takes_its_cutoff_from_the_catalogue(openrouter, stated, cutoff, first):
    listed = int(datetime(2025, 1, 18, 9, tzinfo=UTC).timestamp())
    openrouter.catalogue = [{"id": "acme/one", "created": listed, **stated}]
    live = model()
    run("replay", "old", "acme/one")
    assert Setup.objects.get().knows_until == cutoff
    assert asked(openrouter) == MATCHES[first:]
    assert not live.forecasts.exists()


def test_an_answered_setup_cannot_move_its_cutoff(replay, endpoint):
    replay("--include-seen", "--limit", 1, text="knows_until = 2025-06-30")
    with pytest.raises(CommandError, match=r"other content \(knows_until\)"):
        replay()
    assert len(endpoint.calls) == 1


def test_no_later_result_changes_an_earlier_prompt(replay, endpoint, tmp_path):
    rewritten = [f"{row[:-3]}{row[-1]},{int(row[-3]) + 4}" for row in SEASON[4:]]
    import_season(tmp_path, SEASON[:4] + rewritten, "other")
    import_season(tmp_path, SEASON[:4] + [f"{row[:-3]}9,0" for row in SEASON[4:]], "corrected")
    import_season(tmp_path, SEASON[:4] + rewritten, "corrected")
    for name, text in {"named": FORM, "masked": f"{FORM}anonymous = true"}.items():
        sent = []
        for slug in ("old", "other", "corrected"):
            endpoint.requests.clear()
            replay(name=name, text=text, slug=slug)
            sent.append([each.body for each in endpoint.requests if each.body])
        for other in sent[1:]:
            # The results changed from 18 January on, so that day's own prompts must not.
            same = [ours == theirs for ours, theirs in zip(sent[0], other, strict=True)]
            assert same == [True] * 6 + [False] * 2


def test_the_price_is_the_line_of_the_day_before_and_never_the_closing_one(
    replay, endpoint, tmp_path
):
    assert "8 without a line" in replay(text=PRICE)
    assert endpoint.calls == []

    match = {"sides": "Avalon,Brill", "kickoff": "2025-01-04T15:00:00Z"}
    odds = [
        line("1.5,4,6", at="2025-01-01T12:00:00Z", **match),
        line("2,4,4", at="2025-01-03T14:59:00Z", **match),
        line("3,3,3", at="2025-01-03T15:01:00Z", **match),
    ]
    run("import_archive", "old", *file_options(tmp_path, odds=odds))
    assert "7 without a line" in replay(text=PRICE)
    (sent,) = map(prompt_in, endpoint.calls)
    assert re.findall("Decimal odds.*: (.*)", sent) == ["home 2.000, draw 4.000, away 4.000"]

    replay(name="briefed", text=FORM)
    assert not any(price in str(endpoint.calls) for price in CLOSING.split(","))


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_only_an_archive_is_replayed_and_never_with_search(openrouter, tmp_path, options):
    see(KICKOFF)
    refusals = [
        (LEAGUE, CUTOFF, "is a live competition, and only an archive"),
        ("odl", CUTOFF, "no archive 'odl'. The archives are: old"),
        ("old", f'{CUTOFF}briefing = ["search"]', "mine.toml: briefing: .*live play only"),
    ]
    for slug, text, cause in refusals:
        with pytest.raises(CommandError, match=cause):
            run("replay", slug, setup_file(tmp_path, text=text), *options)
    assert openrouter.calls == []
    assert not Entrant.objects.exists()


def test_a_replayed_setup_is_not_seated_live(replay, endpoint):
    replay("--limit", 1)
    see(KICKOFF)
    run("predict")
    assert asked(endpoint) == MATCHES[:1]


def test_since_is_inclusive_and_until_is_not(replay, endpoint):
    replay("--limit", 1)
    printed = replay("--since", "2025-01-11T15:00", "--until", "2025-01-18T17:30")
    assert asked(endpoint)[1:] == MATCHES[2:5]
    assert re.search(r"mine \(replay\) +3 ", printed)


def test_limit_counts_each_setups_questions_in_this_run(endpoint, tmp_path):
    texts = {"once": CUTOFF, "twice": "knows_until = 2025-01-05\nsamples = 2"}
    paths = [setup_file(tmp_path, *each, endpoint) for each in texts.items()]
    for answered in (2, 4):
        run("replay", "old", *paths, "--limit", 2)
        assert (standing("once")["n"], standing("twice")["n"]) == (answered, answered)
    assert sorted(asked(endpoint)) == sorted(MATCHES[:4] + MATCHES[2:6] * 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--limit", 0), "--limit must be 1 or more"),
        (("--since", "2025-01-11", "--until", "2025-01-11"), "--until must be later"),
        (("--since", "soon"), "'soon' is not a date"),
        (("--budget", "-1"), "not an amount"),
        (("--budget", "nan"), "not an amount"),
    ],
)
def test_a_wrong_option_is_refused(replay, endpoint, options, cause):
    with pytest.raises(CommandError, match=cause):
        replay(*options)
    assert endpoint.requests == []


def test_a_dry_run_shows_count_cost_and_a_whole_prompt_and_does_nothing(openrouter, tmp_path):
    pricing = {"prompt": "0", "completion": "0.001"}
    openrouter.catalogue = [{"id": "acme/one", "pricing": pricing}]
    path = setup_file(tmp_path, text=f"{FORM}samples = 2\n[parameters]\nmax_tokens = 500")
    command = "replay", "old", path, "--since", "2025-01-18", "--limit", 3

    printed = run(*command, "--dry-run")
    assert "3 questions to ask, in 6 calls" in printed
    assert re.search(r"Estimated cost: about \$0\.90 .* \$3\.00", printed)  # 150 and 500 tokens
    assert openrouter.calls == []
    assert not any(each.objects.exists() for each in (Entrant, Lab, Setup, Prompt, ModelCall))

    run(*command)
    assert len(openrouter.calls) == 6
    assert printed.endswith(f"\n\n{prompt_in(openrouter.calls[0])}\n")
    assert "1 question to ask" in (later := run(*command, "--dry-run"))
    assert "about $0.02" in later


@pytest.mark.parametrize("at_once", [1, 50])
def test_it_halts_at_its_budget_and_the_next_run_goes_on(openrouter, tmp_path, settings, at_once):
    settings.MODEL_CONCURRENCY = at_once
    with pytest.raises(CommandError, match=r"budget: \$0.03 of \$0.0350"):
        run("replay", "old", setup_file(tmp_path), "--budget", "0.035")
    assert len(openrouter.calls) == standing()["n"] == 3
    assert "5 valid of 5 asked, at $0.05" in run("replay", "old", setup_file(tmp_path))
    assert sorted(asked(openrouter)) == sorted(MATCHES)


def test_a_budget_of_nothing_buys_nothing(openrouter, tmp_path):
    with pytest.raises(CommandError, match="budget"):
        run("replay", "old", setup_file(tmp_path), "--budget", 0)
    assert openrouter.calls == []


def test_it_halts_at_the_daily_amount_and_shares_none_of_it(openrouter, tmp_path, settings):
    settings.DAILY_BUDGET_USD = Decimal("0.02")

    def replay():
        with pytest.raises(CommandError, match=r"\$0.02 of \$0.02"):
            run("replay", "old", setup_file(tmp_path))

    replay()
    assert budget.spent_today().total == 0
    model(), model("brill/two"), see(KICKOFF)
    assert "Stored 2 of 2" in run("predict")
    assert budget.spent_today().total == settings.DAILY_BUDGET_USD
    replay()
    assert standing()["n"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_an_interrupted_run_keeps_the_call_in_flight_and_pays_for_nothing_twice(
    replay, endpoint, tmp_path, stop
):
    heard = threading.Event()

    def interrupting(body):
        if match_in(body) == MATCHES[2]:
            process.send_signal(stop)
            heard.wait(60)
            return Response(sensible(body).body, delay=0.3)
        return sensible(body)

    endpoint.usual = interrupting
    command = [sys.executable, MANAGE, "replay", "old", setup_file(tmp_path, server=endpoint)]
    env = environment(tmp_path, DATABASE_URL=suites_database(), ENDPOINT_CONCURRENCY="1")
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, cwd=tmp_path, **pipes) as process:
        stopping = any("Stopping" in each for each in process.stderr)
        heard.set()
        said = process.stderr.read()
    assert stopping
    assert process.returncode == 1
    assert "Run the same command" in said
    assert "Traceback" not in said
    assert 3 <= Forecast.objects.count() == len(endpoint.calls) < 8

    assert "Another run" not in replay()
    assert asked(endpoint) == MATCHES
    assert standing()["n"] == 8


def test_two_runs_at_once_ask_each_question_once(endpoint, tmp_path):
    path = setup_file(tmp_path, server=endpoint)

    def replay(_):
        try:
            return run("replay", "old", path)
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(replay, range(2)))
    assert asked(endpoint) == MATCHES


def test_a_dead_endpoint_stops_with_its_cause_and_keeps_what_was_answered(tmp_path):
    with FakeEndpoint() as dying:

        def last_words(body):
            if len(dying.calls) == 3:
                dying.shutdown()
                dying.socket.close()
            return sensible(body)

        dying.usual = last_words
        with pytest.raises(CommandError, match=r"mine does not answer \(could not connect"):
            run("replay", "old", setup_file(tmp_path, server=dying))
    assert standing()["n"] == 3
    assert ModelCall.objects.filter(outcome="error").values("question").distinct().count() == 1

    with FakeEndpoint() as revived:
        run("replay", "old", setup_file(tmp_path, server=revived))
    assert asked(revived) == MATCHES[3:]


def test_an_endpoint_that_only_fails_is_given_up_and_the_others_finish(endpoint, tmp_path):
    days = (date(2025, 2, 1) + timedelta(days=7 * week) for week in range(6))
    import_season(tmp_path, [f"{day:%d/%m/%Y},15:00,Cray,Brill,1,0" for day in days])
    with FakeEndpoint() as broken:
        broken.usual = Response({"error": {"message": "out of memory"}}, 500)
        paths = setup_file(tmp_path, "bad", server=broken), setup_file(tmp_path, server=endpoint)
        with pytest.raises(CommandError, match=r"bad was stopped .*out of memory"):
            run("replay", "old", *paths)
    assert len(set(map(prompt_in, broken.calls))) == 10
    assert standing()["n"] == 14


def test_a_question_with_no_valid_reply_is_not_paid_for_again(replay, endpoint):
    def stumped(body):
        return completion("Pass.", model="m") if match_in(body) == MATCHES[1] else sensible(body)

    endpoint.usual = stumped
    printed = replay()
    assert "7 valid of 8 asked" in printed
    assert "no JSON object" in printed
    assert "1 tried before" in replay()
    assert asked(endpoint) == MATCHES[:2] + MATCHES[1:]


def test_a_setup_with_no_valid_reply_fails_with_advice_until_it_is_mended(replay, endpoint):
    endpoint.usual = lambda body: completion("Pass.", model=body["model"])
    for _ in range(2):
        with pytest.raises(CommandError, match=r'no valid reply.*answer = "weights"'):
            replay()
    endpoint.usual = saying(5, 3, 2)
    assert "8 valid of 8" in replay(text=f'{CUTOFF}answer = "weights"')


def test_a_question_that_always_fails_does_not_fill_the_limit(replay, endpoint):
    refusal = Response({"error": {"message": "Not this one"}}, 400)
    endpoint.usual = lambda body: refusal if match_in(body) == MATCHES[0] else sensible(body)
    with pytest.raises(CommandError, match="1 call failed"):
        replay("--limit", "1")
    replay("--limit", "1")
    assert asked(endpoint)[-1] == MATCHES[1]


def test_nothing_to_ask_leaves_no_entrant(endpoint, tmp_path):
    files = [
        setup_file(tmp_path, name, text, endpoint)
        for name, text in (("late", "knows_until = 2026-01-01"), ("mine", CUTOFF))
    ]
    assert "late: 0 questions" in run("replay", "old", files[0])
    assert "mine: 8 valid of 8" in run("replay", "old", *files)
    assert [each.entrant.slug for each in Setup.objects.all()] == ["mine"]


def test_an_unknown_cutoff_is_refused_with_its_cause(openrouter, settings):
    address, settings.OPENROUTER_BASE_URL = settings.OPENROUTER_BASE_URL, "http://127.0.0.1:0"
    with pytest.raises(CommandError, match=r"catalogue.*could not be read"):
        run("replay", "old", "acme/one")
    settings.OPENROUTER_BASE_URL, openrouter.catalogue = address, [{"id": "acme/one"}]
    with pytest.raises(CommandError, match="does not list acme/unheard-of"):
        run("replay", "old", "acme/unheard-of")
    with pytest.raises(CommandError, match="searches the web by itself"):
        run("replay", "old", "perplexity/sonar")
