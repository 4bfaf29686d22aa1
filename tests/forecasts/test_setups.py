"""A setup's file, and what each of its keys does to a call and to the forecast."""

import re
from codecs import BOM_UTF8
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from django.core.management import CommandError

from brier_cup.demo.loopback import Response
from brier_cup.forecasts.models import Entrant, Forecast, Lab, ModelCall, Setup
from brier_cup.forecasts.predict import predict
from brier_cup.forecasts.setups import files
from tests.support.cup import KICKOFF, LEAGUE, counted, model, see, with_setup
from tests.support.fakes import FakeEndpoint, completion
from tests.support.helpers import by_entrant, run
from tests.support.raw_sql import insert, refused, sql
from tests.support.replay_scene import CUTOFF, prompt_in, saying, setup_file

pytestmark = pytest.mark.usefixtures("one_at_a_time")

EXAMPLES = Path(__file__).parents[2] / "examples" / "setups"
ONE = 'model = "acme/one"\n'
LOCAL = 'base_url = "http://127.0.0.1:0/v1"\n'
MASKED = 'anonymous = true\nbriefing = ["form"]\n'

WRONG = [
    ("", "model: it is missing"),
    ('modle = "acme/one"', "modle: there is no such key. The keys are name, "),
    ("model = 3", "model: it should be a valid string"),
    ('model = "llama3.2"', "model: 'llama3.2' is not an OpenRouter slug"),
    ('model = "acme/one:online"', "model: .*:online searches the web"),
    (ONE + "name = 7", "name: it should be text"),
    (ONE + 'name = "my setup"', "name: 'my setup' cannot be a name"),
    (ONE + 'name = "market"', "name: 'market' is kept"),
    (ONE + 'base_url = "127.0.0.1:0"', "base_url: .*http"),
    (ONE + 'key_env = "MODEL_KEY_A"', "key_env: it needs `base_url`"),
    (ONE + LOCAL + 'key_env = "OPENROUTER_API_KEY"', "key_env: .*own settings"),
    (ONE + 'knows_until = "last June"', "knows_until: it should be a day"),
    (ONE + "knows_until = 2024", "knows_until: it should be a day"),
    (ONE + "knows_until = 9999-12-31", "knows_until: .*1900 to 2200"),
    (ONE + 'briefing = "form"', "briefing: it should be a list"),
    (ONE + 'briefing = ["from"]', "briefing: 'from' is not one of form, price, search"),
    (ONE + LOCAL + 'briefing = ["search"]', "briefing: search is OpenRouter's"),
    (ONE + 'anonymous = true\nbriefing = ["search"]', "briefing: .*no names to search for"),
    (ONE + 'anonymous = "yes"', "anonymous: it should be a valid boolean"),
    (ONE + "anonymous = true", "anonymous: .*only by a briefing"),
    (ONE + 'prompt = "{hoem}"', "prompt: {hoem} is not one of .*{facts}, .*{home}, .*{venue}"),
    (ONE + 'prompt = "{home.name}"', "prompt: {home.name} is not one of"),
    (ONE + 'prompt = "Be bold. {format}"', "prompt: it never says who is playing"),
    (ONE + MASKED + 'prompt = "{venue}"', "prompt: {venue} is not one of an anonymous"),
    (ONE + f'prompt = "{"x" * 20_001}"', "prompt: .*at most 20000"),
    (ONE + r'prompt = "\u0000"', "prompt: .*NUL"),
    (ONE + 'answer = "odds"', "answer: .*'probabilities' or 'weights'"),
    (ONE + "samples = 0", "samples: .*greater than or equal to 1"),
    (ONE + "samples = 101", "samples: .*less than or equal to 100"),
    (ONE + "samples = true", "samples: .*integer"),
    (ONE + "parameters = 1", "parameters: .*dictionary"),
    (ONE + "[parameters]\nsamples = 3", "parameters.samples: it belongs above"),
    (ONE + '[parameters]\nmodel = "acme/two"', "parameters.model: .*one model's"),
    (ONE + '[parameters]\nplugins = [{id = "web"}]', "parameters.plugins: .*unlabelled"),
    (ONE + '[parameters]\nAPI_KEY = "x"', "parameters.API_KEY: .*published"),
    (ONE + "[parameters]\ntemperature = nan", "parameters.temperature: .*finite"),
    (ONE + "[parameters]\nseed = 2024-01-01", "parameters.seed: .*JSON"),
    ("model = acme/one", "this is not TOML: .*line 1"),
    ("#" * 100_001, "a setup is at most 100,000 bytes"),
]


