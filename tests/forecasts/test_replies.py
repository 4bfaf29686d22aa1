"""The shapes that a reply comes in."""

import json

import pytest

from brier_cup.core.http import Reply
from brier_cup.forecasts.answers import Malformed, read_forecast
from brier_cup.forecasts.openrouter import read_reply
from brier_cup.forecasts.thinking import without_thinking
from brier_cup.maths.probabilities import REGULATION
from tests.support.helpers import capture, needs_shared

GOOD = '{"home": 0.5, "draw": 0.3, "away": 0.2}'
DRAFT = '{"home": 0.7, "draw": 0.2, "away": 0.1}'
TAGS = [
    *((f"<{name}>", f"</{name}>") for name in ("think", "Thinking", "thought", "reasoning")),
    ("<mm:think>", "</mm:think>"),
    ("<seed:think>", "</seed:think>"),
    ('<think effort="high">', "</think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
]


def read(body, status=200):
    return read_reply(Reply(status=status, headers={}, body=json.dumps(body).encode()))


def saying(content):
    return read({"choices": [{"finish_reason": "stop", "message": {"content": content}}]})


def text(words, **more):
    return {"type": "text", "text": words, **more}


@pytest.mark.parametrize(("opens", "closes"), TAGS)
def test_a_draft_is_never_the_answer(opens, closes):
    for content in (
        f"{opens}{DRAFT}{closes}{GOOD}",
        f"{DRAFT}{closes}{GOOD}",
        f"{GOOD}{opens}{DRAFT}",
        f"{GOOD}{opens}{DRAFT}{closes}\n",
    ):
        assert float(read_forecast(content, REGULATION).probabilities["home"]) == 0.5
    for content in (
        f'{opens}{DRAFT}{closes}{{"home": 20, "draw": 30, "away": 50}}',
        f"{opens}{DRAFT}",
        f"{DRAFT}{closes}",
        f"{DRAFT}{opens}No.{closes}I cannot say.",
        f"{opens}<reflection>Hm.</reflection>{DRAFT}{closes}",
    ):
        with pytest.raises(Malformed):
            read_forecast(content, REGULATION)


def test_a_heading_is_not_thinking():
    content = f"[Reasoning] I think home < away.\n{GOOD}"
    assert without_thinking(content) == content


@pytest.mark.parametrize("noise", ["<think>", "</think>", "<think ", "<", "[/think", "<a" * 9])
def test_a_megabyte_of_tags_is_read(noise):
    assert without_thinking(f"{noise * (10**6 // len(noise))}</think>{GOOD}") == GOOD


def test_only_the_text_parts_of_content_are_the_answer():
    thinking = [
        {"type": "thinking", "thinking": [text(DRAFT)]},
        {"type": "reasoning", "text": DRAFT},
        text(DRAFT, thought=True),
        text(None),
        None,
    ]
    assert saying([text(GOOD[:9]), text(GOOD[9:]), *thinking]).content == GOOD
    assert saying(text(GOOD)).content == GOOD
    assert saying(thinking).unusable == "the reply is empty"
    assert saying([{"type": "refusal", "refusal": "No."}]).unusable == "the model refused"


@pytest.mark.parametrize(
    ("raw", "said"),
    [
        ("Too\n long.", "Acme: Too long."),
        ('{"error": {"message": "Too long."}}', "Acme: Too long."),
        ('[{"error": {"message": "Too long."}}]', "Acme: Too long."),
        ({"detail": "Too long."}, "Acme: Too long."),
        ('{"why": 7}', 'Acme: {"why": 7}'),
        ("x" * 9000, "Acme: " + "x" * 500),
        (None, "Provider returned error"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_providers_error_shows_its_cause(raw, said):
    metadata = {"provider_name": "Acme", "raw": raw}
    error = {"code": 400, "message": "Provider returned error", "metadata": metadata}
    for status in (200, 400):
        assert read({"error": error}, status).fault.message == f"HTTP 400: {said}"


@needs_shared
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("error_400_effort_unsupported", "HTTP 400: OpenAI: Unsupported value: 'none' is not"),
        ("error_inside_200", "HTTP 429: Google: google/gemini-2.0-flash-exp:free is temporarily"),
    ],
)
def test_a_captured_providers_error_shows_its_cause(name, cause):
    call = capture(f"openrouter/{name}.json")
    assert read(call["body"], call["status"]).fault.message.startswith(cause)