def chances():
    stated = Forecast.objects.get().probabilities
    return [float(stated[outcome]) for outcome in ("home", "draw", "away")]


def ask(text, **about):
    """Seat it live, and have it forecast one match."""
    with_setup("mine", ONE + text)
    see(KICKOFF, **about)
    return predict().summary


@pytest.mark.parametrize(("text", "cause"), WRONG, ids=[cause[:30] for _, cause in WRONG])
def test_a_wrong_file_is_refused_with_its_name_key_and_cause(db, tmp_path, text, cause):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(CommandError, match=f"^{re.escape(str(path))}: {cause}"):
        run("roster", "seat", path)
    assert not any(each.objects.exists() for each in (Entrant, Lab, Setup))


@pytest.mark.usefixtures("season")
@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("bad", "sample = 3", "bad.toml: sample: there is no such key"),
        ("bad", "", "bad.toml: knows_until: a replay needs"),
        ("bad", CUTOFF + 'key_env = "MODEL_KEY_UNSET"', "key_env: MODEL_KEY_UNSET is not set"),
        ("bad", CUTOFF + 'name = "Good"', "bad.toml: name: .*good.toml is called 'good' too"),
    ],
)
def test_one_wrong_file_stops_a_replay_before_any_call(endpoint, tmp_path, name, text, cause):
    good = setup_file(tmp_path, "good", server=endpoint)
    with pytest.raises(CommandError, match=cause):
        run("replay", "old", good, setup_file(tmp_path, name, text, endpoint))
    assert endpoint.requests == []
    assert not Entrant.objects.exists()


def test_a_file_that_cannot_be_read_says_why(db, tmp_path):
    (wide := tmp_path / "wide.toml").write_text(ONE, encoding="utf-16")
    causes = {tmp_path / "gone.toml": "No such file", tmp_path: "Is a directory", wide: "UTF-8"}
    for path, cause in causes.items():
        with pytest.raises(CommandError, match=f"^{re.escape(str(path))}: .*{cause}"):
            run("roster", "seat", path)


def test_a_key_pasted_in_place_of_its_variable_is_not_printed(db, tmp_path):
    with pytest.raises(CommandError, match="key_env: Give the name") as refusal:
        run("roster", "seat", setup_file(tmp_path, text=f'{LOCAL}key_env = "sk-hush-hush"'))
    assert "hush" not in str(refusal.value)


def test_a_file_is_the_same_setup_however_it_was_saved(openrouter, tmp_path):
    body = 'prompt = """\nSoyez précis.\nTwo lines."""\n'
    path = setup_file(tmp_path, text=f'{CUTOFF}briefing = ["form", "price"]\n{body}')
    run("roster", "seat", path)
    see(KICKOFF)
    run("predict")
    assert prompt_in(openrouter.calls[0]).startswith("Soyez précis.\nTwo lines.\n\n")

    plain = path.read_bytes()
    retyped = f'# Mine\n{body}samples = 1\nbriefing = ["price", "form", "form"]\n{ONE}'
    retyped += 'knows_until = "2024-12-31"'
    for saved in (BOM_UTF8 + plain, plain.replace(b"\n", b"\r\n"), retyped.encode()):
        path.write_bytes(saved)
        run("roster", "seat", path)
    assert Setup.objects.get().knows_until == date(2024, 12, 31)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_an_examples_stored_content_is_the_same_setup_less_its_address(db, path):
    run("roster", "seat", path)
    setup = Setup.objects.get(entrant__slug=path.stem)
    assert setup.spec == files.read(path).spec
    assert "base_url" not in setup.content


def test_a_live_setup_is_asked_once_and_keeps_a_row_of_its_own(openrouter):
    model()
    assert "Stored 2 of 2" in ask("")
    assert "No forecast is due" in run("predict")
    blind, plain = openrouter.calls
    assert blind == plain

    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    assert counted() == [True, True]
    table = by_entrant("standings", LEAGUE, "--by", "lab")
    assert {slug: row["n"] for slug, row in table.items()} == {
        "acme/one": 1,
        "mine": 1,
        "market": 1,
    }
    assert not Forecast.objects.filter(supplied_at__isnull=False).exists()


def test_placeholders_are_filled_once_and_json_is_left_alone(openrouter):
    prompt = '{home}|{ away }|{competition}|{kickoff}|{venue}|{"home": 0.5, "draw": 0.2}'
    ask(f"prompt = '{prompt}'", home="{format}", venue={"fullName": "The\nOval"})
    assert prompt_in(openrouter.calls[0]).split("|") == [
        "{format}",
        "Brill",
        Forecast.objects.get().question.competition.name,
        f"{KICKOFF:%Y-%m-%d %H:%M} UTC",
        "The Oval",
        '{"home": 0.5, "draw": 0.2}',
    ]


def test_a_prompt_can_be_built_from_the_parts_of_the_usual_one(openrouter):
    model()
    with_setup("opening", ONE + 'prompt = "Be bold."')
    ask(r'prompt = "Be bold.\n\n{facts}\n\n{task}\n\n{format}"')
    sent = {call.entrant.slug: call.prompt.full_text for call in ModelCall.objects.all()}
    _, rest = sent["acme/one"].split("\n\n", 1)
    assert sent["opening"] == sent["mine"] == f"Be bold.\n\n{rest}"


@pytest.mark.parametrize("prompt", ["{briefing} {format}", "{format}"])
def test_a_briefing_is_given_once_whether_or_not_the_prompt_places_it(openrouter, prompt):
    ask(f'briefing = ["price"]\nprompt = "{prompt}"')
    assert prompt_in(openrouter.calls[0]).count("home 2.000, draw 3.500, away 4.000") == 1


def test_weights_are_asked_for_by_schema_and_scaled(openrouter):
    openrouter.usual = saying(6, 0, 2)
    ask('answer = "weights"')
    (sent,) = openrouter.calls
    schema = sent["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["home", "draw", "away", "rationale"]
    assert schema["properties"]["draw"]["type"] == "integer"
    assert '"draw": <weight>' in prompt_in(sent)
    assert chances() == [0.75, 0, 0.25]


def test_a_tie_is_weighed_two_ways(openrouter):
    openrouter.usual = saying(30, 50, 10)
    ask('answer = "weights"', stage="final")
    assert "draw" not in str(openrouter.calls[0]["response_format"])
    stated = Forecast.objects.get().probabilities
    assert {side: float(p) for side, p in stated.items()} == {"home": 0.75, "away": 0.25}


@pytest.mark.parametrize(
    ("answer", "said", "cause"),
    [
        ("weights", (0, 0, 0), "every weight is 0"),
        ("weights", (5, -1, 2), "the weight for draw is -1"),
        ("weights", (5, "2", 2), "no weight for draw"),
        ("probabilities", (0.6, 0.6, 0.6), "sum"),
    ],
)
def test_numbers_that_are_no_answer_make_no_forecast(openrouter, answer, said, cause):
    openrouter.usual = saying(*said)
    assert "Stored 0 of 1" in ask(f'answer = "{answer}"')
    assert cause in ModelCall.objects.filter(outcome="malformed").first().error
    assert not Forecast.objects.exists()


def waffle(body):
    return completion("Hard to say.", model=body["model"])


def test_the_forecast_is_the_mean_of_the_valid_samples_and_every_call_is_kept(openrouter):
    openrouter.script = [saying(0.7, 0.2, 0.1), saying(0.2, 0.3, 0.5), waffle, waffle]
    ask("samples = 3")
    assert chances() == [0.45, 0.25, 0.3]
    assert "2 of 3" in Forecast.objects.get().rationale
    outcomes = ModelCall.objects.order_by("id").values_list("outcome", flat=True)
    assert list(outcomes) == ["answered", "answered", "malformed", "malformed"]
    run("predict")
    assert len(openrouter.calls) == 4


def test_each_sample_of_weights_counts_alike_however_large_its_numbers(openrouter, settings):
    settings.MODEL_CONCURRENCY = 2
    openrouter.script = [saying(80, 10, 10), saying(1, 1, 2)]
    ask('samples = 2\nanswer = "weights"')
    assert chances() == [0.525, 0.175, 0.3]


def test_samples_cut_short_are_finished_by_the_next_run(openrouter, settings):
    settings.DAILY_BUDGET_USD = Decimal("0.01")
    openrouter.script = [saying(0.7, 0.2, 0.1), saying(0.2, 0.3, 0.5)]
    ask("samples = 2")
    assert (len(openrouter.calls), Forecast.objects.count()) == (1, 0)
    settings.DAILY_BUDGET_USD = Decimal(1)
    run("predict")
    assert (len(openrouter.calls), chances()) == (2, [0.45, 0.25, 0.3])


def test_a_sample_that_keeps_failing_does_not_hold_up_the_valid_ones(openrouter, settings):
    settings.MODEL_CONCURRENCY = 1
    openrouter.script = [saying(0.7, 0.2, 0.1)]
    openrouter.usual = lambda body: Response({"error": {"message": "Down"}}, 503)
    ask("samples = 2")
    assert not Forecast.objects.exists()
    with pytest.raises(CommandError, match="503"):
        run("predict")
    assert chances() == [0.7, 0.2, 0.1]
    assert "1 of 2" in Forecast.objects.get().rationale


def test_no_valid_sample_makes_no_forecast(openrouter):
    openrouter.usual = waffle
    ask("samples = 2")
    assert (ModelCall.objects.count(), Forecast.objects.count()) == (4, 0)


@pytest.mark.parametrize("own", [False, True])
def test_parameters_are_sent_as_they_are_and_stored(openrouter, endpoint, own):
    server, place = (endpoint, f'base_url = "{endpoint.base_url}"') if own else (openrouter, "")
    ask(f"""{place}
        answer = "weights"
        [parameters]
        temperature = 0.7
        max_completion_tokens = 50
        stop = ["END"]
        reasoning.effort = "low"
        response_format.type = "json_object"
    """)
    (sent,) = server.calls
    expected = {
        "model": "acme/one",
        "temperature": 0.7,
        "max_completion_tokens": 50,
        "stop": ["END"],
        "reasoning": {"effort": "low"},
        "response_format": {"type": "json_object"},
    }
    assert {key: sent[key] for key in sent.keys() - {"messages"}} == expected
    assert ModelCall.objects.get().parameters == expected


def test_content_can_be_mended_until_it_has_answered(openrouter, tmp_path):
    def seat(text):
        run("roster", "seat", setup_file(tmp_path, text=text))

    see(KICKOFF)
    openrouter.script = [waffle, waffle]
    for text in ('prompt = "Chat."', 'prompt = "Answer."'):
        seat(text)
        predict()
    assert Forecast.objects.get().call.prompt.full_text.startswith("Answer.")

    with pytest.raises(CommandError, match=r"mine.toml: name: .*\(prompt, samples\).*another name"):
        seat('prompt = "Chat."\nsamples = 2')
    assert Entrant.objects.get().setup.spec.prompt == "Answer."
    seat('name = "mine-2"\nprompt = "Chat."\nsamples = 2')
    assert Entrant.objects.count() == 2


def test_address_and_key_may_change_after_an_answer(endpoint, tmp_path, monkeypatch):
    run("roster", "seat", setup_file(tmp_path, text="", server=endpoint))
    see(KICKOFF)
    run("predict")
    monkeypatch.setenv("MODEL_KEY_NEW", "a-new-key-0123")
    with FakeEndpoint("a-new-key-0123") as moved:
        run("roster", "seat", setup_file(tmp_path, text='key_env = "MODEL_KEY_NEW"', server=moved))
        see(KICKOFF, id="2", home="Cray")
        run("predict")
    assert (len(endpoint.calls), len(moved.calls)) == (1, 1)
    assert (Setup.objects.count(), Entrant.objects.get().forecasts.count()) == (1, 2)


def test_a_refused_file_does_not_move_the_address_either(endpoint, tmp_path):
    ask(f'base_url = "{endpoint.base_url}"')
    with pytest.raises(CommandError, match="other content"):
        run("roster", "seat", setup_file(tmp_path, text=f"{LOCAL}samples = 2"))
    assert Entrant.objects.get().base_url == endpoint.base_url


def test_a_setup_cannot_take_a_models_name(db, tmp_path):
    model()
    with pytest.raises(CommandError, match="name: 'ACME/one' is taken by acme/one"):
        run("roster", "seat", setup_file(tmp_path, text='name = "ACME/one"'))


def test_the_database_keeps_an_answered_setups_content(openrouter):
    row = {"entrant_id": with_setup("mine").pk, "content": ONE}
    insert("forecasts_setup", **row)
    ask("")
    with refused("a setup that has answered keeps its content"):
        insert("forecasts_setup", **row)
    for statement in ("UPDATE forecasts_setup SET content = ''", "DELETE FROM forecasts_setup"):
        with refused("forecasts_setup"):
            sql(statement)
    assert Setup.objects.count() == 2
